/* The workspace and the writable roots. */
#include "policy/resolver.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/guarded.h"
#include "policy/planted.h"

static bool is_the_kernels(const char *path)
{
    return !sbx_starts_with(path, "/dev/shm/") &&
           (sbx_path_is_within(path, "/dev") || sbx_path_is_within(path, "/proc") ||
            sbx_path_is_within(path, "/sys"));
}

const char *sbx_why_too_broad(const struct sbx_policy *policy, const char *path)
{
    const char *reason = NULL;
    if (sbx_path_is_within(path, policy->state))
        reason = "it is sbx's own state";
    for (size_t i = 0; i < policy->homes.count; i++)
        if (sbx_path_is_within(policy->homes.items[i], path))
            reason = "it is, or holds, the home folder";
    if (is_the_kernels(path))
        reason = "/dev, /proc and /sys are the kernel's";
    if (sbx_path_is_root(path))
        reason = "it is the root of a file system";
    return reason;
}

static bool check_breadth(struct sbx_resolver *resolver, struct sbx_rule root)
{
    const char *reason = sbx_why_too_broad(resolver->policy, root.path);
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
        /* Such a link at the top of a root is protected, or else the sweep takes it. */
        bool is_guarded = sbx_is_guarded_name(sbx_path_name(link)) &&
                          sbx_rules_exact(direct, sbx_path_parent(resolver->arena, link));
        if (is_guarded || !(sbx_rules_find(resolver->policy->roots, link) ||
                            sbx_planting_ground(resolver->arena, link, NULL)))
            continue;
        if (!sbx_rules_exact(direct, target))
            SBX_APPEND(resolver->arena, &resolver->linked_roots,
                       (struct sbx_rule){target, typed.origin, false});
        if (sbx_rules_find(direct, target))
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
    struct sbx_rules typed = resolver->policy->given[SBX_OPTION_WRITE], direct = {0};
    struct sbx_rule workspace = {resolver->policy->workspace, "", true};
    SBX_APPEND(arena, &direct, workspace);
    for (size_t i = 0; i < targets.count; i++) {
        struct sbx_rule root = {targets.items[i], "", false};
        if (!sbx_links_on_the_way(arena, typed.items[i].path).count)
            SBX_APPEND(arena, &direct, root);
    }
    for (size_t i = 0; i < targets.count; i++)
        if (!check_links(resolver, direct, typed.items[i], targets.items[i]))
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

/* A shell that entered a link shows it in PWD, while the current folder is where it led. */
static const char *as_entered(struct sbx_arena *arena, const char *current)
{
    const char *told = sbx_env_get(arena, "PWD"), *resolved;
    struct sbx_error ignored;
    bool is_current = told && sbx_path_is_absolute(told) && !sbx_equal(told, current) &&
                      sbx_path_resolve(arena, told, &resolved, &ignored) &&
                      sbx_path_equal(resolved, current);
    return is_current ? told : current;
}

static bool check_typed_places(struct sbx_resolver *resolver, const char *typed_workspace)
{
    struct sbx_arena *arena = resolver->arena;
    const struct sbx_policy *policy = resolver->policy;
    if (!policy->given[SBX_OPTION_CWD].count)
        typed_workspace = as_entered(arena, typed_workspace);
    if (!sbx_check_planted(arena, "the workspace", typed_workspace, NULL, resolver->err))
        return false;
    /* Roots have rules of their own for links, and a restriction covers the link as well. */
    for (enum sbx_option_id id = 0; id < SBX_OPTION_COUNT; id++) {
        enum sbx_option_kind kind = sbx_policy_options[id].kind;
        if (id == SBX_OPTION_CWD || id == SBX_OPTION_WRITE ||
            (kind != SBX_ONE_PATH && kind != SBX_PATHS))
            continue;
        for (size_t i = 0; i < policy->given[id].count; i++) {
            struct sbx_rule place = policy->given[id].items[i];
            if (!sbx_check_planted(arena, place.origin, place.path, policy->workspace,
                                   resolver->err))
                return false;
        }
    }
    return true;
}

/* The nearest one at or above the workspace. A repository of dotfiles is not opened. */
static struct sbx_repository find_repository(struct sbx_resolver *resolver)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_policy *policy = resolver->policy;
    struct sbx_repository found, none = {policy->workspace};
    const char *top = policy->workspace;
    for (; !sbx_git_repository_at(arena, top, &found); top = sbx_path_parent(arena, top)) {
        if (!sbx_path_equal(sbx_path_name(top), ".git") && sbx_is_git_folder(top) &&
            sbx_file_kind(sbx_path_join(arena, top, "commondir")) == SBX_FILE_ABSENT &&
            !sbx_git_claimed_top(arena, top)) {
            found = (struct sbx_repository){top, top, top};
            break;
        }
        if (sbx_path_is_root(top))
            return none;
    }
    const char *reason = sbx_why_too_broad(policy, top);
    if (reason && top != policy->workspace)
        sbx_strings_add(
            arena, &policy->warnings,
            sbx_format(arena, "--git does not open the repository at %s: %s", top, reason));
    return reason ? none : found;
}

/* A .git entry can name any folder, so one outside the work tree must name this place in turn. */
static bool add_git_folder(struct sbx_resolver *resolver)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_repository found = resolver->repository;
    struct sbx_rule root = {found.common, "--git: the repository's git folder", true};
    if (!found.own || sbx_rules_find(resolver->policy->roots, found.common))
        return true;
    const char *claimed = sbx_git_claimed_top(arena, found.own);
    if (!claimed || !sbx_path_equal(claimed, found.top) ||
        !sbx_path_is_within(found.own, found.common)) {
        sbx_fail(resolver->err, "--git does not open %s: it does not name %s as its work tree",
                 found.common, found.top);
        return sbx_advise(resolver->err, NULL,
                          "If you moved the work tree, run `git worktree repair`. Otherwise name "
                          "that folder with --write.");
    }
    SBX_APPEND(arena, &resolver->policy->roots, root);
    sbx_rules_settle(&resolver->policy->roots);
    return check_breadth(resolver, root);
}

bool sbx_resolve_roots(struct sbx_resolver *resolver)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_policy *policy = resolver->policy;
    const char *typed = policy->workspace;
    if (!sbx_path_resolve(arena, typed, &policy->workspace, resolver->err) ||
        !check_typed_places(resolver, typed))
        return false;
    if (sbx_file_kind(policy->workspace) != SBX_FILE_FOLDER)
        return sbx_fail(resolver->err, "the workspace %s does not exist, or is not a folder",
                        policy->workspace);
    if (policy->read_only) {
        if (sbx_layer_last(&resolver->flags->typed, SBX_OPTION_WRITE))
            sbx_strings_add(arena, &policy->warnings,
                            "--write has no effect, since the policy is read-only");
        if (sbx_policy_is_on(policy, SBX_OPTION_GIT) &&
            sbx_layer_last(&resolver->flags->typed, SBX_OPTION_GIT))
            sbx_strings_add(arena, &policy->warnings,
                            "--git has no effect, since the policy is read-only");
        return true;
    }

    struct sbx_rule workspace = {policy->workspace, "default: the workspace", true};
    if (sbx_policy_is_on(policy, SBX_OPTION_GIT))
        resolver->repository = find_repository(resolver);
    /* In place of the workspace: nothing can be renamed from one root to another. */
    if (resolver->repository.own && resolver->repository.top != policy->workspace)
        workspace = (struct sbx_rule){resolver->repository.top, "--git: the work tree", true};
    if (!check_breadth(resolver, workspace))
        return false;
    SBX_APPEND(arena, &policy->roots, workspace);
    struct sbx_strings targets = {0};
    for (size_t i = 0; i < policy->given[SBX_OPTION_WRITE].count; i++) {
        const char *target;
        if (!add_named_root(resolver, policy->given[SBX_OPTION_WRITE].items[i], &target))
            return false;
        sbx_strings_add(arena, &targets, target);
    }
    sbx_rules_settle(&policy->roots);
    return check_all_links(resolver, targets) && add_git_folder(resolver);
}
