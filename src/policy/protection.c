/* From every path that wants protection to the list that a backend enforces. */
#include "policy/resolver.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/git_layout.h"
#include "policy/guarded.h"
#include "policy/placeholder.h"
#include "policy/ruling.h"

static void guard_default(struct sbx_resolver *resolver, const char *path, const char *origin)
{
    sbx_guard(resolver, (struct sbx_rule){path, origin, true});
}

static bool guard_own_files(struct sbx_resolver *resolver)
{
    struct sbx_arena *arena = resolver->arena;
    const char *origin = "default: sbx's own executables", *own;
    if (!sbx_own_path(arena, &own, resolver->err))
        return false;
    const char *folder = sbx_path_parent(arena, own);
    const char *helpers = sbx_path_join(arena, sbx_path_parent(arena, folder), "libexec/sbx");
    guard_default(resolver, own, origin);
    if (sbx_file_kind(helpers) == SBX_FILE_FOLDER)
        guard_default(resolver, helpers, origin);
    struct sbx_entries siblings = {0};
    if (sbx_rules_find(resolver->policy->roots, folder) &&
        !sbx_folder_list(arena, folder, &siblings, resolver->err))
        return false;
    for (size_t i = 0; i < siblings.count; i++) {
        const char *name = siblings.items[i].name;
        if (sbx_starts_with(name, "sbx-probe") || sbx_equal(name, "sbx-setup.exe") ||
            sbx_equal(name, "sbx-runner.exe"))
            guard_default(resolver, sbx_path_join(arena, folder, name), origin);
    }
    guard_default(resolver, resolver->policy->state, "default: sbx's own state");
    const char *profile =
        sbx_this_os == SBX_OS_LINUX ? NULL : sbx_user_folder(arena, SBX_FOLDER_ACCOUNT_HOME);
    if (profile)
        guard_default(resolver, sbx_path_join(arena, profile, SBX_STATE_IN_PROFILE),
                      "default: sbx's own state");
    if (resolver->flags->status_file)
        guard_default(resolver, resolver->flags->status_file, "default: the status file");
    if (resolver->flags->learn_file)
        guard_default(resolver, resolver->flags->learn_file, "default: the file of --learn");
    return true;
}

/* A root that was guarded, or lies in a .git folder, is no project: no tool looks there. */
static bool is_project(struct sbx_resolver *resolver, const char *root)
{
    struct sbx_strings names = sbx_split(resolver->arena, root, sbx_path_separator);
    return sbx_file_kind(root) == SBX_FILE_FOLDER && !sbx_strings_contain(names, ".git") &&
           !sbx_is_guarded_name(sbx_path_name(root));
}

static bool is_absent(const char *path)
{
    return sbx_file_kind(path) == SBX_FILE_ABSENT || sbx_is_placeholder(path) ||
           sbx_is_file_placeholder(path);
}

static bool is_empty(struct sbx_arena *arena, const char *folder)
{
    struct sbx_entries entries;
    struct sbx_error ignored;
    bool is_so = sbx_folder_list(arena, folder, &entries, &ignored);
    for (size_t i = 0; is_so && i < entries.count; i++)
        is_so = is_absent(sbx_path_join(arena, folder, entries.items[i].name));
    return is_so;
}

/* Under --git the workspace may become a repository, and `git clone URL .` wants it empty: then the
 * other names are watched, as all guarded names are, and get no placeholder. */
static void guard_project(struct sbx_resolver *resolver, const char *root)
{
    struct sbx_arena *arena = resolver->arena;
    const char *top = resolver->repository.top;
    bool is_gits = top && (sbx_equal(root, top) || sbx_equal(root, resolver->policy->workspace));
    bool stays_empty = is_gits && is_empty(arena, root);
    for (const char *const *name = sbx_protected_names; *name && !stays_empty; name++) {
        const char *path = sbx_path_join(arena, root, *name);
        if (!is_gits || !sbx_equal(*name, ".git") ||
            !(is_absent(path) || sbx_equal(path, resolver->repository.own)))
            guard_default(resolver, path, sbx_format(arena, "default: %s in a root", *name));
    }
    sbx_strings_add(arena, &resolver->tops, root);
}

static void guard_tops(struct sbx_resolver *resolver)
{
    struct sbx_strings tops = resolver->tops;
    sbx_strings_sort(tops);
    for (size_t i = 0; i < tops.count; i++)
        if (i == 0 || !sbx_equal(tops.items[i], tops.items[i - 1]))
            sbx_guard_settings(resolver, tops.items[i]);
}

/* Naming a protected path lifts its protection, so a link must not do the naming. */
static bool check_linked_roots(struct sbx_resolver *resolver)
{
    for (size_t i = 0; i < resolver->linked_roots.count; i++) {
        struct sbx_rule root = resolver->linked_roots.items[i];
        const struct sbx_rule *guard = sbx_rules_find(resolver->guarded, root.path);
        if (!guard)
            guard = sbx_rules_exact(resolver->watched, root.path);
        if (!guard)
            continue;
        sbx_fail(resolver->err,
                 "a root (%s) leads to the protected %s, through a link that a sandboxed command "
                 "could have made",
                 root.origin, guard->path);
        return sbx_advise(resolver->err, NULL, "If you mean %s, name it directly.", root.path);
    }
    return true;
}

static bool check_named(struct sbx_resolver *resolver)
{
    for (size_t i = 0; i < resolver->named.count; i++) {
        struct sbx_rule root = resolver->named.items[i];
        enum sbx_file_kind kind = sbx_file_kind(root.path);
        bool lifts = sbx_rules_exact(resolver->guarded, root.path) ||
                     sbx_rules_exact(resolver->watched, root.path);
        sbx_strings_add(resolver->arena, &resolver->policy->watch.lifted, root.path);
        if (kind == SBX_FILE_FOLDER || kind == SBX_FILE_REGULAR || kind == SBX_FILE_LINK || lifts)
            continue;
        if (kind != SBX_FILE_ABSENT)
            return sbx_fail(
                resolver->err,
                "the writable root %s (%s) is no folder or regular file that this user can open",
                root.path, root.origin);
        sbx_strings_add(resolver->arena, &resolver->policy->warnings,
                        sbx_format(resolver->arena,
                                   "skipping the writable root %s (%s): it does not exist",
                                   root.path, root.origin));
    }
    return true;
}

static void drop_root(struct sbx_rules *roots, const struct sbx_rule *root)
{
    roots->count--;
    for (size_t i = (size_t)(root - roots->items); i < roots->count; i++)
        roots->items[i] = roots->items[i + 1];
}

/* Standing in a protected folder is not the same as naming it with --write. */
static void check_default_root(struct sbx_resolver *resolver, const struct sbx_rule *root)
{
    struct sbx_policy *policy = resolver->policy;
    bool is_workspace = sbx_path_is_within(policy->workspace, root->path);
    bool is_gits = sbx_equal(root->path, resolver->repository.common);
    for (size_t i = 0; root->is_default && i < resolver->guarded.count; i++) {
        struct sbx_rule guard = resolver->guarded.items[i];
        if (!sbx_path_is_within(root->path, guard.path))
            continue;
        /* A submodule's git folder lies in the .git of its superproject. */
        bool binds =
            !guard.is_default || (!is_gits && (sbx_rules_find(policy->roots, guard.path) ||
                                               sbx_path_equal(sbx_path_name(guard.path), ".git") ||
                                               sbx_is_git_folder(guard.path)));
        if (!binds || sbx_rules_exact(resolver->named, guard.path))
            continue;
        sbx_strings_add(resolver->arena, &policy->warnings,
                        sbx_format(resolver->arena, "%s is read-only, since %s is protected (%s)%s",
                                   is_workspace ? "the workspace" : root->path, guard.path,
                                   guard.origin, is_workspace ? "; --write . lifts that" : ""));
        drop_root(&policy->roots, root);
        return;
    }
}

/* A config that is guarded for another reason too, such as --protect, takes no change at all. */
static void choose_vetted(struct sbx_resolver *resolver)
{
    struct sbx_watch *watch = &resolver->policy->watch;
    struct sbx_strings chosen = {0};
    for (size_t i = 0; i < watch->vetted.count; i++) {
        const struct sbx_rule *rule =
            sbx_rules_exact(resolver->policy->protected_paths, watch->vetted.items[i]);
        if (rule && rule->is_default)
            sbx_strings_add(resolver->arena, &chosen, rule->path);
    }
    watch->vetted = chosen;
}

/* An absent path is held by a placeholder for its first absent folder, or by the file or closed
 * folder that stands in its way. */
static const char *holder_of(struct sbx_arena *arena, const char *path, const char *root)
{
    for (;;) {
        const char *parent = sbx_path_parent(arena, path);
        bool is_blocked =
            sbx_file_kind(parent) != SBX_FILE_FOLDER || sbx_file_kind(path) == SBX_FILE_HIDDEN;
        if (sbx_path_equal(parent, root) || !sbx_path_is_within(parent, root) ||
            !(is_blocked || is_absent(parent)))
            return path;
        path = parent;
    }
}

static void choose_protected(struct sbx_resolver *resolver)
{
    struct sbx_policy *policy = resolver->policy;
    struct sbx_rules *chosen = &policy->protected_paths;
    const char *last_root = NULL;
    for (size_t i = 0; i < resolver->guarded.count; i++) {
        struct sbx_rule guard = resolver->guarded.items[i];
        const struct sbx_rule *root = sbx_rules_find(policy->roots, guard.path);
        if (!root)
            sbx_strings_add(resolver->arena, &policy->watch.outside, guard.path);
        if (!root || sbx_rules_exact(resolver->named, guard.path))
            continue;
        if (root->path == last_root &&
            sbx_path_is_within(guard.path, chosen->items[chosen->count - 1].path))
            continue;
        if (sbx_policy_is_on(resolver->policy, SBX_OPTION_NEW_PROJECT) && is_absent(guard.path))
            continue;
        guard.path = holder_of(resolver->arena, guard.path, root->path);
        if (sbx_strings_contain(resolver->needs_file, guard.path) && is_absent(guard.path))
            sbx_strings_add(resolver->arena, &policy->watch.file_placeholders, guard.path);
        SBX_APPEND(resolver->arena, chosen, guard);
        last_root = root->path;
    }
    sbx_rules_settle(chosen);
}

/* A file that is a root cannot be replaced, which is how git and editors save. */
static void drop_needless_file_roots(struct sbx_resolver *resolver)
{
    struct sbx_policy *policy = resolver->policy;
    for (size_t i = policy->roots.count; i-- > 0;) {
        const char *path = policy->roots.items[i].path;
        if (sbx_file_kind(path) == SBX_FILE_REGULAR &&
            sbx_is_open_in_root(policy, sbx_path_parent(resolver->arena, path)))
            drop_root(&policy->roots, &policy->roots.items[i]);
    }
}

static void choose_watched(struct sbx_resolver *resolver)
{
    sbx_rules_settle(&resolver->watched);
    for (size_t i = 0; i < resolver->watched.count; i++) {
        const char *path = resolver->watched.items[i].path;
        if (sbx_rules_find(resolver->policy->roots, path) &&
            !sbx_rules_exact(resolver->named, path))
            sbx_strings_add(resolver->arena, &resolver->policy->watch.absent, path);
    }
}

bool sbx_resolve_protection(struct sbx_resolver *resolver)
{
    struct sbx_policy *policy = resolver->policy;
    for (size_t i = 0; i < resolver->policy->given[SBX_OPTION_PROTECT].count; i++)
        sbx_guard(resolver, resolver->policy->given[SBX_OPTION_PROTECT].items[i]);
    for (size_t i = 0; i < policy->roots.count; i++)
        if (is_project(resolver, policy->roots.items[i].path))
            guard_project(resolver, policy->roots.items[i].path);
    if (policy->read_only || (!sbx_rules_exact(policy->roots, policy->workspace) &&
                              is_project(resolver, policy->workspace)))
        guard_project(resolver, policy->workspace);
    guard_tops(resolver);
    if (!guard_own_files(resolver))
        return false;
    sbx_rules_settle(&resolver->guarded);
    if (!check_linked_roots(resolver) || !check_named(resolver))
        return false;
    for (size_t i = policy->roots.count; i-- > 0;)
        check_default_root(resolver, &policy->roots.items[i]);
    choose_protected(resolver);
    choose_vetted(resolver);
    drop_needless_file_roots(resolver);
    choose_watched(resolver);
    return true;
}
