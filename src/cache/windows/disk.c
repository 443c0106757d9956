#include "cache/disk.h"

#include "base/path.h"
#include "base/windows/exact.h"
#include "base/windows/link.h"
#include "base/windows/listing.h"
#include "sweep/windows/times.h"

enum {
    LOCK_TRIES = 6000,
    LOCK_PAUSE_MS = 10,
};

/* NTFS counts each new use of a file's record in its index. On ReFS only the long id is unique, and
 * FAT has only the index. */
static const char *id_of(struct sbx_arena *arena, HANDLE handle,
                         const BY_HANDLE_FILE_INFORMATION *info)
{
    FILE_ID_INFO id;
    return GetFileInformationByHandleEx(handle, FileIdInfo, &id, sizeof id)
               ? sbx_hex(arena, id.FileId.Identifier, sizeof id.FileId.Identifier)
               : sbx_format(arena, "%08lx%08lx", info->nFileIndexHigh, info->nFileIndexLow);
}

/* The time of creation is no part of the id: a command can set it, and a new entry takes over that
 * of one just removed. */
struct sbx_folder_stamp sbx_folder_stamp(struct sbx_arena *arena, const char *path)
{
    struct sbx_arena scratch = {0};
    struct sbx_folder_stamp stamp = {0};
    BY_HANDLE_FILE_INFORMATION info;
    HANDLE handle = sbx_open_path(&scratch, path, FILE_READ_ATTRIBUTES, 0);
    if (handle && GetFileInformationByHandle(handle, &info) &&
        (info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY))
        stamp = (struct sbx_folder_stamp){id_of(arena, handle, &info),
                                          sbx_from_file_time(info.ftCreationTime)};
    sbx_arena_free(&scratch);
    return stamp;
}

uint64_t sbx_entry_bytes(const char *path)
{
    struct sbx_arena scratch = {0};
    WIN32_FILE_ATTRIBUTE_DATA info;
    bool is_known =
        GetFileAttributesExW(sbx_wide_path(&scratch, path), GetFileExInfoStandard, &info);
    sbx_arena_free(&scratch);
    return is_known && !(info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY)
               ? (uint64_t)info.nFileSizeHigh << 32 | info.nFileSizeLow
               : 0;
}

bool sbx_lock_file(struct sbx_arena *arena, const char *path, struct sbx_error *err)
{
    const wchar_t *name = sbx_wide_path(arena, path);
    for (int tries = 1;; tries++) {
        if (sbx_keep_handle(arena, CreateFileW(name, GENERIC_WRITE, 0, NULL, OPEN_ALWAYS,
                                               FILE_ATTRIBUTE_NORMAL, NULL)))
            return true;
        if (GetLastError() != ERROR_SHARING_VIOLATION || tries == LOCK_TRIES)
            return sbx_fail_native(err, GetLastError(), "cannot lock %s", path);
        Sleep(LOCK_PAUSE_MS);
    }
}

static bool occupy_parent(struct sbx_arena *scratch, const char *path)
{
    struct sbx_error ignored;
    return sbx_folder_occupy(scratch, sbx_path_parent(scratch, path), &ignored);
}

bool sbx_folder_make_exactly(const char *path)
{
    struct sbx_arena scratch = {0};
    bool is_there =
        occupy_parent(&scratch, path) && (CreateDirectoryW(sbx_wide_path(&scratch, path), NULL) ||
                                          sbx_file_kind(path) == SBX_FILE_FOLDER);
    sbx_arena_free(&scratch);
    return is_there;
}

/* A junction, since a symbolic link needs a privilege. A failure leaves no empty folder, which a
 * tool would take for an install. */
bool sbx_link_make_exactly(const char *path, const char *target)
{
    struct sbx_arena scratch = {0};
    const wchar_t *name = sbx_wide_path(&scratch, path);
    bool has_folder = occupy_parent(&scratch, path) && CreateDirectoryW(name, NULL);
    bool is_made = has_folder && sbx_junction_make(&scratch, path, target) == ERROR_SUCCESS;
    if (has_folder && !is_made)
        RemoveDirectoryW(name);
    sbx_arena_free(&scratch);
    return is_made;
}

/* RemoveDirectoryW takes a junction away, and leaves its target alone. */
bool sbx_entry_remove_exactly(const char *path)
{
    struct sbx_arena scratch = {0};
    const wchar_t *name = sbx_wide_path(&scratch, path);
    bool is_removed =
        occupy_parent(&scratch, path) &&
        (DeleteFileW(name) || (sbx_file_kind(path) == SBX_FILE_LINK && RemoveDirectoryW(name)));
    sbx_arena_free(&scratch);
    return is_removed;
}
