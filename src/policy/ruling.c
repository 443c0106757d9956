#include "policy/ruling.h"

#include "base/path.h"
#include "policy/rules.h"

static bool is_within(const char *path, const char *folder)
{
    return folder && sbx_path_is_within(path, folder);
}

static const char *watched_name(const struct sbx_policy *policy, const char *path)
{
    for (size_t i = 0; i < policy->watch.absent.count; i++)
        if (sbx_path_is_within(path, policy->watch.absent.items[i]))
            return policy->watch.absent.items[i];
    return NULL;
}

static struct sbx_ruling on_writing(const struct sbx_policy *policy, const char *path)
{
    const struct sbx_rule *root = sbx_rules_find(policy->roots, path);
    const struct sbx_rule *guard = sbx_rules_find(policy->protected_paths, path);
    if (root && !(guard && sbx_path_is_within(guard->path, root->path)))
        return (struct sbx_ruling){true, SBX_GROUND_ROOT, root, watched_name(policy, path)};
    if (guard)
        return (struct sbx_ruling){false, SBX_GROUND_PROTECTED, guard};
    if (is_within(path, policy->shared_temp))
        return (struct sbx_ruling){true, SBX_GROUND_SHARED_TEMP};
    if (is_within(path, policy->cache))
        return (struct sbx_ruling){true, SBX_GROUND_CACHE};
    return (struct sbx_ruling){false,
                               policy->read_only ? SBX_GROUND_READ_ONLY : SBX_GROUND_OUTSIDE_ROOTS};
}

struct sbx_ruling sbx_policy_ruling(const struct sbx_policy *policy, const char *path,
                                    enum sbx_action action)
{
    const struct sbx_rule *rule = sbx_rules_find(policy->deny_read, path);
    if (rule)
        return (struct sbx_ruling){false, SBX_GROUND_UNREADABLE, rule};
    if (action == SBX_ACTION_READ) {
        rule = sbx_rules_find(policy->allow_read, path);
        return (struct sbx_ruling){true, rule ? SBX_GROUND_ALLOW_READ : SBX_GROUND_NOT_HIDDEN,
                                   rule};
    }
    struct sbx_ruling ruling = on_writing(policy, path);
    if (ruling.allowed && action == SBX_ACTION_REMOVE)
        rule = sbx_rules_below(policy->protected_paths, path);
    return rule ? (struct sbx_ruling){false, SBX_GROUND_HOLDS_PROTECTED, rule} : ruling;
}

bool sbx_is_open_in_root(const struct sbx_policy *policy, const char *path)
{
    return sbx_rules_find(policy->roots, path) &&
           sbx_policy_ruling(policy, path, SBX_ACTION_WRITE).ground == SBX_GROUND_ROOT;
}
