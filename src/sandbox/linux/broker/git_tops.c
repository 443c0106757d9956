#include "sandbox/linux/broker/git_tops.h"

#include "base/file.h"
#include "base/linux/exact_open.h"
#include "base/path.h"
#include "policy/guarded.h"
#include "policy/lfs_hook.h"
#include "policy/resolver.h"
#include "policy/rules.h"
#include "sandbox/linux/broker/names.h"
#include "sandbox/linux/broker/ties.h"
#include "sweep/copies.h"
#include "sweep/sweeper.h"

#include <string.h>

struct top {
    struct sbx_job *job;
    const char *path;
    const char *owner;
    const char *base;
    bool is_found;
    const char *original; /* see sweep/copies.h */
};

const char *sbx_git_common_folder(struct sbx_arena *arena, const char *git_folder)
{
    const char *parent = sbx_path_parent(arena, git_folder);
    return sbx_equal(sbx_path_name(parent), "worktrees") &&
                   !sbx_equal(sbx_path_name(git_folder), ".git")
               ? sbx_path_parent(arena, parent)
               : git_folder;
}

static enum sbx_zone zone_of(struct sbx_job *job, const char *path)
{
    return sbx_names_find(job->arena, job->broker->names, path).zone;
}

/* Under an older tie, the command has neither a descriptor nor a second name for it. */
static bool is_tied_lfs_hook(struct sbx_job *job, const char *path)
{
    return sbx_ties_judge(job, path, S_IFREG, false).outcome != SBX_GRANT &&
           sbx_is_lfs_hook_file(job->arena, path);
}

static bool is_vacant(struct sbx_job *job, const char *path, enum sbx_tie_kind kind)
{
    struct sbx_entries entries;
    struct sbx_error ignored;
    enum sbx_file_kind found = sbx_file_kind(path);
    if (found != SBX_FILE_FOLDER || kind == SBX_TIE_PROGRAM)
        return found == SBX_FILE_ABSENT || found == SBX_FILE_FOLDER;
    bool is_so = sbx_folder_list(job->arena, path, &entries, &ignored);
    for (size_t i = 0; is_so && i < entries.count; i++)
        is_so = kind == SBX_TIE_HOOKS && entries.items[i].kind == SBX_FILE_REGULAR &&
                is_tied_lfs_hook(job, sbx_path_join(job->arena, path, entries.items[i].name));
    return is_so;
}

/* Below a top that no launch has guarded, an earlier run can have made what is now read-only. */
static bool could_be_the_commands(const struct top *top, const char *path)
{
    const struct sbx_policy *policy = top->job->broker->launch->plan.policy;
    return !sbx_strings_contain(policy->watch.lifted, path) &&
           (zone_of(top->job, path) == SBX_ZONE_ROOT ||
            (sbx_path_is_within(path, top->path) && !sbx_rules_exact(policy->roots, top->path)));
}

static const char *original_of(const struct top *top, const char *place)
{
    return sbx_guarded_original(top->job->arena, &top->job->broker->scope, top->original, top->path,
                                place);
}

/* One that does not count from the top was guarded at launch. */
static const char *tie(const struct top *top, const char *place, enum sbx_tie_kind kind)
{
    struct sbx_arena *arena = top->job->arena;
    struct sbx_error ignored;
    const char *path;
    if (!sbx_path_is_within(place, top->path))
        return NULL;
    if (!sbx_path_resolve(arena, place, &path, &ignored) ||
        (!top->is_found &&
         ((could_be_the_commands(top, place) && !sbx_has_no_link(place)) ||
          (could_be_the_commands(top, path) && !is_vacant(top->job, path, kind)))))
        return sbx_format(arena, "the host's git would run %s in this repository", place);
    const char *way = place + strlen(top->path);
    const char *base = sbx_tie_base(arena, top->path, way + (*way == '/'));
    if (!top->base || strlen(top->base) < strlen(base))
        base = top->base;
    if (base && !sbx_path_is_within(path, base))
        base = NULL;
    struct sbx_tie made = {kind, top->owner, path, base, original_of(top, place)};
    if (!top->is_found)
        return sbx_ties_add(top->job, made) ? NULL : SBX_UNTOLD;
    sbx_ties_keep(top->job, made);
    sbx_git_tie_links(top->job, made, place);
    return NULL;
}

void sbx_git_tie_links(struct sbx_job *job, struct sbx_tie tie, const char *place)
{
    if (sbx_has_no_link(place))
        return;
    struct sbx_strings links = sbx_links_on_the_way(job->arena, place);
    for (size_t i = 0; i < links.count; i++) {
        bool moves_along = tie.base && sbx_path_is_within(links.items[i], tie.base);
        sbx_ties_keep(job, (struct sbx_tie){SBX_TIE_GUARDED, tie.owner, links.items[i],
                                            moves_along ? tie.base : NULL,
                                            .has_unseen_owner = tie.has_unseen_owner});
    }
}

/* What a temp folder hides from the broker may hold anything. */
static bool has_hooks(struct sbx_job *job, const char *folder)
{
    struct sbx_error ignored;
    if (!sbx_path_resolve(job->arena, folder, &folder, &ignored))
        return true;
    const struct sbx_mount *mount = sbx_names_find(job->arena, job->broker->names, folder).mount;
    enum sbx_file_kind kind = sbx_file_kind(folder);
    return (mount && mount->kind == SBX_MOUNT_PRIVATE) || kind == SBX_FILE_HIDDEN ||
           (kind == SBX_FILE_FOLDER && !sbx_is_plain(folder));
}

const char *sbx_git_tie_top(struct sbx_job *job, struct sbx_git_top given)
{
    struct sbx_arena *arena = job->arena;
    struct top top = {job, given.path, given.owner, given.base, given.is_found};
    const struct sbx_repository repository = {top.path, given.git_folder,
                                              sbx_git_common_folder(arena, given.git_folder)};
    struct sbx_git_places places;
    struct sbx_error err;
    if (!sbx_git_reach(arena, job->broker->git_user, &repository, &places, &err))
        return sbx_copy(arena, err.message);
    if (places.closed)
        return sbx_format(arena, "%s cannot be read", places.closed);
    top.original = sbx_original_top(arena, &job->broker->scope, repository);
    const char *hooks = sbx_path_join(arena, repository.common, "hooks");
    bool runs_hooks = has_hooks(job, hooks);
    const char *objection = NULL;
    for (size_t i = 0; !objection && i < places.count; i++) {
        struct sbx_git_place place = places.items[i];
        /* The owner's own hooks have their rules, which let `git init` put its samples there. */
        if (place.use == SBX_GIT_HOOKS && sbx_equal(place.path, hooks) &&
            sbx_equal(top.owner, repository.common))
            continue;
        const char *original = original_of(&top, place.path);
        if (place.use == SBX_GIT_HOOKS && !original)
            objection = tie(&top, place.path, SBX_TIE_HOOKS);
        else if (place.use == SBX_GIT_HOOKS || place.use == SBX_GIT_SCRIPT)
            objection = tie(&top, place.path, SBX_TIE_GUARDED);
        else if (place.use == SBX_GIT_PROGRAM || (place.use == SBX_GIT_ARGUMENT && original &&
                                                  sbx_file_kind(original) == SBX_FILE_REGULAR))
            objection = tie(&top, place.path, SBX_TIE_PROGRAM);
        if (objection || place.use != SBX_GIT_HOOKS)
            continue;
        runs_hooks = runs_hooks || has_hooks(job, original ? original : place.path);
        /* husky's hooks pass on to those one folder up. */
        if (original ? sbx_equal(sbx_path_name(original), "_")
                     : top.is_found && sbx_equal(sbx_path_name(place.path), "_") &&
                           has_hooks(job, place.path))
            objection = tie(&top, sbx_path_parent(arena, place.path), SBX_TIE_GUARDED);
    }
    /* Those hooks are the user's, but a hook manager takes its orders from the work tree. */
    struct sbx_strings names = runs_hooks ? sbx_hook_manager_names(arena) : (struct sbx_strings){0};
    for (size_t i = 0; !objection && i < names.count; i++)
        objection = tie(&top, sbx_path_join(arena, top.path, names.items[i]), SBX_TIE_GUARDED);
    return objection;
}
