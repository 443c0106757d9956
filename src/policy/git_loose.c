/* Under --git, what was there at launch must be removable too: a worktree, a submodule's work tree,
 * a nested clone. Where a new one could be just like it, a broker treats it as it does a new one.
 */
#include "policy/resolver.h"

#include "base/file.h"
#include "base/path.h"
#include "policy/guarded.h"
#include "policy/lfs_hook.h"
#include "policy/placeholder.h"
#include "policy/ruling.h"

static bool is_protected_by_default(const struct sbx_policy *policy, const char *path)
{
    const struct sbx_rule *rule = sbx_rules_exact(policy->protected_paths, path);
    return rule && rule->is_default;
}

static void add_once(struct sbx_arena *arena, struct sbx_strings *list, const char *path)
{
    if (!sbx_strings_contain(*list, path))
        sbx_strings_add(arena, list, path);
}

static void loosen(struct sbx_resolver *resolver, const char *folder, const char *name)
{
    const char *path = sbx_path_join(resolver->arena, folder, name);
    if (is_protected_by_default(resolver->policy, path) && sbx_file_kind(path) == SBX_FILE_REGULAR)
        add_once(resolver->arena, &resolver->policy->watch.loose, path);
}

/* Whether something in the folder cannot go, other than `spared`. */
static bool holds_fixed(const struct sbx_resolver *resolver, const char *folder, const char *spared)
{
    const struct sbx_policy *policy = resolver->policy;
    for (size_t i = 0; i < resolver->guarded.count; i++) {
        const char *path = resolver->guarded.items[i].path;
        if (sbx_path_is_within(path, folder) && !sbx_equal(path, folder) &&
            !sbx_equal(path, spared) && !sbx_strings_contain(policy->watch.loose, path) &&
            !sbx_within_any(policy->watch.loose_git_folders, path))
            return true;
    }
    return sbx_path_is_within(policy->workspace, folder) ||
           sbx_rules_below(policy->roots, folder) || sbx_rules_below(policy->deny_read, folder);
}

static bool is_stock_hook(struct sbx_arena *arena, const char *path)
{
    return sbx_ends_with(path, ".sample") || sbx_is_lfs_hook_file(arena, path);
}

static bool has_only_stock(struct sbx_arena *arena, const char *git_folder, const char *name)
{
    struct sbx_entries entries;
    struct sbx_error ignored;
    const char *path = sbx_path_join(arena, git_folder, name);
    if (sbx_file_kind(path) == SBX_FILE_ABSENT)
        return true;
    bool is_so = sbx_folder_list(arena, path, &entries, &ignored);
    for (size_t i = 0; is_so && i < entries.count; i++)
        is_so = sbx_equal(name, "hooks") &&
                is_stock_hook(arena, sbx_path_join(arena, path, entries.items[i].name));
    return is_so;
}

static bool is_like_a_fresh_clone(struct sbx_arena *arena, struct sbx_known_repository known)
{
    static const char *const parts[] = {"hooks",   "remotes",   "branches",
                                        "modules", "worktrees", "config.worktree"};
    for (size_t i = 0; i < SBX_COUNT(parts); i++)
        if (!has_only_stock(arena, known.where.own, parts[i]))
            return false;
    for (size_t i = 0; i < known.places.count; i++) {
        struct sbx_git_place place = known.places.items[i];
        if (place.use == SBX_GIT_INCLUDE || (place.follows_top && place.use != SBX_GIT_ARGUMENT))
            return false;
    }
    return !known.places.closed && known.where.own == known.where.common &&
           !sbx_links_below(arena, known.where.own, false).count;
}

static void loosen_nested(struct sbx_resolver *resolver, struct sbx_known_repository known)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_policy *policy = resolver->policy;
    const char *own = known.where.own, *config = sbx_path_join(arena, own, "config");
    bool is_in_place = sbx_equal(own, known.where.top) ||
                       sbx_equal(own, sbx_path_join(arena, known.where.top, ".git"));
    const struct sbx_rule *config_rule = sbx_rules_exact(resolver->guarded, config);
    if (is_in_place && sbx_path_is_within(own, resolver->repository.top) &&
        !sbx_rules_exact(policy->roots, known.where.top) && is_protected_by_default(policy, own) &&
        config_rule && config_rule->is_default && !holds_fixed(resolver, own, config) &&
        is_like_a_fresh_clone(arena, known))
        add_once(arena, &policy->watch.loose_git_folders, own);
}

static void loosen_gitfile(struct sbx_resolver *resolver, struct sbx_repository repository)
{
    const char *gitfile = sbx_path_join(resolver->arena, repository.top, ".git");
    if (sbx_git_points_to(resolver->arena, gitfile, "gitdir: ", repository.own) &&
        !holds_fixed(resolver, repository.top, gitfile))
        loosen(resolver, repository.top, ".git");
}

static void loosen_worktree(struct sbx_resolver *resolver, const char *folder)
{
    static const char *const parts[] = {"commondir", "gitdir", "config.worktree"};
    struct sbx_arena *arena = resolver->arena;
    struct sbx_watch *watch = &resolver->policy->watch;
    const char *top = sbx_git_claimed_top(arena, folder);
    bool is_gone = !top || sbx_file_kind(top) == SBX_FILE_ABSENT;
    /* Without a broker none can go whole, and git does not start on one that is locked. */
    const char *lock = sbx_path_join(arena, folder, "locked");
    if (sbx_file_kind(lock) == SBX_FILE_ABSENT || sbx_is_file_placeholder(lock))
        add_once(arena, &watch->file_placeholders, lock);
    if (is_gone || sbx_is_open_in_root(resolver->policy, top)) {
        loosen(resolver, folder, "HEAD");
        loosen(resolver, folder, "index");
    }
    for (size_t i = 0; i < SBX_COUNT(parts); i++)
        if (is_gone || sbx_strings_contain(watch->loose, sbx_path_join(arena, top, ".git")))
            loosen(resolver, folder, parts[i]);
    if (!holds_fixed(resolver, folder, NULL))
        return;
    add_once(arena, &watch->held, folder);
    if (!is_gone && !sbx_path_is_within(resolver->repository.top, top))
        add_once(arena, &watch->held, top);
}

static bool is_opened(const struct sbx_resolver *resolver, const char *git_folder)
{
    const char *common = resolver->repository.common;
    return common && sbx_path_is_within(git_folder, common);
}

static bool has_opened_gitfile(const struct sbx_resolver *resolver, struct sbx_repository where)
{
    return is_opened(resolver, where.own) && where.top != where.own &&
           !sbx_path_is_within(resolver->repository.top, where.top) &&
           !sbx_path_is_within(where.own, where.top);
}

void sbx_resolve_loose_parts(struct sbx_resolver *resolver)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_watch *watch = &resolver->policy->watch;
    struct sbx_known_repositories known = watch->repositories;
    if (!resolver->repository.top)
        return;
    for (size_t i = 0; i < known.count; i++)
        if (!is_opened(resolver, known.items[i].where.own))
            loosen_nested(resolver, known.items[i]);
    /* Each round frees the submodules that hold those of the round before. */
    for (size_t before = SIZE_MAX; before != watch->loose.count;) {
        before = watch->loose.count;
        for (size_t i = 0; i < known.count; i++)
            if (has_opened_gitfile(resolver, known.items[i].where))
                loosen_gitfile(resolver, known.items[i].where);
    }
    for (size_t i = 0; i < known.count; i++) {
        struct sbx_repository where = known.items[i].where;
        if (has_opened_gitfile(resolver, where) && holds_fixed(resolver, where.top, NULL))
            add_once(arena, &watch->held, where.top);
        if (is_opened(resolver, where.own) && where.own != where.common)
            loosen_worktree(resolver, where.own);
    }
}

static struct sbx_strings copy_of(struct sbx_arena *arena, struct sbx_strings list)
{
    struct sbx_strings copy = {0};
    sbx_strings_extend(arena, &copy, list);
    return copy;
}

const struct sbx_policy *sbx_policy_brokered(struct sbx_arena *arena,
                                             const struct sbx_policy *policy)
{
    if (!policy->watch.loose_git_folders.count)
        return policy;
    struct sbx_policy *brokered = sbx_alloc(arena, 1, sizeof *brokered);
    struct sbx_watch *watch = &brokered->watch;
    *brokered = *policy;
    brokered->protected_paths = (struct sbx_rules){0};
    watch->open_git_folders = copy_of(arena, watch->open_git_folders);
    watch->vetted = copy_of(arena, watch->vetted);
    watch->loose = copy_of(arena, watch->loose);
    for (size_t i = 0; i < policy->protected_paths.count; i++) {
        struct sbx_rule rule = policy->protected_paths.items[i];
        if (sbx_strings_contain(watch->loose_git_folders, rule.path)) {
            sbx_strings_add(arena, &watch->open_git_folders, rule.path);
            rule.path = sbx_path_join(arena, rule.path, "config");
            sbx_strings_add(arena, &watch->vetted, rule.path);
            sbx_strings_add(arena, &watch->loose, rule.path);
        }
        SBX_APPEND(arena, &brokered->protected_paths, rule);
    }
    return brokered;
}
