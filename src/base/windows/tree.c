#include "base/path.h"
#include "base/windows/listing.h"

#include <wchar.h>

/* An open folder, and how far the walk has come in it. */
struct level {
    struct sbx_arena arena; /* owns everything below */
    struct level *parent;
    HANDLE handle;
    const char *path;
    bool path_is_exact; /* false at and below a name that is not Unicode */
    struct sbx_listing listing;
    size_t next;
};

static bool name_is_exact(struct sbx_arena *arena, const wchar_t *name)
{
    return wcscmp(sbx_wide(arena, sbx_narrow(arena, name)), name) == 0;
}

static struct level *level_new(struct level *parent)
{
    struct sbx_arena arena = {0};
    struct level *level = sbx_alloc(&arena, 1, sizeof *level);
    level->arena = arena;
    level->parent = parent;
    return level;
}

static struct level *level_leave(struct level *level)
{
    struct level *parent = level->parent;
    struct sbx_arena arena = level->arena;
    sbx_arena_free(&arena);
    return parent;
}

static void leave_all(struct level *level)
{
    while (level)
        level = level_leave(level);
}

static struct level *level_of_entry(struct level *parent, const struct sbx_listed *entry)
{
    struct level *level = level_new(parent);
    level->path =
        sbx_path_join(&level->arena, parent->path, sbx_narrow(&level->arena, entry->name));
    level->path_is_exact = parent->path_is_exact && name_is_exact(&level->arena, entry->name);
    return level;
}

static bool refuse_name(const char *path, struct sbx_error *err)
{
    sbx_fail(err, "a name in %s is not valid Unicode", path);
    return sbx_advise(err, NULL, "Rename that entry.");
}

bool sbx_folder_list(struct sbx_arena *arena, const char *path, struct sbx_entries *entries,
                     struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    struct sbx_listing listing = {0};
    HANDLE folder = sbx_open_path(&scratch, path, FILE_LIST_DIRECTORY, 0);
    bool ok = (folder && sbx_listing_read(&scratch, folder, &listing)) ||
              sbx_fail_native(err, GetLastError(), "cannot list %s", path);
    *entries = (struct sbx_entries){0};
    for (size_t i = 0; ok && i < listing.count; i++) {
        struct sbx_entry entry = {sbx_narrow(arena, listing.items[i].name), listing.items[i].kind};
        ok = name_is_exact(&scratch, listing.items[i].name) || refuse_name(path, err);
        SBX_APPEND(arena, entries, entry);
    }
    sbx_arena_free(&scratch);
    return ok;
}

static bool delete_by_handle(HANDLE handle)
{
    /* FileDispositionInfoEx, with DELETE, POSIX_SEMANTICS and IGNORE_READONLY_ATTRIBUTE: the name
     * goes at once, and other links to the file stay read-only. It needs NTFS and Windows 1809. */
    DWORD flags = 0x1 | 0x2 | 0x10;
    if (SetFileInformationByHandle(handle, (FILE_INFO_BY_HANDLE_CLASS)21, &flags, sizeof flags))
        return true;
    FILE_BASIC_INFO writable = {.FileAttributes = FILE_ATTRIBUTE_NORMAL};
    FILE_DISPOSITION_INFO disposition = {TRUE};
    if (SetFileInformationByHandle(handle, FileDispositionInfo, &disposition, sizeof disposition))
        return true;
    return GetLastError() == ERROR_ACCESS_DENIED &&
           SetFileInformationByHandle(handle, FileBasicInfo, &writable, sizeof writable) &&
           SetFileInformationByHandle(handle, FileDispositionInfo, &disposition,
                                      sizeof disposition);
}

/* `name` is the entry's name in its parent, or NULL at the top. */
static HANDLE open_level(struct level *level, const wchar_t *name, DWORD rights)
{
    return name ? sbx_open_child(&level->arena, level->parent->handle, name, rights)
                : sbx_open_path(&level->arena, level->path, rights, FILE_FLAG_OPEN_REPARSE_POINT);
}

static HANDLE open_to_remove(struct level *level, const wchar_t *name, DWORD attributes,
                             enum sbx_file_kind kind)
{
    DWORD rights =
        DELETE | FILE_READ_ATTRIBUTES | (kind == SBX_FILE_FOLDER ? FILE_LIST_DIRECTORY : 0);
    /* Only the older way of deleting clears the attribute, so a refusal of that right is not final.
     */
    HANDLE handle = attributes & FILE_ATTRIBUTE_READONLY
                        ? open_level(level, name, rights | FILE_WRITE_ATTRIBUTES)
                        : NULL;
    return handle ? handle : open_level(level, name, rights);
}

/* The handle has the last word on the kind: the entry may have become a link since the listing. */
static bool list_if_folder(struct level *level, enum sbx_file_kind listed_kind)
{
    if (!level->handle)
        return sbx_code_means_absent(GetLastError());
    return listed_kind != SBX_FILE_FOLDER || sbx_handle_kind(level->handle) != SBX_FILE_FOLDER ||
           sbx_listing_read(&level->arena, level->handle, &level->listing);
}

bool sbx_tree_remove(const char *path, struct sbx_error *err)
{
    struct level *level = level_new(NULL);
    enum sbx_file_kind kind = sbx_file_kind(path);
    DWORD attributes = GetFileAttributesW(sbx_wide_path(&level->arena, path));
    level->path = path;
    level->handle = open_to_remove(level, NULL, attributes, kind);
    bool ok = list_if_folder(level, kind);
    while (ok && level) {
        if (level->next < level->listing.count) {
            const struct sbx_listed *entry = &level->listing.items[level->next++];
            level = level_of_entry(level, entry);
            level->handle = open_to_remove(level, entry->name, entry->attributes, entry->kind);
            ok = list_if_folder(level, entry->kind);
        } else {
            ok = !level->handle || delete_by_handle(level->handle);
            level = ok ? level_leave(level) : level;
        }
    }
    if (!ok)
        sbx_fail_native(err, GetLastError(), "cannot remove %s", level->path);
    leave_all(level);
    return ok;
}

static bool is_called(const struct sbx_listed *entry, const wchar_t *name)
{
    return CompareStringOrdinal(entry->name, -1, name, -1, TRUE) == CSTR_EQUAL;
}

static bool report(struct sbx_arena *arena, const struct level *level, const char *name,
                   struct sbx_strings *found, struct sbx_error *err)
{
    sbx_strings_add(arena, found, sbx_path_join(arena, level->path, name));
    return level->path_is_exact || refuse_name(level->path, err);
}

bool sbx_tree_find(struct sbx_arena *arena, const char *folder, const char *name,
                   const char *file_name, struct sbx_tree_findings *found, struct sbx_error *err)
{
    struct level *level = level_new(NULL);
    const wchar_t *wanted = sbx_wide(&level->arena, name);
    const wchar_t *wanted_file = sbx_wide(&level->arena, file_name);
    level->path = folder;
    level->path_is_exact = true;
    level->handle = sbx_open_path(&level->arena, folder, FILE_LIST_DIRECTORY, 0);
    bool ok = (level->handle && sbx_listing_read(&level->arena, level->handle, &level->listing)) ||
              sbx_fail_native(err, GetLastError(), "cannot list %s", folder);
    while (ok && level) {
        if (level->next == level->listing.count) {
            level = level_leave(level);
            continue;
        }
        const struct sbx_listed *entry = &level->listing.items[level->next++];
        bool is_folder = entry->kind == SBX_FILE_FOLDER;
        if (is_called(entry, wanted) || (!is_folder && is_called(entry, wanted_file))) {
            ok = report(arena, level, sbx_narrow(&level->arena, entry->name), &found->entries, err);
        } else if (is_folder) {
            level = level_of_entry(level, entry);
            level->handle = sbx_open_child(&level->arena, level->parent->handle, entry->name,
                                           FILE_LIST_DIRECTORY);
            ok =
                list_if_folder(level, entry->kind) || report(arena, level, "", &found->closed, err);
        }
    }
    leave_all(level);
    return ok;
}
