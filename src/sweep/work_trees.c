/* Judges new repositories from outside their git folders: the .git entry, and what settings that
 * the command did not write make git run from the work tree. */
#include "sweep/sweeper.h"

#include "base/file.h"
#include "base/path.h"
#include "policy/git_config.h"
#include "policy/guarded.h"
#include "policy/resolver.h"
#include "sweep/copies.h"

static bool has_work_tree(struct sbx_arena *arena, const char *git_folder, const char *top)
{
    struct sbx_buffer text;
    struct sbx_error ignored;
    sbx_git_file_read(arena, sbx_path_join(arena, git_folder, "config"), &text, &ignored);
    struct sbx_git_config config = sbx_git_config_parse(arena, text.data, text.size);
    const char *named = NULL;
    for (size_t i = 0; i < config.count; i++)
        if (sbx_equal(config.items[i].key, "core.worktree") && config.items[i].value)
            named = sbx_git_direct_path(arena, git_folder, config.items[i].value);
    return named && sbx_path_equal(named, top);
}

/* The git folder that a gitfile may name: one that has just been judged, or one that names this
 * place in turn, as the host's `git worktree` and `git submodule` make. Otherwise NULL. */
static const char *accepted_target(struct sbx_sweeper *sweeper, const char *gitfile)
{
    struct sbx_arena *arena = sweeper->arena;
    const char *target = sbx_disk_is_single_file(gitfile)
                             ? sbx_git_direct_pointer(arena, gitfile, "gitdir: ")
                             : NULL;
    if (!target || !sbx_is_git_folder(target))
        return NULL;
    const char *caches = sweeper->scope->caches;
    bool points_back =
        !(caches && sbx_path_is_within(target, caches)) &&
        (sbx_git_points_to(arena, sbx_path_join(arena, target, "gitdir"), "", gitfile) ||
         has_work_tree(arena, target, sbx_path_parent(arena, gitfile)));
    return points_back || sbx_scope_is_writable(sweeper->scope, target) ? target : NULL;
}

/* The git folder of a .git entry, or NULL if it has none, or is quarantined. */
static const char *judge_entry(struct sbx_sweeper *sweeper, const char *entry)
{
    if (sbx_file_kind(entry) == SBX_FILE_FOLDER)
        return sbx_is_git_folder(entry) ? entry : NULL;
    const char *target = accepted_target(sweeper, entry);
    /* Build tools leave an empty one, to stop a search for the repository above. */
    if (!target && sbx_sweep_may_take(sweeper, entry) && !sbx_is_plain(entry))
        sbx_quarantine(sweeper, entry, "it sends git to another folder's config and hooks", NULL);
    return target;
}

/* Below a top that no launch has guarded, an earlier run can have made it, in a shape that this
 * launch protected. */
static bool is_sheltered(const struct sbx_sweeper *sweeper, const char *path, const char *top)
{
    return sbx_path_is_within(path, top) && !sbx_rules_exact(sweeper->scope->roots, top) &&
           sbx_sweep_distrusts(sweeper, path) && !sbx_scope_is_writable(sweeper->scope, path) &&
           !sbx_is_plain(path);
}

/* `entry` is the .git entry or the bare repository. It goes in place of a file that may be the
 * user's. */
static void judge_place(struct sbx_sweeper *sweeper, const char *path, const char *top,
                        const char *entry, const char *original_top)
{
    const char *culprit = sbx_sweep_culprit(sweeper, path);
    const char *original =
        sbx_guarded_original(sweeper->arena, sweeper->scope, original_top, top, path);
    if (original && !sbx_links_on_the_way(sweeper->arena, path).count &&
        sbx_is_copy(path, original))
        return;
    if (culprit && sbx_sweep_origin(sweeper, culprit) != SBX_ORIGIN_BEFORE) {
        sbx_quarantine(sweeper, culprit, "the host's git would run it in this new repository",
                       NULL);
    } else if (culprit || is_sheltered(sweeper, path, top)) {
        const char *reason =
            sbx_format(sweeper->arena, "it would make the host's git run %s", path);
        if (sbx_file_kind(entry) == SBX_FILE_FOLDER)
            sbx_sweep_unmake(sweeper, entry, reason);
        else if (sbx_sweep_may_take(sweeper, entry))
            sbx_quarantine(sweeper, entry, reason, NULL);
    }
}

static bool has_hooks(struct sbx_arena *arena, const char *folder)
{
    struct sbx_error ignored;
    return sbx_path_resolve(arena, folder, &folder, &ignored) &&
           sbx_file_kind(folder) == SBX_FILE_FOLDER && !sbx_is_plain(folder);
}

static void judge_reach(struct sbx_sweeper *sweeper, const struct sbx_git_user *user,
                        struct sbx_repository repository, const char *entry)
{
    struct sbx_arena *arena = sweeper->arena;
    struct sbx_git_places places;
    struct sbx_error err;
    const char *common =
        sbx_git_pointer_read(arena, sbx_path_join(arena, repository.own, "commondir"), "");
    repository.common = common ? common : repository.own;
    if (!sbx_git_reach(arena, user, &repository, &places, &err))
        sbx_sweep_fail(sweeper, err.message);
    bool runs_hooks = has_hooks(arena, sbx_path_join(arena, repository.common, "hooks"));
    const char *top = repository.top;
    const char *original_top = sbx_original_top(arena, sweeper->scope, repository);
    for (size_t i = 0; i < places.count; i++) {
        struct sbx_git_place place = places.items[i];
        bool is_file = sbx_file_kind(place.path) != SBX_FILE_FOLDER;
        if (place.use == SBX_GIT_HOOKS || place.use == SBX_GIT_SCRIPT ||
            (place.use == SBX_GIT_PROGRAM && is_file) ||
            (place.use == SBX_GIT_ARGUMENT && is_file &&
             sbx_guarded_original(arena, sweeper->scope, original_top, top, place.path)))
            judge_place(sweeper, place.path, top, entry, original_top);
        if (place.use != SBX_GIT_HOOKS || !has_hooks(arena, place.path))
            continue;
        runs_hooks = true;
        /* husky's hooks pass on to those one folder up. */
        if (place.follows_top && sbx_equal(sbx_path_name(place.path), "_"))
            judge_place(sweeper, sbx_path_parent(arena, place.path), top, entry, original_top);
    }
    /* Those hooks are the user's, but a hook manager takes its orders from the work tree. */
    struct sbx_strings names = sbx_hook_manager_names(arena);
    for (size_t i = 0; runs_hooks && i < names.count; i++)
        judge_place(sweeper, sbx_path_join(arena, top, names.items[i]), top, entry, original_top);
}

static bool is_new(const struct sbx_sweeper *sweeper, const char *path)
{
    const struct sbx_run_scope *scope = sweeper->scope;
    return sbx_scope_is_writable(scope, path) &&
           !sbx_strings_contain(scope->watch.open_git_folders, path) &&
           (sbx_rules_find(scope->roots, path) ||
            sbx_sweep_origin(sweeper, path) == SBX_ORIGIN_DURING);
}

void sbx_sweep_repositories(struct sbx_sweeper *sweeper, struct sbx_git_search found)
{
    struct sbx_arena *arena = sweeper->arena;
    struct sbx_git_user user = {0};
    struct sbx_error err;
    for (size_t i = 0; i < found.dot_gits.count + found.git_folders.count; i++) {
        bool is_bare = i >= found.dot_gits.count;
        const char *path =
            is_bare ? found.git_folders.items[i - found.dot_gits.count] : found.dot_gits.items[i];
        if (!is_new(sweeper, path) || (is_bare && !sbx_is_git_folder(path)))
            continue;
        struct sbx_repository repository = {is_bare ? path : sbx_path_parent(arena, path),
                                            is_bare ? path : judge_entry(sweeper, path)};
        if (!repository.own)
            continue;
        if (!user.keys.count && !sbx_git_user_read(arena, &user, &err))
            sbx_sweep_fail(sweeper, err.message);
        judge_reach(sweeper, &user, repository, path);
    }
}

void sbx_sweep_dangling(struct sbx_sweeper *sweeper, struct sbx_strings dot_gits)
{
    for (size_t i = 0; i < dot_gits.count; i++) {
        const char *target = sbx_git_pointer_read(sweeper->arena, dot_gits.items[i], "gitdir: ");
        if (target && !sbx_is_git_folder(target) && is_new(sweeper, dot_gits.items[i]))
            judge_entry(sweeper, dot_gits.items[i]);
    }
}
