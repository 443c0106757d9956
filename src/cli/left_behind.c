#include "cli/left_behind.h"

#include "base/path.h"

static bool is_in_git_folder(struct sbx_arena *arena, const struct sbx_policy *policy,
                             const char *path)
{
    const struct sbx_rule *root = sbx_rules_find(policy->roots, path);
    for (; root && !sbx_path_equal(path, root->path); path = sbx_path_parent(arena, path))
        if (sbx_equal(sbx_path_name(path), ".git") || sbx_is_git_folder(path))
            return true;
    return root && sbx_is_git_folder(root->path);
}

/* A refusal in a git folder fails git itself, and so does one of `git clean`. */
static bool is_of_checkout(struct sbx_arena *arena, const struct sbx_policy *policy,
                           const struct sbx_checkouts *checkouts, const struct sbx_denial *denial)
{
    return denial->kind == SBX_DENIED_WRITE && sbx_equal(denial->program, "git") &&
           !denial->has_way_round && sbx_rules_find(policy->roots, denial->target) &&
           !is_in_git_folder(arena, policy, sbx_path_parent(arena, denial->target)) &&
           (denial->action == SBX_ACTION_WRITE
                ? !sbx_equal(sbx_path_name(denial->target), ".git")
                : denial->objection || sbx_checkouts_track(arena, checkouts, denial->target));
}

bool sbx_check_left_behind(struct sbx_arena *arena, const struct sbx_policy *policy,
                           const struct sbx_checkouts *checkouts, struct sbx_denials denials,
                           struct sbx_error *err)
{
    struct sbx_strings paths = {0};
    if (!sbx_policy_is_on(policy, SBX_OPTION_GIT))
        return true;
    for (size_t i = 0; i < denials.count; i++)
        if (is_of_checkout(arena, policy, checkouts, &denials.items[i]) &&
            !sbx_strings_contain(paths, denials.items[i].target))
            sbx_strings_add(arena, &paths, denials.items[i].target);
    /* The index cannot tell a failed checkout from a plain `git reset`, so it comes second. */
    if (!paths.count && (!denials.is_observed[SBX_DENIED_WRITE] || denials.dropped))
        paths = sbx_checkouts_left_behind(arena, checkouts);
    if (!paths.count)
        return true;
    sbx_fail(err, "git could not update %s%s, and the work tree is not as git takes it to be",
             paths.items[0],
             paths.count > 1 ? sbx_format(arena, " and %zu more", paths.count - 1) : "");
    return sbx_advise(err, NULL,
                      "Outside sbx, look at `git status` and `git restore` what differs, before a "
                      "`git commit -a` records it.");
}
