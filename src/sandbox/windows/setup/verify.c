/* What every elevated launch reads back before it logs on. */
#include "sandbox/windows/setup/accounts.h"
#include "sandbox/windows/setup/files.h"
#include "sandbox/windows/setup/filters.h"

static bool needs_repair(struct sbx_error *err, const char *check)
{
    return sbx_advise(err, check, "Run `sbx setup` to repair the set-up.");
}

static bool holds(enum sbx_item_status status)
{
    return status == SBX_ITEM_PRESENT || status == SBX_ITEM_SKIPPED;
}

/* Where this user may not read the filters, the runner's live check still tries them. */
static bool verify_filters(struct sbx_arena *arena, const struct sbx_setup_state *state,
                           struct sbx_error *err)
{
    if (state->filter_revision < SBX_OLDEST_SOUND_REVISION ||
        state->filter_revision > SBX_FILTER_REVISION) {
        sbx_fail(err, "the network filters are those of another version of sbx");
        return sbx_advise(err, "network.filters", "Run `sbx setup` once to bring them up to date.");
    }
    const char *account = state->accounts[SBX_ACCOUNT_OFFLINE].sid;
    return holds(sbx_filters_check(sbx_filter_plan_make(arena, state, account), err)) ||
           needs_repair(err, "network.block");
}

static bool verify_group(struct sbx_arena *arena, const struct sbx_setup_state *state,
                         struct sbx_error *err)
{
    const char *const members[] = {state->accounts[SBX_ACCOUNT_OFFLINE].sid,
                                   state->accounts[SBX_ACCOUNT_ONLINE].sid};
    const char *sid = NULL;
    if (!holds(sbx_group_check(arena, state, members, &sid, err)))
        return false;
    return sbx_equal(sid, state->group_sid) ||
           sbx_fail(err, "%s is no longer the group that set-up made", state->group_name);
}

bool sbx_setup_state_verify(struct sbx_arena *arena, const struct sbx_setup_state *state,
                            enum sbx_account_role role, struct sbx_error *err)
{
    for (enum sbx_setup_file file = SBX_SETUP_FOLDER; file <= SBX_SETUP_STATE_FILE; file++) {
        if (sbx_setup_file_check(state, file, err) != SBX_ITEM_PRESENT)
            return needs_repair(err, "setup.state");
    }
    const struct sbx_setup_account *account = &state->accounts[role];
    struct sbx_account_facts facts;
    if (!holds(sbx_account_check(arena, state, role, &facts, err)) ||
        !verify_group(arena, state, err))
        return needs_repair(err, "accounts.exist");
    if (!sbx_account_password_is_current(account, &facts, err))
        return needs_repair(err, "accounts.logon");
    return role != SBX_ACCOUNT_OFFLINE || verify_filters(arena, state, err);
}
