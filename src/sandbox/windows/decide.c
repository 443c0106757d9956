/* On Windows the ACLs decide, so the policy's answer is only the reason why they are as they are.
 */
#include "sandbox/decide.h"

#include "base/file.h"
#include "base/path.h"
#include "base/windows/win32.h"
#include "sandbox/question.h"
#include "sandbox/windows/view.h"

struct sbx_plan {
    struct sbx_view view;
};

const struct sbx_plan *sbx_plan_preview(struct sbx_arena *arena, const struct sbx_policy *policy,
                                        struct sbx_error *err)
{
    struct sbx_plan *plan = sbx_alloc(arena, 1, sizeof *plan);
    return sbx_view_make(arena, policy, &plan->view, err) ? plan : NULL;
}

static void settle(struct sbx_decision *decision, struct sbx_access access)
{
    sbx_overrule(decision, access.verdict == SBX_ACCESS_ALLOWED, SBX_REASON_ACL, NULL);
    decision->unknown = access.verdict == SBX_ACCESS_UNKNOWN;
    decision->access = access;
}

static void give_up(struct sbx_decision *decision, enum sbx_reason reason, const char *detail)
{
    sbx_overrule(decision, false, reason, NULL);
    decision->unknown = true;
    decision->detail = detail;
}

static void ask(struct sbx_arena *arena, const struct sbx_view *view, const char *path,
                uint32_t desired, struct sbx_decision *decision)
{
    struct sbx_access access;
    struct sbx_error err;
    if (sbx_view_check(arena, view, path, desired, &access, &err))
        settle(decision, access);
    else
        give_up(decision, SBX_REASON_ACL_UNREADABLE, sbx_copy(arena, err.message));
}

static bool has_read_only_attribute(struct sbx_arena *arena, const char *path)
{
    DWORD attributes = GetFileAttributesW(sbx_wide_path(arena, path));
    return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_READONLY) &&
           !(attributes & FILE_ATTRIBUTE_DIRECTORY);
}

/* The launch itself makes these: the cache, an agent's folder, and a placeholder for a protected
 * path. */
static bool appears_at_launch(const struct sbx_policy *policy, const char *path)
{
    const struct sbx_rule *rule = sbx_rules_find(policy->protected_paths, path);
    const char *made = rule ? rule->path : policy->cache;
    return sbx_agents_will_make(policy->agents, path) ||
           (made && sbx_path_is_within(path, made) && sbx_file_kind(made) == SBX_FILE_ABSENT);
}

static void decide_write(struct sbx_arena *arena, const struct sbx_view *view,
                         struct sbx_decision *decision)
{
    const char *path = decision->path, *existing = sbx_nearest_existing(arena, path);
    bool exists = sbx_path_equal(existing, path);
    bool needs_folder = !exists && !sbx_path_equal(existing, sbx_path_parent(arena, path));
    if (!exists && sbx_file_kind(existing) == SBX_FILE_REGULAR) {
        sbx_overrule(decision, false, SBX_REASON_NOT_A_FOLDER, existing);
        return;
    }
    ask(arena, view, existing, needs_folder ? SBX_FILE_APPEND_DATA : SBX_FILE_WRITE_DATA, decision);
    if (decision->allowed && has_read_only_attribute(arena, path))
        sbx_overrule(decision, false, SBX_REASON_READ_ONLY_ATTRIBUTE, NULL);
}

static void decide_removal(struct sbx_arena *arena, const struct sbx_view *view,
                           struct sbx_decision *decision)
{
    const char *path = decision->path;
    struct sbx_descriptor own;
    struct sbx_descriptor parent;
    struct sbx_error err;
    if (sbx_path_is_root(path))
        sbx_overrule(decision, false, SBX_REASON_VOLUME_ROOT, NULL);
    else if (sbx_view_descriptor(arena, view, path, &own, &err) &&
             sbx_view_descriptor(arena, view, sbx_path_parent(arena, path), &parent, &err))
        settle(decision, sbx_access_check_delete(&own, &parent, &view->token));
    else
        give_up(decision, SBX_REASON_ACL_UNREADABLE, sbx_copy(arena, err.message));
}

static bool is_remote(struct sbx_arena *arena, const char *path)
{
    struct sbx_volume volume;
    struct sbx_error ignored;
    return sbx_volume_inspect(arena, sbx_nearest_existing(arena, path), &volume, &ignored) &&
           volume.remote;
}

struct sbx_decision sbx_decide(struct sbx_arena *arena, const struct sbx_plan *plan,
                               const char *path, enum sbx_action action)
{
    const struct sbx_view *view = &plan->view;
    struct sbx_decision decision;
    if (!sbx_decide_by_policy(arena, view->policy, path, action, &decision))
        return decision;
    if (is_remote(arena, decision.path))
        give_up(&decision, SBX_REASON_NETWORK_DRIVE, NULL);
    else if (appears_at_launch(view->policy, decision.path))
        return decision;
    else if (action == SBX_ACTION_READ)
        ask(arena, view, decision.path, SBX_FILE_GENERIC_READ, &decision);
    else if (action == SBX_ACTION_WRITE)
        decide_write(arena, view, &decision);
    else
        decide_removal(arena, view, &decision);
    return decision;
}
