#include "windows_grants/grant_plan.h"

#include "access/rights.h"
#include "base/path.h"

struct sbx_strings sbx_rule_paths(struct sbx_arena *arena, struct sbx_rules rules)
{
    struct sbx_strings paths = {0};
    for (size_t i = 0; i < rules.count; i++)
        sbx_strings_add(arena, &paths, rules.items[i].path);
    return paths;
}

struct sbx_strings sbx_plan_writable(struct sbx_arena *arena, const struct sbx_grant_plan *plan)
{
    struct sbx_strings paths = {0};
    for (size_t i = 0; i < plan->count; i++)
        if (sbx_grant_opens_writing(&plan->items[i]))
            sbx_strings_add(arena, &paths, plan->items[i].path);
    return paths;
}

static bool is_writable_in(const struct sbx_grant_plan *plan, const char *path)
{
    for (size_t i = 0; i < plan->count; i++)
        if (sbx_grant_opens_writing(&plan->items[i]) &&
            sbx_path_is_within(path, plan->items[i].path))
            return true;
    return false;
}

static bool has(const struct sbx_grant_plan *plan, enum sbx_grant_kind kind, const char *path)
{
    for (size_t i = 0; i < plan->count; i++)
        if (plan->items[i].kind == kind && sbx_path_equal(plan->items[i].path, path))
            return true;
    return false;
}

static void add(struct sbx_arena *arena, struct sbx_grant_plan *plan, enum sbx_grant_kind kind,
                const char *path, const struct sbx_sid *group)
{
    SBX_APPEND(arena, plan, (struct sbx_grant){.kind = kind, .path = path, .group = *group});
}

static void pin_ancestors(struct sbx_arena *arena, struct sbx_grant_plan *plan, const char *path,
                          const struct sbx_sid *group)
{
    while (!sbx_path_is_root(path)) {
        path = sbx_path_parent(arena, path);
        if (!is_writable_in(plan, path) || has(plan, SBX_GRANT_PIN, path))
            return;
        add(arena, plan, SBX_GRANT_PIN, path, group);
    }
}

static bool within_limit(size_t count, struct sbx_error *err)
{
    if (count <= SBX_SYNTHETIC_SID_LIMIT)
        return true;
    sbx_fail(err,
             "the policy needs a SID for each of %zu or more roots, protected paths and their "
             "ancestors, and the limit on Windows is %d",
             count, SBX_SYNTHETIC_SID_LIMIT);
    return sbx_advise(err, "workspace.roots", "Use a smaller workspace, or fewer roots.");
}

bool sbx_plan_writing(struct sbx_arena *arena, const struct sbx_policy *policy,
                      const struct sbx_sid *group, struct sbx_strings hidden,
                      struct sbx_grant_plan *plan, struct sbx_error *err)
{
    const struct sbx_rules *protected_paths = &policy->protected_paths;
    *plan = (struct sbx_grant_plan){0};
    if (!within_limit(policy->roots.count + protected_paths->count, err))
        return false;
    for (size_t i = 0; i < policy->roots.count; i++)
        add(arena, plan, SBX_GRANT_ROOT, policy->roots.items[i].path, group);
    if (policy->cache)
        add(arena, plan, SBX_GRANT_ROOT, policy->cache, group);
    if (policy->shared_temp && !has(plan, SBX_GRANT_ROOT, policy->shared_temp))
        add(arena, plan, SBX_GRANT_TEMP, policy->shared_temp, group);
    for (size_t i = 0; i < protected_paths->count; i++)
        pin_ancestors(arena, plan, protected_paths->items[i].path, group);
    for (size_t i = 0; i < hidden.count; i++)
        pin_ancestors(arena, plan, hidden.items[i], group);
    for (size_t i = 0; i < protected_paths->count; i++)
        add(arena, plan, SBX_GRANT_PROTECT, protected_paths->items[i].path, group);
    return within_limit(plan->count, err);
}

static void add_sid(struct sbx_arena *arena, struct sbx_sids *sids, const struct sbx_grant *grant,
                    const struct sbx_sid *user)
{
    struct sbx_sid sid = sbx_grant_sid(grant, user);
    if (sid.revision && !sbx_sids_contain(*sids, &sid))
        SBX_APPEND(arena, sids, sid);
}

bool sbx_plan_restricting(struct sbx_arena *arena, const struct sbx_grant_plan *plan,
                          const struct sbx_grant_plan *recorded, const char *workspace,
                          const struct sbx_sid *user, struct sbx_sids *sids, struct sbx_error *err)
{
    *sids = (struct sbx_sids){0};
    for (size_t i = 0; i < plan->count; i++)
        if (plan->items[i].kind != SBX_GRANT_FENCE)
            add_sid(arena, sids, &plan->items[i], user);
    /* A fence further up does no harm: a root's own entry comes before what it inherits. */
    const struct sbx_grant_plan *sources[] = {plan, recorded};
    for (size_t i = 0; i < SBX_COUNT(sources); i++)
        for (size_t j = 0; j < sources[i]->count; j++) {
            const struct sbx_grant *grant = &sources[i]->items[j];
            bool binds =
                grant->kind == SBX_GRANT_FENCE ||
                (grant->kind == SBX_GRANT_PROTECT && sbx_path_is_within(grant->path, workspace));
            if (binds && !is_writable_in(plan, grant->path))
                add_sid(arena, sids, grant, user);
        }
    return within_limit(sids->count, err);
}

bool sbx_needs_fence(const struct sbx_descriptor *descriptor, bool own_account)
{
    for (size_t i = 0; i < descriptor->dacl.count; i++) {
        const struct sbx_ace *ace = &descriptor->dacl.items[i];
        if (ace->type == SBX_ACE_ALLOW &&
            (sbx_rights_map(ace->mask, &sbx_file_mapping) & SBX_DENY_WRITE) &&
            (sbx_sid_equal(&ace->sid, &sbx_sid_everyone) ||
             (own_account && sbx_sid_equal(&ace->sid, &sbx_sid_creator_owner))))
            return true;
    }
    return false;
}
