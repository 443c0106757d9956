/* Finds everything that decides what the host's git runs, and asks for its protection. */
#include "policy/resolver.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/bounds.h"
#include "policy/git_config.h"

#include <string.h>

#define MOST_CONFIG_FILES 256 /* that one repository's config includes */

struct config_walk {
    struct sbx_strings seen;
    struct sbx_strings hooks_paths;
};

static const char *guard(struct sbx_resolver *resolver, const char *path, const char *origin)
{
    return sbx_guard(resolver, (struct sbx_rule){path, origin, true});
}

/* What is no file, or is closed to this user, is empty to git too. A pipe would never end. */
static bool read_git_file(struct sbx_resolver *resolver, const char *path, const char **text)
{
    struct sbx_buffer content;
    *text = "";
    if (!path || sbx_file_kind(path) != SBX_FILE_REGULAR)
        return true;
    if (!sbx_file_read_text(resolver->arena, path, SBX_MOST_GIT_CONFIG_BYTES, &content,
                            resolver->err))
        return resolver->err->code != 0;
    *text = content.data;
    return true;
}

/* Follows a file of one line, "<prefix><path>". Sets *target if it has one. */
static bool follow_pointer(struct sbx_resolver *resolver, const char *file, const char *prefix,
                           const char *from, const char **target)
{
    const char *text;
    if (!read_git_file(resolver, file, &text))
        return false;
    size_t start = strlen(prefix), end = strlen(text);
    while (end > start && (text[end - 1] == '\n' || text[end - 1] == '\r'))
        end--;
    if (end > start && sbx_starts_with(text, prefix)) {
        const char *path = sbx_copy_part(resolver->arena, text + start, end - start);
        *target = guard(resolver, sbx_path_join(resolver->arena, from, path),
                        sbx_format(resolver->arena, "default: the git folder that %s names", file));
    }
    return true;
}

/* An absent file matters only where a config names it. */
static bool read_config(struct sbx_resolver *resolver, const char *path, bool is_included,
                        struct config_walk *walk)
{
    struct sbx_arena *arena = resolver->arena;
    if (!is_included && sbx_file_kind(path) == SBX_FILE_ABSENT)
        return true;
    const char *file = guard(resolver, path, "default: a git config file"), *text;
    if (!file || sbx_strings_contain(walk->seen, file))
        return true;
    sbx_strings_add(arena, &walk->seen, file);
    if (walk->seen.count > MOST_CONFIG_FILES)
        return sbx_fail(resolver->err, "%s includes more than the limit of %d files",
                        walk->seen.items[0], MOST_CONFIG_FILES);
    if (!read_git_file(resolver, file, &text))
        return false;
    struct sbx_git_pointers pointers = sbx_git_config_parse(arena, text);
    sbx_strings_extend(arena, &walk->hooks_paths, pointers.hooks_paths);
    const char *folder = sbx_path_parent(arena, path);
    for (size_t i = 0; i < pointers.includes.count; i++)
        if (!read_config(resolver, sbx_expand_path(arena, pointers.includes.items[i], folder), true,
                         walk))
            return false;
    return true;
}

static const char *under_variable(struct sbx_arena *arena, const char *variable, const char *tail)
{
    const char *folder = sbx_env_get(arena, variable);
    return folder && sbx_path_is_absolute(folder) ? sbx_path_join(arena, folder, tail) : NULL;
}

static bool read_user_configs(struct sbx_resolver *resolver, struct config_walk *walk)
{
    struct sbx_arena *arena = resolver->arena;
    const char *xdg = sbx_env_get(arena, "XDG_CONFIG_HOME");
    bool is_windows = sbx_equal(sbx_os_name, "windows");
    const char *files[] = {
        sbx_env_get(arena, "GIT_CONFIG_SYSTEM"),
        sbx_env_get(arena, "GIT_CONFIG_GLOBAL"),
        is_windows ? under_variable(arena, "ProgramFiles", "Git/etc/gitconfig") : "/etc/gitconfig",
        is_windows ? under_variable(arena, "HOME", ".gitconfig") : NULL,
        is_windows ? under_variable(arena, "HOME", ".config/git/config") : NULL,
        "~/.gitconfig",
        xdg ? sbx_path_join(arena, xdg, "git/config") : "~/.config/git/config",
    };
    for (size_t i = 0; i < SBX_COUNT(files); i++)
        if (files[i] &&
            !read_config(resolver, sbx_expand_path(arena, files[i], resolver->policy->workspace),
                         false, walk))
            return false;
    return true;
}

/* A hook is often a link to a script in the work tree. */
static void guard_linked_hooks(struct sbx_resolver *resolver, const char *folder)
{
    struct sbx_arena scratch = {0};
    struct sbx_entries hooks;
    struct sbx_error ignored;
    if (folder && sbx_folder_list(&scratch, folder, &hooks, &ignored))
        for (size_t i = 0; i < hooks.count; i++)
            if (hooks.items[i].kind == SBX_FILE_LINK)
                guard(resolver, sbx_path_join(resolver->arena, folder, hooks.items[i].name),
                      "default: a git hook");
    sbx_arena_free(&scratch);
}

static void guard_hooks_paths(struct sbx_resolver *resolver, const char *work_tree,
                              struct sbx_strings paths)
{
    for (size_t i = 0; i < paths.count; i++) {
        const char *folder = sbx_expand_path(resolver->arena, paths.items[i], work_tree);
        guard_linked_hooks(resolver, guard(resolver, folder, "default: git's core.hooksPath"));
    }
}

static void note_repository(struct sbx_resolver *resolver, const char *folder)
{
    if (!sbx_rules_find(resolver->policy->roots, folder) &&
        sbx_file_kind(sbx_path_join(resolver->arena, folder, "HEAD")) != SBX_FILE_ABSENT)
        sbx_strings_add(resolver->arena, &resolver->policy->repositories, folder);
}

static bool guard_repository(struct sbx_resolver *resolver, const char *dot_git, const char *origin,
                             struct sbx_strings user_hooks_paths)
{
    struct sbx_arena *arena = resolver->arena;
    const char *work_tree = sbx_path_parent(arena, dot_git);
    const char *own = guard(resolver, dot_git, origin);
    if (!follow_pointer(resolver, own, "gitdir: ", work_tree, &own))
        return false;
    if (!own || sbx_file_kind(own) != SBX_FILE_FOLDER)
        return true;
    const char *common = own;
    if (!follow_pointer(resolver, sbx_path_join(arena, own, "commondir"), "", own, &common))
        return false;
    if (!common)
        return true;
    note_repository(resolver, own);
    if (common != own)
        note_repository(resolver, common);

    struct config_walk walk = {0};
    if (!read_config(resolver, sbx_path_join(arena, common, "config"), false, &walk) ||
        !read_config(resolver, sbx_path_join(arena, own, "config.worktree"), false, &walk))
        return false;
    const char *hooks = sbx_path_join(arena, common, "hooks");
    guard_linked_hooks(resolver, sbx_file_kind(hooks) == SBX_FILE_LINK
                                     ? guard(resolver, hooks, "default: git's hooks")
                                     : hooks);
    guard_hooks_paths(resolver, work_tree, walk.hooks_paths);
    if (sbx_file_kind(sbx_path_join(arena, own, "HEAD")) != SBX_FILE_ABSENT)
        guard_hooks_paths(resolver, work_tree, user_hooks_paths);
    return true;
}

/* The repositories that a folder lies in can point into it. */
static bool guard_enclosing(struct sbx_resolver *resolver, const char *folder,
                            struct sbx_strings user_hooks_paths)
{
    for (;; folder = sbx_path_parent(resolver->arena, folder)) {
        const char *dot_git = sbx_path_join(resolver->arena, folder, ".git");
        enum sbx_file_kind kind = sbx_file_kind(dot_git);
        if (kind != SBX_FILE_ABSENT && kind != SBX_FILE_HIDDEN &&
            !guard_repository(resolver, dot_git, "default: .git in a root", user_hooks_paths))
            return false;
        if (sbx_path_is_root(folder))
            return true;
    }
}

static bool guard_nested(struct sbx_resolver *resolver, const char *root,
                         struct sbx_strings user_hooks_paths)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_strings found = {0};
    if (!sbx_tree_find(arena, root, ".git", "node_modules", &found, resolver->err))
        return false;
    for (size_t i = 0; i < found.count; i++) {
        const char *path = found.items[i];
        if (!sbx_path_equal(sbx_path_name(path), ".git"))
            guard(resolver, path, "default: a folder that cannot be searched for repositories");
        else if (!sbx_path_equal(sbx_path_parent(arena, path), root) &&
                 !guard_repository(resolver, path, "default: a nested repository",
                                   user_hooks_paths))
            return false;
    }
    return true;
}

/* A root inside another was searched with it, unless the search stops on the way there. */
static bool needs_search(struct sbx_arena *arena, const char *root, const char *searched)
{
    if (sbx_file_kind(root) != SBX_FILE_FOLDER || sbx_path_equal(sbx_path_name(root), ".git"))
        return false;
    if (!searched || !sbx_path_is_within(root, searched))
        return true;
    struct sbx_strings names = sbx_split(arena, root + strlen(searched), sbx_path_separator);
    for (size_t i = 0; i < names.count; i++)
        if (sbx_path_equal(names.items[i], "node_modules") ||
            sbx_path_equal(names.items[i], ".git"))
            return true;
    return false;
}

bool sbx_resolve_repositories(struct sbx_resolver *resolver)
{
    const struct sbx_policy *policy = resolver->policy;
    struct config_walk user = {0};
    if (!read_user_configs(resolver, &user))
        return false;
    if (policy->read_only)
        return guard_enclosing(resolver, policy->workspace, user.hooks_paths);
    const char *searched = NULL;
    for (size_t i = 0; i < policy->roots.count; i++) {
        const char *root = policy->roots.items[i].path;
        if (!guard_enclosing(resolver, root, user.hooks_paths))
            return false;
        if (!needs_search(resolver->arena, root, searched))
            continue;
        if (!guard_nested(resolver, root, user.hooks_paths))
            return false;
        searched = root;
    }
    return true;
}
