/* A holder does not share the right to delete, so seizing fails while there is one. */
#include "sweep/hold.h"

#include "base/path.h"
#include "base/windows/exact.h"
#include "base/windows/listing.h"
#include "sweep/disk.h"
#include "sweep/windows/times.h"

enum {
    MOST_TRIES = 200,
    PAUSE_MS = 10,
};

static HANDLE open_file(struct sbx_arena *arena, const char *path, DWORD access, DWORD sharing,
                        DWORD disposition)
{
    return sbx_keep_handle(arena, CreateFileW(sbx_wide_path(arena, path), access, sharing, NULL,
                                              disposition, FILE_FLAG_OPEN_REPARSE_POINT, NULL));
}

static HANDLE try_to_share(struct sbx_arena *arena, const char *path, struct sbx_buffer content)
{
    const DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE;
    DWORD written;
    HANDLE file = open_file(arena, path, GENERIC_READ | GENERIC_WRITE, sharing, CREATE_NEW);
    if (file)
        return WriteFile(file, content.data, (DWORD)content.size, &written, NULL) ? file : NULL;
    return GetLastError() == ERROR_FILE_EXISTS
               ? open_file(arena, path, GENERIC_READ, sharing, OPEN_EXISTING)
               : NULL;
}

bool sbx_hold_share(struct sbx_arena *arena, const char *path, struct sbx_buffer content,
                    struct sbx_hold *hold, struct sbx_error *err)
{
    struct sbx_arena pin = {0};
    HANDLE file = NULL;
    bool may_work = sbx_folder_pin(&pin, sbx_path_parent(&pin, path), err);
    for (int tries = 1; may_work && (file = try_to_share(arena, path, content)) == NULL; tries++) {
        DWORD code = GetLastError();
        sbx_fail_native(err, code, "cannot write %s", path);
        /* A name whose deletion is pending is refused as if access were denied. */
        may_work =
            tries < MOST_TRIES && (code == ERROR_SHARING_VIOLATION ||
                                   code == ERROR_FILE_NOT_FOUND || code == ERROR_ACCESS_DENIED);
        if (may_work)
            Sleep(PAUSE_MS);
    }
    sbx_arena_free(&pin);
    *hold = (struct sbx_hold){file ? path : NULL, (intptr_t)file};
    return file != NULL;
}

bool sbx_hold_seize(struct sbx_arena *arena, const char *path, struct sbx_hold *hold,
                    struct sbx_buffer *content)
{
    struct sbx_error ignored;
    HANDLE file = open_file(arena, path, GENERIC_READ | DELETE, FILE_SHARE_READ, OPEN_EXISTING);
    *hold = (struct sbx_hold){path, (intptr_t)file};
    return file && sbx_handle_kind(file) == SBX_FILE_REGULAR &&
           sbx_file_read(arena, path, SIZE_MAX, content, &ignored);
}

void sbx_hold_remove(struct sbx_hold hold)
{
    FILE_DISPOSITION_INFO info = {TRUE};
    SetFileInformationByHandle((HANDLE)hold.handle, FileDispositionInfo, &info, sizeof info);
}

void sbx_lease_set(struct sbx_hold hold, uint32_t from_now_ms)
{
    FILETIME end = sbx_to_file_time(sbx_disk_now() + SBX_CLOCK_TICK_NS + from_now_ms * 1000000ULL);
    SetFileTime((HANDLE)hold.handle, NULL, NULL, &end);
}

uint64_t sbx_lease_end(struct sbx_hold hold)
{
    FILETIME end;
    return GetFileTime((HANDLE)hold.handle, NULL, NULL, &end) ? sbx_from_file_time(end)
                                                              : UINT64_MAX;
}
