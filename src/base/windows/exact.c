#include "base/windows/exact.h"

#include "base/file.h"
#include "base/path.h"
#include "base/windows/win32.h"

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
