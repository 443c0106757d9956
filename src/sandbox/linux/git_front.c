#include "sandbox/linux/git_front.h"

#include "base/child.h"
#include "base/embedded.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"
#include "policy/ruling.h"

#include <sys/stat.h>

#define FOLDER "/dev/.sbx/bin" /* the script names it too */

extern const struct sbx_embedded_file sbx_git_front_script[];

static bool is_needed(const struct sbx_plan *plan)
{
    const struct sbx_policy *policy = plan->policy; /* the doctor's trial has none */
    if (!policy || plan->has_broker || !sbx_policy_is_on(policy, SBX_OPTION_GIT))
        return false;
    for (size_t i = 0; i < policy->watch.repositories.count; i++) {
        struct sbx_repository where = policy->watch.repositories.items[i].where;
        if (!sbx_equal(where.top, where.own) && sbx_is_open_in_root(policy, where.top) &&
            !sbx_path_is_within(policy->workspace, where.top))
            return true;
    }
    return false;
}

void sbx_git_front_add_to_path(struct sbx_arena *arena, const struct sbx_plan *plan,
                               struct sbx_strings env, struct sbx_strings *own)
{
    const char *others = is_needed(plan) ? sbx_environment_get(env, "PATH") : NULL;
    if (others && sbx_program_find(arena, "git", env, plan->policy->workspace))
        sbx_environment_set(arena, own, "PATH", sbx_format(arena, FOLDER ":%s", others));
}

bool sbx_git_front_make(const struct sbx_plan *plan)
{
    const struct sbx_embedded_file *script = sbx_git_front_script;
    struct sbx_error ignored;
    return !is_needed(plan) ||
           (mkdir(FOLDER, 0755) == 0 &&
            sbx_file_write(FOLDER "/git", script->data, script->size, &ignored) &&
            chmod(FOLDER "/git", 0555) == 0);
}
