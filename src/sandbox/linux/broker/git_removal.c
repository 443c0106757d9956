#include "sandbox/linux/broker/git_removal.h"

#include "base/path.h"
#include "policy/guarded.h"
#include "policy/resolver.h"
#include "sandbox/linux/broker/caller.h"
#include "sandbox/linux/broker/names.h"
#include "sandbox/linux/broker/walk.h"

#include <fcntl.h>

/* The innermost work tree around `path` that holds something guarded, but for the workspace's. */
static const char *fixed_top_of(struct sbx_job *job, const char *path)
{
    const struct sbx_policy *policy = job->broker->launch->plan.policy;
    const char *innermost = NULL;
    for (size_t i = 0; i < policy->watch.repositories.count; i++) {
        struct sbx_repository where = policy->watch.repositories.items[i].where;
        if (!sbx_equal(where.top, where.own) && sbx_path_is_within(path, where.top) &&
            !sbx_path_is_within(policy->workspace, where.top) &&
            (!innermost || sbx_path_is_within(where.top, innermost)) &&
            sbx_names_find(job->arena, job->broker->names, where.top).is_pinned)
            innermost = where.top;
    }
    return innermost;
}

/* git works from the top of its own work tree, and removes another one only whole. */
static bool is_outside(struct sbx_job *job, const char *top)
{
    const char *current = sbx_descriptor_path(job, sbx_caller_place(job, AT_FDCWD));
    return current && !sbx_path_is_within(current, top);
}

bool sbx_git_would_half_remove(struct sbx_job *job, const char *path)
{
    bool is_held = sbx_within_any(job->broker->launch->plan.policy->watch.held, path);
    const char *top = fixed_top_of(job, path);
    if ((!is_held && !top) || !sbx_equal(sbx_caller_program(job), "git"))
        return false;
    struct sbx_strings words = sbx_caller_words(job);
    for (size_t i = 1; i < words.count; i++) {
        const char *before = words.items[i - 1], *word = words.items[i];
        if ((sbx_equal(before, "worktree") &&
             (sbx_equal(word, "remove") || sbx_equal(word, "prune"))) ||
            (sbx_equal(before, "submodule--helper") && sbx_equal(word, "deinit")))
            return is_held || is_outside(job, top);
        if (top && (sbx_equal(word, "rm") || sbx_equal(word, "clean")))
            return is_outside(job, top);
    }
    return false;
}
