#include "contracts/windows/logon_turn.h"

#include "base/file.h"
#include "base/path.h"
#include "sandbox/windows/launch/run_locks.h"
#include "sandbox/windows/launch/runner_notes.h"
#include "sandbox/windows/setup/state.h"

static void remove_if_empty(void *folder)
{
    RemoveDirectoryW(folder);
}

/* It shares nothing, so a lock file that a launch has opened meanwhile stays. */
static void remove_if_unused(void *file)
{
    HANDLE alone =
        CreateFileW(file, DELETE, 0, NULL, OPEN_EXISTING, FILE_FLAG_DELETE_ON_CLOSE, NULL);
    if (alone != INVALID_HANDLE_VALUE)
        CloseHandle(alone);
}

/* Taking the lock makes its file and folders, on a machine where nothing has been launched yet. */
static void plan_to_tidy(struct sbx_arena *arena, const char *folder)
{
    struct sbx_strings absent = {0};
    for (const char *path = folder;
         sbx_file_kind(path) == SBX_FILE_ABSENT && !sbx_path_is_root(path);
         path = sbx_path_parent(arena, path))
        sbx_strings_add(arena, &absent, path);
    for (size_t i = absent.count; i-- > 0;)
        sbx_defer(arena, remove_if_empty, sbx_wide_path(arena, absent.items[i]));
    const char *lock = sbx_path_join(arena, folder, "runs.lock");
    if (sbx_file_kind(lock) == SBX_FILE_ABSENT)
        sbx_defer(arena, remove_if_unused, sbx_wide_path(arena, lock));
}

bool sbx_logon_turn_take(struct sbx_arena *arena, const char **obstacle, struct sbx_error *err)
{
    struct sbx_setup_state setup;
    struct sbx_runner_notes live;
    const char *folder = NULL;
    *obstacle = NULL;
    if (!sbx_setup_state_name(arena, NULL, &setup, err))
        return false;
    if (sbx_file_kind(setup.state_file) == SBX_FILE_ABSENT) {
        *obstacle = "it needs sbx's accounts: run `sbx setup`";
        return true;
    }
    if (!sbx_logon_folder(arena, &folder, err))
        return false;
    plan_to_tidy(arena, folder);
    if (!sbx_logon_lock(arena, folder, err) ||
        !sbx_runner_notes_find(arena, folder, NULL, &live, err))
        return false;
    if (live.count)
        *obstacle = "a sandboxed command is running as one of sbx's accounts";
    return true;
}
