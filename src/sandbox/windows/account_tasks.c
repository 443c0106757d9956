#include "sandbox/windows/account_tasks.h"

#include "base/file.h"
#include "base/path.h"
#include "policy/policy.h"
#include "sandbox/windows/launch/denybin.h"
#include "sandbox/windows/launch/run_locks.h"
#include "sandbox/windows/launch/runner_process.h"
#include "sandbox/windows/launch/session.h"
#include "sandbox/windows/launch/user_desktop.h"

/* A junction would go whatever it leads to, and with it the way to the ledger. */
static void remove_if_empty(struct sbx_arena *arena, const char *folder)
{
    if (sbx_file_kind(folder) == SBX_FILE_FOLDER)
        RemoveDirectoryW(sbx_wide_path(arena, folder));
}

static bool clear_logon_folder(struct sbx_arena *arena, struct sbx_error *err)
{
    const char *folder = NULL;
    if (!sbx_logon_folder(arena, &folder, err) || !sbx_runs_tell_to_end(folder, err) ||
        !sbx_runner_notes_clear(folder, err))
        return false;
    /* They are empty if the state folder is elsewhere. */
    remove_if_empty(arena, folder);
    remove_if_empty(arena, sbx_path_parent(arena, folder));
    return true;
}

bool sbx_runs_end_all(struct sbx_arena *arena, struct sbx_error *err)
{
    const char *state = NULL;
    return sbx_state_folder(arena, &state, err) && sbx_runs_tell_to_end(state, err) &&
           sbx_tree_remove(sbx_denybin_folder(arena, state), err) &&
           clear_logon_folder(arena, err) && sbx_user_desktop_restore(arena, err);
}

static bool reopen(const struct sbx_setup_state *state, enum sbx_account_role role,
                   struct sbx_strings folders, struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    struct sbx_logon_sids caller;
    struct sbx_runner_logon logon = {.setup = state, .role = role, .caller = &caller};
    struct sbx_runner runner;
    bool reopened = sbx_own_sids(&arena, &caller, err) &&
                    sbx_logon_folder(&arena, &logon.folder, err) &&
                    sbx_runner_start(&arena, &logon, &runner, err) &&
                    sbx_runner_finish(&arena, &runner, folders, err);
    sbx_arena_free(&arena);
    /* The logon made the lock file again. */
    struct sbx_error later;
    bool tidy = clear_logon_folder(&arena, reopened ? err : &later);
    sbx_arena_free(&arena);
    return reopened && tidy;
}

bool sbx_account_release(struct sbx_arena *arena, const struct sbx_setup_state *state,
                         enum sbx_account_role role, struct sbx_strings folders,
                         struct sbx_error *err)
{
    bool reopened = folders.count == 0 || reopen(state, role, folders, err);
    struct sbx_error later;
    return sbx_session_revoke(arena, state->accounts[role].sid, reopened ? err : &later) &&
           reopened;
}
