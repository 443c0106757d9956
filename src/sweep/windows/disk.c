#include "sweep/disk.h"

#include "base/path.h"
#include "base/windows/exact.h"
#include "base/windows/listing.h"
#include "sweep/windows/times.h"

#include <aclapi.h>

enum {
    RENAME_TRIES = 100,
    RENAME_PAUSE_MS = 20,
};

uint64_t sbx_disk_now(void)
{
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    return sbx_from_file_time(now);
}

static HANDLE open_entry(struct sbx_arena *arena, const char *path, DWORD access)
{
    return sbx_open_path(arena, path, access | FILE_READ_ATTRIBUTES, FILE_FLAG_OPEN_REPARSE_POINT);
}

/* As a sandbox account's file has. The user as the owner shows nothing, since a command can
 * rewrite a file of the user's and rename it. */
static bool has_other_owner(struct sbx_arena *arena, const char *path)
{
    struct sbx_error ignored;
    PSID owner = NULL, user = NULL;
    PSECURITY_DESCRIPTOR descriptor = NULL;
    HANDLE handle = open_entry(arena, path, READ_CONTROL);
    if (!handle || GetSecurityInfo(handle, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION, &owner, NULL,
                                   NULL, NULL, &descriptor) != ERROR_SUCCESS)
        return true;
    sbx_keep_local(arena, descriptor);
    return !owner || !sbx_current_user_sid(arena, &user, &ignored) ||
           !(EqualSid(owner, user) || IsWellKnownSid(owner, WinBuiltinAdministratorsSid));
}

static enum sbx_origin origin_of(struct sbx_arena *arena, const char *path, uint64_t start,
                                 uint64_t end)
{
    FILE_BASIC_INFO info;
    HANDLE handle = open_entry(arena, path, 0);
    if (!handle || !GetFileInformationByHandleEx(handle, FileBasicInfo, &info, sizeof info))
        return SBX_ORIGIN_DURING;
    uint64_t born = sbx_from_ticks(info.CreationTime.QuadPart);
    uint64_t changed = info.ChangeTime.QuadPart ? sbx_from_ticks(info.ChangeTime.QuadPart) : born;
    bool is_before = born < start && changed < start;
    bool is_after = changed > end && changed <= sbx_disk_now() + SBX_CLOCK_TICK_NS &&
                    (born > end || born < start);
    /* A command can set these times, but it cannot give its files to the user. */
    if (!(is_before || is_after) || (is_after && has_other_owner(arena, path)))
        return SBX_ORIGIN_DURING;
    return is_before ? SBX_ORIGIN_BEFORE : SBX_ORIGIN_ANOTHER;
}

enum sbx_origin sbx_disk_origin(const char *path, uint64_t start, uint64_t end)
{
    struct sbx_arena arena = {0};
    enum sbx_origin origin = origin_of(&arena, path, start, end);
    sbx_arena_free(&arena);
    return origin;
}

bool sbx_disk_is_single_file(const char *path)
{
    struct sbx_arena arena = {0};
    BY_HANDLE_FILE_INFORMATION info;
    HANDLE handle = open_entry(&arena, path, 0);
    bool is_single = handle && sbx_handle_kind(handle) == SBX_FILE_REGULAR &&
                     GetFileInformationByHandle(handle, &info) && info.nNumberOfLinks == 1;
    sbx_arena_free(&arena);
    return is_single;
}

/* A folder with a DACL of its own stays closed, and is quarantined whole. */
bool sbx_disk_unlock(struct sbx_arena *arena, const char *folder)
{
    (void)arena;
    (void)folder;
    return false;
}

/* An editor or a virus scanner opens a new file at once, for a moment. */
static bool move(const wchar_t *from, const wchar_t *to)
{
    for (int tries = 1; !MoveFileExW(from, to, 0); tries++) {
        DWORD code = GetLastError();
        if (tries == RENAME_TRIES ||
            (code != ERROR_ACCESS_DENIED && code != ERROR_SHARING_VIOLATION))
            return false;
        Sleep(RENAME_PAUSE_MS);
    }
    return true;
}

bool sbx_disk_rename(const char *path, const char *name, struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    const char *folder = sbx_path_parent(&arena, path);
    bool is_renamed = sbx_folder_pin(&arena, folder, err) &&
                      (move(sbx_wide_path(&arena, path),
                            sbx_wide_path(&arena, sbx_path_join(&arena, folder, name))) ||
                       sbx_fail_native(err, GetLastError(), "cannot rename %s", path));
    sbx_arena_free(&arena);
    return is_renamed;
}
