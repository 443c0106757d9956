#include "base/windows/exact.h"

#include "base/file.h"
#include "base/path.h"
#include "base/windows/listing.h"

bool sbx_folder_pin(struct sbx_arena *arena, const char *folder, struct sbx_error *err)
{
    const char *found;
    HANDLE handle = sbx_keep_handle(
        arena, CreateFileW(sbx_wide_path(arena, folder), FILE_TRAVERSE | FILE_READ_ATTRIBUTES,
                           FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING,
                           FILE_FLAG_BACKUP_SEMANTICS, NULL));
    if (!handle)
        return sbx_fail_native(err, GetLastError(), "cannot open the folder %s", folder);
    return sbx_handle_path(arena, handle, &found, err) &&
           (sbx_path_equal(found, folder) || sbx_fail(err, "%s leads to %s by now", folder, found));
}

bool sbx_file_replace_exactly(const char *path, const void *bytes, size_t size,
                              struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    bool is_replaced = sbx_folder_pin(&arena, sbx_path_parent(&arena, path), err) &&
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

bool sbx_file_read_exactly(struct sbx_arena *arena, const char *path, size_t limit,
                           struct sbx_buffer *content, struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    const char *found;
    LARGE_INTEGER size;
    DWORD taken = 0;
    HANDLE file = sbx_open_path(&scratch, path, GENERIC_READ, FILE_FLAG_OPEN_REPARSE_POINT);
    bool is_read = file && sbx_handle_kind(file) == SBX_FILE_REGULAR &&
                   sbx_handle_path(&scratch, file, &found, err) && sbx_path_equal(found, path) &&
                   GetFileSizeEx(file, &size) && (uint64_t)size.QuadPart <= limit && !size.HighPart;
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
