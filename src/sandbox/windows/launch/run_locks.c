#include "sandbox/windows/launch/run_locks.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/policy.h"
#include "sandbox/windows/launch/object_dacl.h"

#define LOCK_FILE "runs.lock"

/* The offset of each lock. */
enum lock {
    RUNNING, /* shared by all runs */
    ENDING,  /* a removal holds it alone; runs only test it */
    LOGON,
};

enum {
    SHARED = 0,
    PATIENCE_MS = 120000,
};

/* A handle that may read is enough to take a lock, and an unelevated command may read what its user
 * may. So the user gets every right but reading and executing. A file that exists keeps its DACL,
 * and is not shared with readers. */
static SECURITY_ATTRIBUTES *closed_to_readers(struct sbx_arena *arena, struct sbx_error *err)
{
    PSID user = NULL;
    if (!sbx_current_user_sid(arena, &user, err))
        return NULL;
    return sbx_attributes_make(
        arena, sbx_format(arena, "D:(A;;FA;;;SY)(A;;0x1f01de;;;%s)", sbx_sid_text(arena, user)),
        err);
}

static bool open_locks(struct sbx_arena *arena, const char *state, HANDLE *locks,
                       struct sbx_error *err)
{
    const char *path = sbx_path_join(arena, state, LOCK_FILE);
    SECURITY_ATTRIBUTES *attributes = closed_to_readers(arena, err);
    if (attributes && sbx_folder_make(state, err)) {
        *locks = sbx_keep_handle(arena, CreateFileW(sbx_wide_path(arena, path), GENERIC_WRITE,
                                                    FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                                    attributes, OPEN_ALWAYS, 0, NULL));
        if (*locks)
            return true;
        sbx_fail_native(err, GetLastError(), "cannot open %s", path);
    }
    return sbx_advise(err, "state.files", "Make %s writable for this user.", state);
}

static bool try_lock(HANDLE locks, enum lock which, DWORD mode)
{
    OVERLAPPED place = {.Offset = which};
    return LockFileEx(locks, mode | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &place);
}

static bool wait_for_lock(HANDLE locks, enum lock which, const char *awaited, struct sbx_error *err)
{
    ULONGLONG deadline = GetTickCount64() + PATIENCE_MS;
    while (!try_lock(locks, which, LOCKFILE_EXCLUSIVE_LOCK)) {
        DWORD code = GetLastError();
        if (code != ERROR_LOCK_VIOLATION || GetTickCount64() > deadline) {
            sbx_fail_native(err, code, "gave up waiting for %s", awaited);
            return sbx_advise(err, "state.files", "End the other sbx.exe processes and try again.");
        }
        Sleep(10);
    }
    return true;
}

bool sbx_run_is_told_to_end(HANDLE locks)
{
    if (!try_lock(locks, ENDING, SHARED))
        return GetLastError() == ERROR_LOCK_VIOLATION;
    UnlockFile(locks, ENDING, 0, 1, 0);
    return false;
}

bool sbx_run_enrol(struct sbx_arena *arena, const char *state, HANDLE *locks, struct sbx_error *err)
{
    if (!open_locks(arena, state, locks, err))
        return false;
    if (!try_lock(*locks, RUNNING, SHARED) || sbx_run_is_told_to_end(*locks)) {
        sbx_fail(err, "`sbx setup --remove` is running");
        return sbx_advise(err, "state.files", "Try again when it has finished.");
    }
    return true;
}

bool sbx_logon_folder(struct sbx_arena *arena, const char **folder, struct sbx_error *err)
{
    const char *profile = sbx_user_folder(arena, SBX_FOLDER_ACCOUNT_HOME);
    if (!profile) {
        sbx_fail(err, "Windows does not say where this user's profile is");
        return sbx_advise(err, "state.files", "Run sbx as a user who has a profile.");
    }
    *folder = sbx_path_join(arena, profile, SBX_STATE_IN_PROFILE);
    return true;
}

bool sbx_logon_lock(struct sbx_arena *arena, const char *state, struct sbx_error *err)
{
    HANDLE locks = NULL;
    return open_locks(arena, state, &locks, err) &&
           wait_for_lock(locks, LOGON, "another run's logon", err);
}

bool sbx_runs_tell_to_end(const char *state, struct sbx_error *err)
{
    struct sbx_arena held = {0};
    const char *path = sbx_path_join(&held, state, LOCK_FILE);
    HANDLE locks = NULL;
    bool ended =
        sbx_file_kind(path) == SBX_FILE_ABSENT ||
        (open_locks(&held, state, &locks, err) &&
         wait_for_lock(locks, ENDING, "another removal", err) &&
         wait_for_lock(locks, RUNNING, "the runs to end", err) && sbx_tree_remove(path, err));
    sbx_arena_free(&held);
    return ended;
}
