#include "base/windows/exact.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "base/windows/listing.h"

static bool lies_at(struct sbx_arena *arena, HANDLE handle, const char *path, struct sbx_error *err)
{
    const char *found;
    return sbx_handle_path(arena, handle, &found, err) &&
           (sbx_path_equal(found, path) || sbx_fail(err, "%s leads to %s by now", path, found));
}

bool sbx_folder_pin(struct sbx_arena *arena, const char *folder, struct sbx_error *err)
{
    HANDLE handle = sbx_keep_handle(
        arena, CreateFileW(sbx_wide_path(arena, folder), FILE_TRAVERSE | FILE_READ_ATTRIBUTES,
                           FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING,
                           FILE_FLAG_BACKUP_SEMANTICS, NULL));
    if (!handle)
        return sbx_fail_native(err, GetLastError(), "cannot open the folder %s", folder);
    return lies_at(arena, handle, folder, err);
}

/* If the junction came first, the file lands elsewhere, empty, and goes again. */
bool sbx_folder_occupy(struct sbx_arena *arena, const char *folder, struct sbx_error *err)
{
    uint8_t unique[8];
    if (!sbx_folder_pin(arena, folder, err) || !sbx_random(unique, sizeof unique, err))
        return false;
    const char *name = sbx_format(arena, "sbx-%s.tmp", sbx_hex(arena, unique, sizeof unique));
    const char *path = sbx_path_join(arena, folder, name);
    HANDLE file = sbx_keep_handle(
        arena, CreateFileW(sbx_wide_path(arena, path), GENERIC_WRITE | DELETE,
                           FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, CREATE_NEW,
                           FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, NULL));
    if (!file)
        return sbx_fail_native(err, GetLastError(), "cannot write in %s", folder);
    return lies_at(arena, file, path, err);
}

bool sbx_file_replace_exactly(const char *path, const void *bytes, size_t size,
                              struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    bool is_replaced = sbx_folder_occupy(&arena, sbx_path_parent(&arena, path), err) &&
                       sbx_file_replace(path, bytes, size, err);
    sbx_arena_free(&arena);
    return is_replaced;
}

/* Here the folder decides who may read. */
bool sbx_file_replace_secret(const char *path, const void *bytes, size_t size,
                             struct sbx_error *err)
{
    return sbx_file_replace_exactly(path, bytes, size, err);
}

/* A new file would take the folder's ACL, and cannot replace one that a reader has open. */
bool sbx_file_update_secret(const char *path, const void *bytes, size_t size, struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    bool is_written = sbx_folder_pin(&arena, sbx_path_parent(&arena, path), err) &&
                      sbx_file_kind(path) == SBX_FILE_REGULAR &&
                      sbx_file_write(path, bytes, size, err);
    sbx_arena_free(&arena);
    return is_written || sbx_file_replace_secret(path, bytes, size, err);
}

bool sbx_file_read_exactly(struct sbx_arena *arena, const char *path, size_t limit,
                           struct sbx_buffer *content, struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    LARGE_INTEGER size;
    DWORD taken = 0;
    HANDLE file = sbx_open_path(&scratch, path, GENERIC_READ, FILE_FLAG_OPEN_REPARSE_POINT);
    bool is_read = file && sbx_handle_kind(file) == SBX_FILE_REGULAR &&
                   lies_at(&scratch, file, path, err) && GetFileSizeEx(file, &size) &&
                   (uint64_t)size.QuadPart <= limit && !size.HighPart;
    if (is_read) {
        char *bytes = sbx_alloc(&scratch, (size_t)size.LowPart + 1, 1);
        is_read = ReadFile(file, bytes, size.LowPart, &taken, NULL);
        *content = (struct sbx_buffer){0};
        sbx_buffer_add(arena, content, bytes, taken);
    }
    sbx_arena_free(&scratch);
    return is_read ||
           sbx_fail(err, "cannot read %s as a plain file of at most %zu bytes", path, limit);
}
