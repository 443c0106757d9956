#include "sandbox/linux/broker/git_found.h"

#include "base/file.h"
#include "base/linux/exact_open.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/guarded.h"
#include "policy/resolver.h"
#include "policy/rules.h"
#include "sandbox/linux/broker/folding.h"
#include "sandbox/linux/broker/git_tops.h"
#include "sandbox/linux/broker/needs.h"
#include "sweep/sweeper.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>

#define REMEMBERED 64
#define MOST_LEVELS 64 /* below a root: the cost of a look grows with their square */

struct look {
    uint64_t inode;
    uint64_t path;
    uint64_t time;
};

struct sbx_looks {
    pthread_mutex_t lock;
    struct look last[REMEMBERED];
};

struct sbx_looks *sbx_looks_make(struct sbx_arena *arena)
{
    struct sbx_looks *looks = sbx_alloc(arena, 1, sizeof *looks);
    pthread_mutex_init(&looks->lock, NULL);
    return looks;
}

static struct look look_now(const char *path, uint64_t inode)
{
    return (struct look){inode, sbx_path_hash(path), sbx_monotonic_ms()};
}

static bool is_recent(struct sbx_looks *looks, struct look look)
{
    pthread_mutex_lock(&looks->lock);
    struct look last = looks->last[look.path % REMEMBERED];
    pthread_mutex_unlock(&looks->lock);
    return last.inode == look.inode && last.path == look.path &&
           look.time - last.time < SBX_LOOK_LASTS_MS;
}

static void remember(struct sbx_looks *looks, struct look look)
{
    pthread_mutex_lock(&looks->lock);
    looks->last[look.path % REMEMBERED] = look;
    pthread_mutex_unlock(&looks->lock);
}

/* With `only_if_linked`, the place itself has rules of its own. Returns where it leads, or NULL. */
static const char *tie_place(struct sbx_job *job, struct sbx_git_top top, const char *place,
                             enum sbx_tie_kind kind, bool only_if_linked)
{
    struct sbx_error ignored;
    struct sbx_tie tie = {kind, top.owner, .has_unseen_owner = top.has_unseen_owner};
    if (!sbx_path_resolve(job->arena, place, &tie.path, &ignored))
        return NULL;
    if (only_if_linked && sbx_has_no_link(place))
        return tie.path;
    tie.base = sbx_path_is_within(tie.path, top.path) ? top.path : NULL;
    sbx_ties_keep(job, tie);
    sbx_git_tie_links(job, tie, place);
    return tie.path;
}

static void tie_hooks(struct sbx_job *job, struct sbx_git_top top, const char *place, bool is_usual)
{
    struct sbx_entries hooks;
    struct sbx_error ignored;
    const char *folder = tie_place(job, top, place, SBX_TIE_GUARDED, is_usual);
    if (!folder || !sbx_folder_list(job->arena, folder, &hooks, &ignored))
        return;
    for (size_t i = 0; i < hooks.count; i++)
        if (hooks.items[i].kind == SBX_FILE_LINK)
            tie_place(job, top, sbx_path_join(job->arena, folder, hooks.items[i].name),
                      SBX_TIE_GUARDED, false);
    /* husky's hooks pass on to those one folder up. */
    if (sbx_equal(sbx_path_name(folder), "_"))
        tie_place(job, top, sbx_path_parent(job->arena, folder), SBX_TIE_GUARDED, false);
}

void sbx_git_tie_named(struct sbx_job *job, struct sbx_git_top top, struct sbx_git_place place)
{
    if (place.use == SBX_GIT_HOOKS)
        tie_hooks(job, top, place.path, false);
    else if (place.use < SBX_GIT_PROGRAM || place.use == SBX_GIT_SCRIPT)
        tie_place(job, top, place.path, SBX_TIE_GUARDED, place.use == SBX_GIT_CONFIG);
    else if (place.use == SBX_GIT_PROGRAM ||
             (top.path != top.git_folder && sbx_file_kind(place.path) == SBX_FILE_REGULAR))
        tie_place(job, top, place.path, SBX_TIE_PROGRAM, false);
}

static bool is_known(const struct sbx_job *job, const char *top, const char *common)
{
    struct sbx_known_repositories known = job->broker->scope.watch.repositories;
    for (size_t i = 0; i < known.count; i++)
        if (sbx_equal(known.items[i].where.top, top) ||
            sbx_equal(known.items[i].where.common, common))
            return true;
    return false;
}

/* What only the host can have put in a git folder, and no launch has guarded. A config that was
 * there at launch has only a new top, which sbx_git_tie_top sees to. */
static bool read_settings(struct sbx_job *job, struct sbx_git_top top,
                          struct sbx_git_places *places)
{
    const struct sbx_git_user nobody = {.keys = job->broker->launch->plan.policy->git_user.keys};
    const struct sbx_repository where = {top.path, top.git_folder,
                                         sbx_git_common_folder(job->arena, top.git_folder)};
    struct sbx_error ignored;
    *places = (struct sbx_git_places){0};
    return is_known(job, NULL, where.common) ||
           sbx_git_reach(job->arena, &nobody, &where, places, &ignored);
}

bool sbx_git_may_run_any_word(struct sbx_job *job, struct sbx_git_top top)
{
    struct sbx_git_places places;
    bool may = !read_settings(job, top, &places);
    for (size_t i = 0; i < places.count; i++)
        may |= places.items[i].use == SBX_GIT_ARGUMENT && places.items[i].follows_top;
    return may;
}

static bool tie_settings(struct sbx_job *job, struct sbx_git_top top)
{
    struct sbx_git_places places;
    if (!read_settings(job, top, &places))
        return false;
    const char *common = sbx_git_common_folder(job->arena, top.git_folder);
    if (places.count)
        tie_hooks(job, top, sbx_path_join(job->arena, common, "hooks"), true);
    for (size_t i = 0; i < places.count; i++)
        sbx_git_tie_named(job, top, places.items[i]);
    return true;
}

static const char *tie_top(struct sbx_job *job, const char *top, const char *git_folder,
                           const char *owner)
{
    const struct sbx_git_top found = {top, git_folder, owner, top, true};
    const char *objection = sbx_git_tie_top(job, found);
    return objection || tie_settings(job, found) ? objection : "its config cannot be read";
}

/* Returns an objection if some of its ties may be missing. */
static const char *tie_work_tree(struct sbx_job *job, const char *top, const char *entry)
{
    struct sbx_arena *arena = job->arena;
    struct sbx_error ignored;
    const char *own, *way = sbx_git_pointer_text(arena, entry, "gitdir: ");
    if (!sbx_path_resolve(arena, way ? sbx_path_join(arena, top, way) : entry, &own, &ignored))
        return "its git folder cannot be found";
    if (way) {
        const char *base = sbx_tie_base(arena, top, way);
        struct sbx_tie tie = {SBX_TIE_FOLDER, entry, own,
                              base && sbx_path_is_within(own, base) ? base : NULL};
        sbx_ties_keep(job, tie);
        sbx_git_tie_links(job, tie, sbx_path_join(arena, top, way));
        if (sbx_equal(sbx_git_claimed_top(arena, own), top))
            sbx_ties_keep(
                job, (struct sbx_tie){SBX_TIE_FOLDER, sbx_path_join(arena, own, "config"), top});
    } else if (sbx_file_kind(own) == SBX_FILE_REGULAR) {
        return sbx_status_at(AT_FDCWD, own).stx_size ? "its gitfile cannot be read" : NULL;
    }
    return tie_top(job, top, own, entry);
}

bool sbx_git_tie_loose(struct sbx_broker *broker, struct sbx_error *err)
{
    const struct sbx_watch *watch = &broker->scope.watch;
    bool are_tied = true;
    for (size_t i = 0; are_tied && i < watch->repositories.count; i++) {
        struct sbx_arena arena = {0};
        struct sbx_job job = {broker, &arena, .descriptor = -1};
        struct sbx_repository where = watch->repositories.items[i].where;
        const char *entry = sbx_path_join(&arena, where.top, ".git");
        bool is_loose = sbx_strings_contain(watch->loose, entry) ||
                        sbx_strings_contain(watch->loose_git_folders, entry);
        const char *objection = is_loose ? tie_work_tree(&job, where.top, entry) : NULL;
        if (objection)
            are_tied = sbx_fail(err, "cannot guard the repository at %s: %s", where.top, objection);
        sbx_arena_free(&arena);
    }
    return are_tied;
}

bool sbx_git_look_at(struct sbx_job *job, const char *folder)
{
    if (is_known(job, folder, NULL))
        return true;
    const char *entry = sbx_path_join(job->arena, folder, ".git");
    enum sbx_file_kind kind = sbx_file_kind(entry);
    if (kind == SBX_FILE_HIDDEN)
        return sbx_broker_need(job, SBX_SWEEP_ALL);
    bool is_git_folder = sbx_equal(sbx_path_name(folder), ".git") || sbx_is_git_folder(folder);
    if (kind == SBX_FILE_ABSENT && !is_git_folder)
        return true;
    struct look look =
        look_now(entry, sbx_status_at(AT_FDCWD, kind == SBX_FILE_ABSENT ? folder : entry).stx_ino);
    if (is_recent(job->broker->looks, look))
        return true;
    bool is_tied = kind == SBX_FILE_ABSENT || !tie_work_tree(job, folder, entry);
    /* The serving side of a push runs there. */
    if (is_git_folder && tie_top(job, folder, folder, folder))
        is_tied = false;
    if (!is_tied)
        return sbx_broker_need(job, SBX_SWEEP_ALL);
    remember(job->broker->looks, look);
    return true;
}

/* The launch has not searched there, and a gitfile's way can be changed from outside its top. */
bool sbx_git_tie_shared_temp(struct sbx_broker *broker, struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    struct sbx_job job = {broker, &arena, .descriptor = -1};
    struct sbx_run_scope scope = {.shared_temp = broker->scope.shared_temp};
    struct sbx_sweep_report report = {0};
    struct sbx_sweeper sweeper = {&arena, &scope, SBX_RUN_GOES_ON, &arena, &report};
    struct sbx_strings closed = {0}, entries = sbx_sweep_search(&sweeper, &closed).dot_gits;
    bool are_tied = !report.failures.count || sbx_fail(err, "%s", report.failures.items[0]);
    for (size_t i = 0; are_tied && i < entries.count; i++)
        if (sbx_file_kind(entries.items[i]) == SBX_FILE_REGULAR &&
            !sbx_git_look_at(&job, sbx_path_parent(&arena, entries.items[i])))
            are_tied = sbx_fail(err, "cannot guard %s: %s", entries.items[i], SBX_UNTOLD);
    sbx_arena_free(&arena);
    return are_tied;
}

static bool is_watched(const struct sbx_run_scope *scope, const char *folder)
{
    return sbx_rules_find(scope->roots, folder) ||
           (scope->shared_temp && sbx_path_is_within(folder, scope->shared_temp));
}

/* The deepest folder on the way to this one that is still looked at. */
static const char *within_sight(struct sbx_job *job, const char *folder)
{
    size_t levels = 0, seen = 0;
    for (size_t end = 0; folder[end]; seen = end) {
        end = (size_t)(strchrnul(folder + end + 1, '/') - folder);
        if (levels == MOST_LEVELS || end >= PATH_MAX)
            return sbx_copy_part(job->arena, folder, seen);
        levels += levels || is_watched(&job->broker->scope, sbx_copy_part(job->arena, folder, end));
    }
    return folder;
}

bool sbx_git_look_above(struct sbx_job *job, const struct sbx_spot *spot)
{
    const char *parent = sbx_path_parent(job->arena, spot->path);
    const char *folder = within_sight(job, parent);
    if (folder != parent && !sbx_broker_need(job, SBX_SWEEP_ALL))
        return false;
    /* With a slash, to keep it apart from the look at a top. */
    struct look look =
        look_now(sbx_format(job->arena, "%s/", folder),
                 folder == parent ? spot->folder_inode : sbx_status_at(AT_FDCWD, folder).stx_ino);
    if (is_recent(job->broker->looks, look))
        return true;
    for (; !sbx_path_is_root(folder) && is_watched(&job->broker->scope, folder);
         folder = sbx_path_parent(job->arena, folder))
        if (!sbx_git_look_at(job, folder))
            return false;
    remember(job->broker->looks, look);
    return true;
}
