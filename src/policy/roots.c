/* The workspace and the writable roots. */
#include "policy/resolver.h"

#include "base/file.h"
#include "base/path.h"

static bool check_breadth(struct sbx_resolver *resolver, struct sbx_rule root)
{
    const struct sbx_policy *policy = resolver->policy;
    const char *reason = NULL;
    if (sbx_path_is_within(root.path, policy->state))
        reason = "it is sbx's own state";
    for (size_t i = 0; i < policy->homes.count; i++)
        if (sbx_path_is_within(policy->homes.items[i], root.path))
            reason = "it is, or holds, the home folder";
    if (sbx_path_is_root(root.path))
        reason = "it is the root of a file system";
    if (!reason)
        return true;
    sbx_fail(resolver->err, "%s cannot be a writable root (%s): %s", root.path, root.origin,
             reason);
    return sbx_advise(resolver->err, NULL,
                      "Work in a project's folder (-C DIR), or use --read-only.");
}

/* A command can plant a link where a root is expected, and so choose a root for the next run. */
static bool check_links(struct sbx_resolver *resolver, struct sbx_rules direct,
                        struct sbx_rule typed, const char *target)
{
    struct sbx_strings links = sbx_links_on_the_way(resolver->arena, typed.path);
    for (size_t i = 0; i < links.count; i++) {
        const char *link = links.items[i];
        if (sbx_is_protected_name(sbx_path_name(link)) || sbx_rules_find(direct, target) ||
            !sbx_rules_find(resolver->policy->roots, link))
            continue;
        sbx_fail(resolver->err,
                 "the root %s (%s) leads elsewhere through %s, a link that a sandboxed command "
                 "could have made",
                 typed.path, typed.origin, link);
        return sbx_advise(resolver->err, NULL, "If you mean %s, name it directly.", target);
    }
    return true;
}

static bool check_all_links(struct sbx_resolver *resolver, struct sbx_strings targets)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_rules direct = {0};
    struct sbx_rule workspace = {resolver->policy->workspace, "", true};
    SBX_APPEND(arena, &direct, workspace);
    for (size_t i = 0; i < targets.count; i++) {
        struct sbx_rule root = {targets.items[i], "", false};
        if (!sbx_links_on_the_way(arena, resolver->write.items[i].path).count)
            SBX_APPEND(arena, &direct, root);
    }
    for (size_t i = 0; i < targets.count; i++)
        if (!check_links(resolver, direct, resolver->write.items[i], targets.items[i]))
            return false;
    return true;
}

static bool add_named_root(struct sbx_resolver *resolver, struct sbx_rule typed,
                           const char **target)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_rule root = typed, link = typed;
    if (!sbx_path_resolve(arena, typed.path, &root.path, resolver->err) ||
        !sbx_path_resolve(arena, sbx_path_parent(arena, typed.path), &link.path, resolver->err) ||
        !check_breadth(resolver, root))
        return false;
    *target = root.path;
    link.path = sbx_path_join(arena, link.path, sbx_path_name(typed.path));
    SBX_APPEND(arena, &resolver->named, root);
    if (sbx_file_kind(link.path) == SBX_FILE_LINK)
        SBX_APPEND(arena, &resolver->named, link);
    if (sbx_file_kind(root.path) != SBX_FILE_ABSENT)
        SBX_APPEND(arena, &resolver->policy->roots, root);
    return true;
}

bool sbx_resolve_roots(struct sbx_resolver *resolver)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_policy *policy = resolver->policy;
    if (!sbx_path_resolve(arena, policy->workspace, &policy->workspace, resolver->err))
        return false;
    if (sbx_file_kind(policy->workspace) != SBX_FILE_FOLDER)
        return sbx_fail(resolver->err, "the workspace %s does not exist, or is not a folder",
                        policy->workspace);
    if (policy->read_only) {
        if (resolver->flags->write.count)
            sbx_strings_add(arena, &policy->warnings,
                            "--write has no effect, since the policy is read-only");
        return true;
    }

    struct sbx_rule workspace = {policy->workspace, "default: the workspace", true};
    if (!check_breadth(resolver, workspace))
        return false;
    SBX_APPEND(arena, &policy->roots, workspace);
    struct sbx_strings targets = {0};
    for (size_t i = 0; i < resolver->write.count; i++) {
        const char *target;
        if (!add_named_root(resolver, resolver->write.items[i], &target))
            return false;
        sbx_strings_add(arena, &targets, target);
    }
    sbx_rules_settle(&policy->roots);
    return check_all_links(resolver, targets);
}
