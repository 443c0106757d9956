#include "windows_launch/token_plan.h"

#define EVERYONE "S-1-1-0"
#define ADMINISTRATORS "S-1-5-32-544"

static void add_once(struct sbx_arena *arena, struct sbx_strings *sids, const char *sid)
{
    if (!sbx_strings_contain(*sids, sid))
        sbx_strings_add(arena, sids, sid);
}

struct sbx_token_plan sbx_token_plan_make(struct sbx_arena *arena,
                                          const struct sbx_token_inputs *inputs)
{
    struct sbx_token_plan plan = {
        .flags = SBX_TOKEN_LIMITED_USER | SBX_TOKEN_WRITE_RESTRICTED,
        .integrity = SBX_MEDIUM_INTEGRITY,
        .user = inputs->user,
        /* The user passes the normal check and the run's SID the second one. */
        .default_dacl =
            sbx_format(arena, "D:(A;;GA;;;SY)(A;;GA;;;%s)(A;;GA;;;%s)", inputs->user, inputs->run),
    };
    add_once(arena, &plan.deny_only, ADMINISTRATORS);
    /* Without these two, system DLLs fail to start. */
    add_once(arena, &plan.restricting, EVERYONE);
    add_once(arena, &plan.restricting, inputs->logon);
    add_once(arena, &plan.restricting, SBX_CONFINED_SID);
    add_once(arena, &plan.restricting, inputs->run);
    if (inputs->own_account) {
        /* The logon SID opens the runner and, if it is the real user's too, their processes. */
        add_once(arena, &plan.deny_only, inputs->logon);
        /* Named pipes and MSYS name only the user in their DACLs. */
        add_once(arena, &plan.restricting, inputs->user);
    }
    for (size_t i = 0; i < inputs->more_logons.count; i++) {
        add_once(arena, &plan.restricting, inputs->more_logons.items[i]);
        if (inputs->own_account)
            add_once(arena, &plan.deny_only, inputs->more_logons.items[i]);
    }
    for (size_t i = 0; i < inputs->file_sids.count; i++)
        add_once(arena, &plan.restricting, inputs->file_sids.items[i]);
    return plan;
}

/* The first of `sids` whose presence in `others` is as asked, or NULL. */
static const char *first_sid(struct sbx_strings sids, struct sbx_strings others, bool present)
{
    for (size_t i = 0; i < sids.count; i++)
        if (sbx_strings_contain(others, sids.items[i]) == present)
            return sids.items[i];
    return NULL;
}

#define MISMATCH "the read-back of the restricted token failed: "

bool sbx_token_plan_check(const struct sbx_token_plan *plan, const struct sbx_token_facts *facts,
                          struct sbx_error *err)
{
    const char *missing = first_sid(plan->restricting, facts->restricting, false);
    const char *unplanned = first_sid(facts->restricting, plan->restricting, false);
    const char *enabled = first_sid(plan->deny_only, facts->enabled_groups, true);
    if (missing)
        return sbx_fail(err, MISMATCH "it lacks the restricting SID %s", missing);
    if (unplanned)
        return sbx_fail(err, MISMATCH "it has the unplanned restricting SID %s", unplanned);
    if (!facts->write_restricted)
        return sbx_fail(err, MISMATCH "it is restricted for reading too");
    if (enabled)
        return sbx_fail(err, MISMATCH "the group %s is not deny-only", enabled);
    if (facts->privileges > 0)
        return sbx_fail(err, MISMATCH "it still holds %zu privileges", facts->privileges);
    if (facts->integrity > plan->integrity)
        return sbx_fail(err, MISMATCH "its integrity level is 0x%x", (unsigned)facts->integrity);
    if (!sbx_equal(facts->user, plan->user))
        return sbx_fail(err, MISMATCH "its user is %s, not %s", facts->user, plan->user);
    if (!sbx_equal(facts->owner, plan->user))
        return sbx_fail(err, MISMATCH "new objects would belong to %s", facts->owner);
    return true;
}

const char *sbx_runner_dacl(struct sbx_arena *arena, const char *real_user, const char *logon)
{
    /* The OWNER RIGHTS entry takes away the account's implicit right to rewrite this DACL. */
    return sbx_format(arena,
                      "D:(D;;GA;;;" SBX_CONFINED_SID ")(A;;GA;;;SY)(A;;GA;;;%s)(A;;GA;;;%s)"
                      "(A;;RC;;;S-1-3-4)",
                      real_user, logon);
}
