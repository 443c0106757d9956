/* The part of `sbx setup` that runs as the user. It alone touches the paths in the ledger: the user
 * can write that file, so the helper must never act on it. */
#include "setup/setup.h"

#include "base/file.h"
#include "sandbox/windows/account_tasks.h"
#include "sandbox/windows/grants.h"
#include "setup/windows/elevation.h"
#include "setup/windows/machine.h"

enum {
    NAME_SIZE = 257
};

static bool look_up_user(struct sbx_arena *arena, const char *name, const char **sid,
                         struct sbx_error *err)
{
    struct sbx_sid found = {0};
    wchar_t domain[NAME_SIZE];
    DWORD sid_size = sizeof found;
    DWORD domain_size = NAME_SIZE;
    SID_NAME_USE use;
    if (!LookupAccountNameW(NULL, sbx_wide(arena, name), &found, &sid_size, domain, &domain_size,
                            &use))
        return sbx_fail_native(err, GetLastError(), "cannot find the user %s", name);
    *sid = sbx_sid_to_text(arena, &found);
    if (use == SidTypeUser)
        return true;
    sbx_fail(err, "%s is not the name of a user", name);
    return sbx_advise(err, NULL, "Write it as COMPUTER\\name or DOMAIN\\name, or give the SID.");
}

struct subject {
    const char *sid;
    bool is_self;
};

static bool find_subject(struct sbx_arena *arena, const struct sbx_setup_order *order,
                         struct subject *subject, struct sbx_error *err)
{
    PSID own = NULL;
    if (!sbx_current_user_sid(arena, &own, err))
        return false;
    const char *own_sid = sbx_sid_text(arena, own);
    subject->sid = order->user ? order->user : own_sid;
    if (order->user && !sbx_is_personal_sid(arena, order->user) &&
        !look_up_user(arena, order->user, &subject->sid, err))
        return false;
    subject->is_self = sbx_equal(subject->sid, own_sid);
    if (order->remove || sbx_is_personal_sid(arena, subject->sid))
        return true;
    sbx_fail(err, "%s is a service's account, which cannot start the runner", subject->sid);
    return sbx_advise(err, NULL, "Name a person with `--user`, or use `--mode unelevated`.");
}

static bool read_ledger(struct sbx_arena *arena, const char **folder,
                        struct sbx_ledger_state *ledger, struct sbx_error *err)
{
    return sbx_state_folder(arena, folder, err) && sbx_grants_inspect(arena, *folder, ledger, err);
}

static bool list_traces(struct sbx_arena *arena, struct sbx_strings *traces, struct sbx_error *err)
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

bool sbx_setup_look(struct sbx_arena *arena, const struct sbx_setup_order *order,
                    struct sbx_setup_view *view, struct sbx_error *err)
{
    struct subject subject;
    *view = (struct sbx_setup_view){.applies = true};
    return find_subject(arena, order, &subject, err) &&
           sbx_setup_inspect(arena, subject.is_self ? NULL : subject.sid, order->loopback,
                             &view->machine, err) &&
           (!order->remove || !subject.is_self || list_traces(arena, &view->traces, err));
}

/* Only an account itself can open up what it made private, so that comes while it can log on. */
static bool release_accounts(struct sbx_machine *machine, struct sbx_strings folders,
                             struct sbx_sids *accounts, struct sbx_error *err)
{
    struct sbx_arena *arena = machine->arena;
    for (enum sbx_account_role role = 0; role < SBX_ACCOUNT_ROLES; role++) {
        struct sbx_account_facts facts;
        enum sbx_item_status status = sbx_account_check(arena, &machine->state, role, &facts, err);
        if (status == SBX_ITEM_UNKNOWN)
            return false;
        const char *recorded = machine->state.accounts[role].sid;
        struct sbx_sid sid;
        if ((facts.sid || recorded) && sbx_sid_from_text(facts.sid ? facts.sid : recorded, &sid))
            SBX_APPEND(arena, accounts, sid);
        if (!facts.sid || (!recorded && folders.count == 0))
            continue;
        bool usable =
            folders.count == 0 || (sbx_setup_state_read(arena, &machine->state, err) &&
                                   sbx_setup_state_verify(arena, &machine->state, role, err));
        if (!usable || !sbx_account_release(arena, &machine->state, role, folders, err))
            return sbx_advise(err, NULL,
                              "The sandbox accounts must hand their files over first. Run `sbx "
                              "setup` to repair them, then `sbx setup --remove` again.");
    }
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

static bool remove_traces(struct sbx_arena *arena, const struct sbx_setup_order *order,
                          struct sbx_error *err)
{
    struct sbx_machine machine;
    struct sbx_ledger_state ledger;
    struct sbx_removal_request request = {.progress = order->progress};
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
    /* The accounts stay, since a second try may need them. */
    sbx_fail(err, "%s", sbx_join(arena, left, "; "));
    return sbx_advise(err, NULL, "Put that right, and run `sbx setup --remove` again.");
}

static bool was_refused(const struct sbx_setup_inspection *machine)
{
    for (size_t i = 0; i < machine->count; i++) {
        if (json_is_true(json_object_get(machine->items[i].facts, "refused")))
            return true;
    }
    return false;
}

bool sbx_setup_apply(struct sbx_arena *arena, const struct sbx_setup_order *order,
                     const struct sbx_setup_view *view, struct sbx_error *err)
{
    struct subject subject;
    if (!find_subject(arena, order, &subject, err) ||
        (order->remove && subject.is_self && !remove_traces(arena, order, err)))
        return false;
    struct sbx_setup_request request = {
        .remove = order->remove,
        .user_sid = subject.sid,
        .allow_loopback = order->loopback == SBX_LOOPBACK_ALLOWED,
        .new_passwords = !order->remove && was_refused(&view->machine),
    };
    if (!sbx_setup_needs_helper(order, &view->machine) || sbx_helper_run(arena, request, err))
        return true;
    if (!err->fix[0])
        sbx_advise(err, NULL,
                   "Once the cause is gone, the same command carries on from here; "
                   "`sbx setup --remove` undoes all of it.");
    return false;
}
