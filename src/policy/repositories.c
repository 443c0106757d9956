/* Finds everything that decides what the host's git runs, and asks for its protection. */
#include "policy/resolver.h"

#include "base/file.h"
#include "base/path.h"
#include "policy/git_config.h"
#include "policy/git_reach.h"
#include "policy/guarded.h"
#include "policy/placeholder.h"

struct finder {
    struct sbx_resolver *resolver;
    struct sbx_arena *arena;
    bool is_in_git_folder; /* relative paths count from one that is open */
};

static struct sbx_rule by_default(const char *path, const char *origin)
{
    return (struct sbx_rule){path, origin, true};
}

static void guard_file(struct finder *finder, const char *path, const char *origin)
{
    const char *file = sbx_guard(finder->resolver, by_default(path, origin));
    if (file)
        sbx_strings_add(finder->arena, &finder->resolver->needs_file, file);
}

/* A hook is often a link to a script in the work tree. */
static void guard_linked_hooks(struct finder *finder, const char *folder)
{
    struct sbx_entries hooks;
    struct sbx_error ignored;
    if (folder && sbx_folder_list(finder->arena, folder, &hooks, &ignored))
        for (size_t i = 0; i < hooks.count; i++)
            if (hooks.items[i].kind == SBX_FILE_LINK)
                guard_file(finder, sbx_path_join(finder->arena, folder, hooks.items[i].name),
                           "default: a git hook");
}

static void guard_hooks_path(struct finder *finder, const char *path)
{
    const char *origin = "default: git's core.hooksPath";
    const char *folder = sbx_guard_or_watch(finder->resolver, by_default(path, origin));
    /* A placeholder would keep git from removing a worktree's git folder. */
    const char *(*guard)(struct sbx_resolver *, struct sbx_rule) =
        finder->is_in_git_folder ? sbx_guard_or_watch : sbx_guard;
    guard(finder->resolver, by_default(path, origin));
    guard_linked_hooks(finder, folder);
    /* husky's hooks only pass on to those of the same name one folder up, wherever that is. */
    if (folder && sbx_equal(sbx_path_name(folder), "_")) {
        folder = sbx_path_parent(finder->arena, folder);
        guard_linked_hooks(finder, guard(finder->resolver, by_default(folder, origin)));
    }
}

static void guard_program(struct finder *finder, struct sbx_git_place place)
{
    struct sbx_rule rule = by_default(place.path, "default: a program in git's config");
    struct sbx_error ignored;
    /* There a word such as HEAD is the name of a file that git must write. */
    if (finder->is_in_git_folder && place.use == SBX_GIT_ARGUMENT && place.follows_top)
        return;
    const char *target = place.path;
    enum sbx_file_kind kind = sbx_file_kind(place.path);
    if (kind == SBX_FILE_LINK && sbx_path_resolve(finder->arena, place.path, &target, &ignored))
        kind = sbx_file_kind(target);
    if (kind == SBX_FILE_REGULAR || (kind == SBX_FILE_ABSENT && place.use == SBX_GIT_SCRIPT)) {
        sbx_guard_or_watch(finder->resolver, rule);
    } else if (place.use != SBX_GIT_ARGUMENT &&
               (rule.path = sbx_guard_way(finder->resolver, rule)) != NULL) {
        SBX_APPEND(finder->arena, &finder->resolver->watched, rule);
        sbx_strings_add(finder->arena, &finder->resolver->policy->watch.programs, rule.path);
    }
}

static void guard_place(struct finder *finder, struct sbx_git_place place)
{
    const char *origin = "default: a git config file";
    switch (place.use) {
    case SBX_GIT_INCLUDE:
        guard_file(finder, place.path, origin);
        sbx_guard_or_watch(finder->resolver, by_default(place.path, origin));
        break;
    case SBX_GIT_CONFIG:
        sbx_guard_or_watch(finder->resolver, by_default(place.path, origin));
        break;
    case SBX_GIT_HOOKS:
        guard_hooks_path(finder, place.path);
        break;
    case SBX_GIT_TEMPLATE:
        sbx_guard_or_watch(finder->resolver, by_default(place.path, "default: git's templates"));
        break;
    default:
        guard_program(finder, place);
    }
}

static bool is_opened_by_git(const struct finder *finder, const char *folder)
{
    const char *common = finder->resolver->repository.common;
    return common && sbx_path_is_within(folder, common) && sbx_is_git_folder(folder);
}

/* A git folder is open if it is a root, or lies in a root that is one, as a submodule's does. A
 * .git is open only under --git, or if --write names it, and then even if it is not whole. */
static bool is_open(struct finder *finder, const char *folder)
{
    if (is_opened_by_git(finder, folder))
        return true;
    const struct sbx_rule *root = sbx_rules_find(finder->resolver->policy->roots, folder);
    if (sbx_path_equal(sbx_path_name(folder), ".git"))
        return sbx_rules_exact(finder->resolver->named, folder) &&
               sbx_file_kind(folder) == SBX_FILE_FOLDER && !sbx_is_placeholder(folder);
    return root && sbx_is_git_folder(folder) && sbx_is_git_folder(root->path);
}

static bool is_named_dot_git(struct finder *finder, const char *folder)
{
    return sbx_path_equal(sbx_path_name(folder), ".git") && !is_opened_by_git(finder, folder) &&
           is_open(finder, folder);
}

static void vet(struct finder *finder, const char *config)
{
    if (sbx_file_kind(config) == SBX_FILE_REGULAR)
        sbx_strings_add(finder->arena, &finder->resolver->policy->watch.vetted, config);
}

/* If git cannot remove a worktree's files, it still goes on to remove its git folder. */
static void guard_other_worktree(struct finder *finder, const char *folder)
{
    static const char *const parts[] = {"HEAD", "index"};
    if (sbx_equal(folder, finder->resolver->repository.own) ||
        sbx_file_kind(sbx_path_join(finder->arena, folder, "commondir")) == SBX_FILE_ABSENT)
        return;
    for (size_t i = 0; i < SBX_COUNT(parts); i++) {
        const char *path = sbx_path_join(finder->arena, folder, parts[i]);
        if (sbx_file_kind(path) == SBX_FILE_REGULAR)
            sbx_guard(finder->resolver, by_default(path, "default: it is another worktree's"));
    }
}

static void guard_steering_parts(struct finder *finder, const char *folder)
{
    struct sbx_arena *arena = finder->arena;
    struct sbx_strings *open = &finder->resolver->policy->watch.open_git_folders;
    const char *origin = "default: it steers git, and --write must name it";
    if (sbx_strings_contain(*open, folder))
        return;
    sbx_strings_add(arena, open, folder);
    for (const char *const *part = sbx_git_steering_parts; *part; part++) {
        const char *path = sbx_path_join(arena, folder, *part);
        if (sbx_file_kind(path) != SBX_FILE_ABSENT ||
            sbx_rules_exact(finder->resolver->named, path))
            sbx_guard_or_watch(finder->resolver, by_default(path, origin));
    }
    if (is_opened_by_git(finder, folder)) {
        vet(finder, sbx_path_join(arena, folder, "config"));
        vet(finder, sbx_path_join(arena, folder, "config.worktree"));
        guard_other_worktree(finder, folder);
    }
    /* git writes through links, so the sweep takes any that is not protected. */
    struct sbx_strings links = {0};
    if (sbx_rules_exact(finder->resolver->policy->roots, folder) ||
        sbx_equal(folder, finder->resolver->repository.common))
        links = sbx_links_below(arena, folder, false);
    for (size_t i = 0; i < links.count; i++)
        SBX_APPEND(arena, &finder->resolver->guarded, by_default(links.items[i], origin));
}

/* Returns what the path leads to, which may be a gitfile, or NULL. */
static const char *guard_git_entry(struct finder *finder, const char *path, const char *origin)
{
    struct sbx_resolver *resolver = finder->resolver;
    const char *target = sbx_guard_way(resolver, by_default(path, origin));
    if (target && is_open(finder, target))
        guard_steering_parts(finder, target);
    else if (target)
        SBX_APPEND(finder->arena, &resolver->guarded, by_default(target, origin));
    return target;
}

/* `otherwise` is the result if the file names no folder. */
static const char *follow_pointer(struct finder *finder, const char *file, const char *prefix,
                                  const char *otherwise)
{
    const char *path = sbx_git_pointer_read(finder->arena, file, prefix);
    if (!path)
        return otherwise;
    sbx_guard_way(finder->resolver, by_default(file, "default: a link to a git folder"));
    return guard_git_entry(
        finder, path, sbx_format(finder->arena, "default: the git folder that %s names", file));
}

static void note_repository(struct finder *finder, const char *folder)
{
    struct sbx_policy *policy = finder->resolver->policy;
    if (!sbx_rules_find(policy->roots, folder))
        sbx_strings_add(finder->arena, &policy->repositories, folder);
}

/* The index says that a repository belongs there, so `git status` at the top would enter one. */
static void guard_empty_submodules(struct finder *finder, const char *top)
{
    struct sbx_arena *arena = finder->arena;
    struct sbx_buffer text;
    struct sbx_error ignored; /* a command can write this file, so the sweep stands behind it */
    sbx_git_file_read(arena, sbx_path_join(arena, top, ".gitmodules"), &text, &ignored);
    struct sbx_git_config modules = sbx_git_config_parse(arena, text.data, text.size);
    for (size_t i = 0; i < modules.count; i++) {
        struct sbx_entries entries;
        if (!modules.items[i].value ||
            !sbx_glob_matches("submodule.*.path", modules.items[i].key, false))
            continue;
        const char *folder = sbx_path_join(arena, top, modules.items[i].value);
        if (sbx_folder_list(arena, folder, &entries, &ignored) && !entries.count)
            sbx_guard(finder->resolver, by_default(folder, "default: an empty submodule folder"));
    }
}

/* What the config names is unknown. The rule is no default, so that it binds a workspace below. */
static void guard_whole(struct finder *finder, const char *top, const char *cause)
{
    struct sbx_strings *warnings = &finder->resolver->policy->warnings;
    const char *warning = sbx_format(finder->arena, "protecting all of %s: %s", top, cause);
    sbx_guard(finder->resolver, (struct sbx_rule){top, "its git config cannot be read", false});
    if (!sbx_strings_contain(*warnings, warning))
        sbx_strings_add(finder->arena, warnings, warning);
}

/* `entry` is a .git entry in `top`, or `top` itself for a bare repository. */
static void guard_repository(struct finder *finder, const char *top, const char *entry,
                             const char *origin)
{
    struct sbx_arena *arena = finder->arena;
    struct sbx_repository repository = {top, guard_git_entry(finder, entry, origin)};
    if (repository.own && sbx_file_kind(repository.own) == SBX_FILE_REGULAR)
        repository.own = follow_pointer(finder, entry, "gitdir: ", NULL);
    if (!repository.own || sbx_file_kind(repository.own) != SBX_FILE_FOLDER)
        return;
    const char *pointer = sbx_path_join(arena, repository.own, "commondir");
    repository.common = follow_pointer(finder, pointer, "", repository.own);
    if (!repository.common || !sbx_is_git_folder(repository.own))
        return;
    note_repository(finder, repository.own);
    if (repository.common != repository.own)
        note_repository(finder, repository.common);

    struct sbx_git_places places;
    struct sbx_error err;
    if (!sbx_git_reach(arena, &finder->resolver->policy->git_user, &repository, &places, &err))
        guard_whole(finder, top, err.message);
    SBX_APPEND(arena, &finder->resolver->policy->watch.repositories,
               (struct sbx_known_repository){repository, places});
    finder->is_in_git_folder =
        entry == top && (is_opened_by_git(finder, top) || is_named_dot_git(finder, top));
    for (size_t i = 0; i < places.count; i++)
        if (places.items[i].use != SBX_GIT_CONFIG ||
            sbx_file_kind(places.items[i].path) != SBX_FILE_ABSENT)
            guard_place(finder, places.items[i]);
    const char *hooks = sbx_path_join(arena, repository.common, "hooks");
    if (sbx_file_kind(hooks) == SBX_FILE_LINK)
        hooks = sbx_guard(finder->resolver, by_default(hooks, "default: git's hooks"));
    guard_linked_hooks(finder, hooks);
    if (entry != top) {
        sbx_strings_add(arena, &finder->resolver->tops, top);
        if (!is_opened_by_git(finder, repository.own))
            guard_empty_submodules(finder, top);
        /* The hooks of a push into it run there. */
        if (is_named_dot_git(finder, repository.own))
            guard_repository(finder, repository.own, repository.own, origin);
    }
}

/* The repositories that a folder lies in can point into it. */
static void guard_enclosing(struct finder *finder, const char *folder)
{
    for (;; folder = sbx_path_parent(finder->arena, folder)) {
        const char *dot_git = sbx_path_join(finder->arena, folder, ".git");
        enum sbx_file_kind kind = sbx_file_kind(dot_git);
        if (kind != SBX_FILE_ABSENT && kind != SBX_FILE_HIDDEN && !sbx_is_placeholder(dot_git))
            guard_repository(finder, folder, dot_git, "default: .git in a root");
        if (!sbx_path_equal(sbx_path_name(folder), ".git") && sbx_is_git_folder(folder))
            guard_repository(finder, folder, folder, "default: a bare repository");
        if (sbx_path_is_root(folder))
            return;
    }
}

static bool guard_nested(struct finder *finder, const char *root)
{
    struct sbx_git_search found = {0};
    if (!sbx_git_search(finder->arena, root, &found, finder->resolver->err))
        return false;
    for (size_t i = 0; i < found.closed.count; i++)
        sbx_guard(finder->resolver,
                  by_default(found.closed.items[i],
                             "default: a folder that cannot be searched for repositories"));
    for (size_t i = 0; i < found.dot_gits.count; i++) {
        const char *entry = found.dot_gits.items[i], *top = sbx_path_parent(finder->arena, entry);
        if (!sbx_path_equal(top, root))
            guard_repository(finder, top, entry, "default: a nested repository");
    }
    for (size_t i = 0; i < found.git_folders.count; i++) {
        const char *folder = found.git_folders.items[i];
        if (!sbx_path_equal(folder, root))
            guard_repository(finder, folder, folder, "default: a bare repository");
    }
    return true;
}

bool sbx_resolve_repositories(struct sbx_resolver *resolver)
{
    struct sbx_policy *policy = resolver->policy;
    struct finder finder = {resolver, resolver->arena};
    if (!sbx_git_user_read(resolver->arena, &policy->git_user, resolver->err))
        return false;
    for (size_t i = 0; i < policy->git_user.places.count; i++) {
        struct sbx_git_place place = policy->git_user.places.items[i];
        place.path = sbx_expand_path(resolver->arena, place.path, "");
        if (sbx_path_is_absolute(place.path))
            guard_place(&finder, place);
    }
    if (policy->read_only) {
        guard_enclosing(&finder, policy->workspace);
        return true;
    }
    const char *searched = NULL;
    for (size_t i = 0; i < policy->roots.count; i++) {
        const char *root = policy->roots.items[i].path;
        guard_enclosing(&finder, root);
        if (sbx_file_kind(root) != SBX_FILE_FOLDER || sbx_git_search_covers(searched, root))
            continue;
        if (!guard_nested(&finder, root))
            return false;
        if (!searched || !sbx_path_is_within(root, searched))
            searched = root;
    }
    /* No search enters a .git, where submodules and worktrees have their git folders. */
    const char *common = resolver->repository.common;
    if (!common)
        return true;
    /* The hooks of a push into it run there. */
    guard_repository(&finder, common, common, "default: a bare repository");
    return sbx_rules_exact(policy->roots, common) || guard_nested(&finder, common);
}
