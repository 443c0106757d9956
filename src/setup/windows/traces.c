#include "setup/windows/traces.h"

#include "base/file.h"
#include "sandbox/windows/account_tasks.h"
#include "sandbox/windows/files/grants.h"
#include "sandbox/windows/files/walk.h"
#include "sandbox/windows/setup/files.h"
#include "setup/windows/machine.h"

static bool read_ledger(struct sbx_arena *arena, const char **folder,
                        struct sbx_ledger_state *ledger, struct sbx_error *err)
{
    return sbx_state_folder(arena, folder, err) && sbx_grants_inspect(arena, *folder, ledger, err);
}

bool sbx_traces_list(struct sbx_arena *arena, struct sbx_strings *traces, struct sbx_error *err)
{
    const char *folder = NULL;
    struct sbx_ledger_state ledger;
    if (!read_ledger(arena, &folder, &ledger, err))
        return false;
    struct sbx_strings paths = {0};
    for (size_t i = 0; i < ledger.grants.count; i++)
        sbx_strings_add(arena, &paths, ledger.grants.items[i].path);
    sbx_strings_sort(paths);
    for (size_t i = 0; i < paths.count; i++) {
        if (i == 0 || !sbx_equal(paths.items[i], paths.items[i - 1]))
            sbx_strings_add(arena, traces,
                            sbx_format(arena, "sbx's permissions on %s", paths.items[i]));
    }
    if (ledger.live_runs > 0)
        sbx_strings_add(
            arena, traces,
            sbx_format(arena, "sandboxed commands that are running (%zu)", ledger.live_runs));
    if (ledger.path && sbx_file_kind(ledger.path) != SBX_FILE_ABSENT)
        sbx_strings_add(
            arena, traces,
            sbx_format(arena, "the ledger %s, with the temp and cache folders", ledger.path));
    return true;
}

/* The folders in which a sandbox account, and not just the user, may have made files. */
static struct sbx_strings folders_of_accounts(const struct sbx_ledger_state *ledger)
{
    for (size_t i = 0; i < ledger->grants.count; i++) {
        if (ledger->grants.items[i].group.count > 0)
            return ledger->writable;
    }
    return (struct sbx_strings){0};
}

static enum sbx_edit leave_alone(void *context, struct sbx_walk_step *step, struct sbx_error *err)
{
    (void)context, (void)step, (void)err;
    return SBX_EDIT_NONE;
}

static bool is_all_open_to_user(struct sbx_strings folders, struct sbx_error *err)
{
    bool open = true;
    for (size_t i = 0; i < folders.count && open; i++) {
        struct sbx_arena arena = {0};
        struct sbx_walk walk = {.edit = leave_alone, .deep = true, .strict = true};
        struct sbx_object_request request = {folders.items[i], .access = READ_CONTROL};
        struct sbx_object top;
        open = sbx_object_open(&arena, &request, &top, err) ? sbx_walk_run(&arena, &walk, &top, err)
                                                            : sbx_error_is_absence(err);
        sbx_arena_free(&arena);
    }
    return open;
}

static bool can_log_on(const struct sbx_machine *machine, enum sbx_account_role role,
                       struct sbx_error *err)
{
    const struct sbx_setup_account *account = &machine->state.accounts[role];
    if (!account->sealed_password)
        return sbx_fail(err, "no password is stored for %s", account->name);
    return sbx_account_password_is_current(account, &machine->accounts[role], err) &&
           sbx_setup_file_check(&machine->state, SBX_SETUP_RUNNER, err) == SBX_ITEM_PRESENT;
}

/* Only an account itself can open up what it made private, so it must not be deleted before. But
 * one that cannot log on holds the removal up only if there is such a thing. */
static bool hand_over(const struct sbx_machine *machine, struct sbx_strings folders,
                      struct sbx_error *err)
{
    struct sbx_error cause = {0};
    bool handed_over = true;
    for (enum sbx_account_role role = 0; role < SBX_ACCOUNT_ROLES; role++) {
        if (machine->accounts[role].sid && folders.count > 0)
            handed_over &=
                can_log_on(machine, role, &cause) &&
                sbx_account_release(machine->arena, &machine->state, role, folders, &cause);
    }
    /* A logon that failed halfway may have left this thread acting as the account. */
    if (!handed_over && !RevertToSelf())
        return sbx_fail_native(err, GetLastError(), "sbx cannot return to its own token");
    /* It may also have left its lock file. */
    if (!handed_over && !sbx_runs_end_all(machine->arena, err))
        return false;
    struct sbx_error closed;
    if (handed_over || is_all_open_to_user(folders, &closed))
        return true;
    sbx_fail(err, "%s. The sandbox accounts could not hand their files over: %s", closed.message,
             cause.message);
    return sbx_advise(err, NULL,
                      "Run `sbx setup` to repair them, or have an administrator give you that "
                      "path. Then run `sbx setup --remove` again.");
}

/* `sids` gets the accounts' SIDs, those of deleted ones too. */
static bool release_accounts(struct sbx_machine *machine, struct sbx_strings folders,
                             struct sbx_sids *sids, struct sbx_error *err)
{
    struct sbx_arena *arena = machine->arena;
    struct sbx_setup_state *state = &machine->state;
    for (enum sbx_account_role role = 0; role < SBX_ACCOUNT_ROLES; role++) {
        if (sbx_account_check(arena, state, role, &machine->accounts[role], err) ==
            SBX_ITEM_UNKNOWN)
            return false;
    }
    if (!hand_over(machine, folders, err))
        return false;
    for (enum sbx_account_role role = 0; role < SBX_ACCOUNT_ROLES; role++) {
        struct sbx_setup_account *account = &state->accounts[role];
        struct sbx_sid sid;
        if (machine->accounts[role].sid)
            account->sid = machine->accounts[role].sid;
        if (!account->sid || !sbx_sid_from_text(account->sid, &sid))
            continue;
        SBX_APPEND(arena, sids, sid);
        if (!sbx_account_release(arena, state, role, (struct sbx_strings){0}, err))
            return false;
    }
    return true;
}

struct progress_line {
    void (*show)(const char *message);
};

static void show_progress(void *line, struct sbx_event event)
{
    if (event.kind == SBX_EVENT_PROGRESS)
        ((struct progress_line *)line)->show(event.text);
}

bool sbx_traces_remove(struct sbx_arena *arena, void (*progress)(const char *message),
                       struct sbx_error *err)
{
    struct sbx_machine machine;
    struct sbx_ledger_state ledger;
    struct progress_line line = {progress};
    struct sbx_removal_request request = {.events = {progress ? show_progress : NULL, &line}};
    struct sbx_strings left = {0};
    if (!sbx_machine_open(arena, NULL, SBX_LOOPBACK_AS_RECORDED, &machine, err))
        return false;
    sbx_sid_from_text(machine.state.user_sid, &request.user);
    if (!sbx_runs_end_all(arena, err) || !read_ledger(arena, &request.state, &ledger, err) ||
        !release_accounts(&machine, folders_of_accounts(&ledger), &request.accounts, err) ||
        !sbx_setup_password_forget_refusals(arena, err) ||
        !sbx_grants_remove(arena, &request, &left, err))
        return false;
    if (left.count == 0)
        return true;
    sbx_fail(err, "%s", sbx_join(arena, left, "; "));
    return sbx_advise(err, NULL, "Put that right, and run `sbx setup --remove` again.");
}
