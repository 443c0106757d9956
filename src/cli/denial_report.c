#include "cli/denial_report.h"

#include "cli/output.h"
#include "policy/tool_advice.h"

enum {
    MOST_LINES = 5
};

/* Refusals that have one cause and one remedy. */
struct group {
    const struct sbx_refusal *first;
    const char *flags;
    size_t others;
};

struct groups {
    struct group *items;
    size_t count;
};

bool sbx_denials_matter(const struct sbx_policy *policy, const struct sbx_run_status *status)
{
    const struct sbx_denials *denials = &status->denials;
    for (size_t i = 0; i < denials->count; i++)
        if (!denials->items[i].has_way_round && sbx_denial_is_guarded(policy, &denials->items[i]))
            return true;
    return status->result.exit_code != 0;
}

static bool belongs(const struct group *group, const struct sbx_refusal *refusal, const char *flags)
{
    return sbx_equal(group->first->because, refusal->because) &&
           (sbx_equal(group->flags, flags) || (!group->flags && !flags));
}

/* Reads come last: tools try many credentials that they do not need. */
static struct groups gather(struct sbx_arena *arena, struct sbx_refusals refusals)
{
    struct groups groups = {0};
    for (int wants_reads = 0; wants_reads <= 1; wants_reads++) {
        for (size_t i = 0, k; i < refusals.count; i++) {
            const struct sbx_refusal *refusal = &refusals.items[i];
            if ((refusal->denial.kind == SBX_DENIED_READ) != wants_reads)
                continue;
            const char *flags = sbx_refusal_flags(arena, refusal);
            for (k = 0; k < groups.count && !belongs(&groups.items[k], refusal, flags);)
                k++;
            if (k < groups.count)
                groups.items[k].others++;
            else
                SBX_APPEND(arena, &groups, (struct group){refusal, flags});
        }
    }
    return groups;
}

static const char *attempt_in_words(const struct sbx_denial *denial)
{
    if (denial->kind == SBX_DENIED_WRITE)
        return denial->action == SBX_ACTION_REMOVE ? "remove or replace" : "write";
    return denial->kind == SBX_DENIED_READ ? "read" : "connect to";
}

static const char *line_for(struct sbx_arena *arena, struct group group)
{
    const struct sbx_refusal *refusal = group.first;
    const struct sbx_denial *denial = &refusal->denial;
    const char *remedy = group.flags       ? sbx_format(arena, "; to allow: %s", group.flags)
                         : refusal->advice ? sbx_format(arena, "; to allow: %s", refusal->advice)
                                           : "";
    return sbx_format(arena, "refused to let %s %s %s%s: %s%s",
                      denial->program ? denial->program : "the command", attempt_in_words(denial),
                      denial->target,
                      group.others ? sbx_format(arena, " and %zu more", group.others) : "",
                      refusal->because, remedy);
}

static void print_refusals(struct sbx_arena *arena, const struct sbx_run_status *status,
                           size_t room)
{
    struct groups groups = gather(arena, status->refusals);
    unsigned long long unlisted = status->denials.dropped;
    size_t shown = groups.count + (unlisted > 0) > room ? room - 1 : groups.count;
    for (size_t i = 0; i < groups.count; i++) {
        if (i < shown)
            sbx_print_note(line_for(arena, groups.items[i]));
        else
            unlisted += 1 + groups.items[i].others;
    }
    if (unlisted)
        sbx_print_note(sbx_format(arena, "%llu more refused; --status-file lists %s", unlisted,
                                  status->denials.dropped ? "the first of them" : "them"));
}

void sbx_print_denial_report(struct sbx_arena *arena, const struct sbx_policy *policy,
                             struct sbx_strings command, const struct sbx_run_status *status)
{
    size_t left = status->result.left_running;
    const char *hint = status->result.exit_code ? sbx_policy_env_hint(arena, policy) : NULL;
    const char *tip = status->result.exit_code ? sbx_tool_hint(arena, policy, command) : NULL;
    if (sbx_denials_matter(policy, status))
        print_refusals(arena, status,
                       (size_t)(MOST_LINES - (left > 0) - (hint != NULL) - (tip != NULL)));
    if (left)
        sbx_print_note(sbx_format(arena, "ended %zu background process%s with the run", left,
                                  left == 1 ? "" : "es"));
    if (hint)
        sbx_print_note(hint);
    if (tip)
        sbx_print_note(tip);
}
