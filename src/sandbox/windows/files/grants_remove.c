/* Undoing the file side: after a crash, and for good. */
#include "sandbox/windows/files/grants.h"

#include "base/file.h"
#include "base/path.h"
#include "sandbox/windows/files/former_state.h"
#include "sandbox/windows/files/run_notes.h"
#include "sandbox/windows/files/walk.h"
#include "windows_grants/grant_plan.h"

#include <stdlib.h>
#include <string.h>

/* Adds to `tidied` the name of each dead run that is gone now, and to `left` why another is not. */
static bool tidy_dead_runs(struct sbx_arena *arena, const struct sbx_applier *applier,
                           const struct sbx_noted_runs *runs, struct sbx_strings *tidied,
                           struct sbx_strings *left)
{
    bool has_live = false;
    for (size_t i = 0; i < runs->count; i++) {
        const struct sbx_noted_run *run = &runs->items[i];
        struct sbx_error err;
        if (run->is_live)
            has_live = true;
        else if (sbx_notes_tidy(applier, runs, run, (struct sbx_strings){0}, &err))
            sbx_strings_add(arena, tidied,
                            sbx_format(arena, "Removed what the run %s left behind.", run->name));
        else
            sbx_strings_add(arena, left, sbx_copy(arena, err.message));
    }
    return has_live;
}

static bool repair_ledger(struct sbx_arena *arena, const struct sbx_store *store,
                          struct sbx_strings *done, struct sbx_error *err)
{
    struct sbx_stored_ledger stored;
    if (!sbx_store_read(arena, store->folder, true, &stored, err))
        return false;
    if (!stored.damage)
        return true;
    if (stored.is_lost) {
        const char *aside = sbx_format(arena, "%s.damaged", stored.path);
        if (!MoveFileExW(sbx_wide_path(arena, stored.path), sbx_wide_path(arena, aside),
                         MOVEFILE_REPLACE_EXISTING) &&
            GetLastError() != ERROR_FILE_NOT_FOUND)
            return sbx_fail_native(err, GetLastError(), "cannot set %s aside", stored.path);
    }
    if (!sbx_store_save(store, &stored.grants, err))
        return false;
    sbx_strings_add(arena, done,
                    stored.is_lost ? "Set the damaged ledger aside, and started a new one."
                                   : "Restored the ledger and its copy from the good one.");
    return true;
}

static bool repair(struct sbx_arena *arena, const char *state, const struct sbx_sid *user,
                   struct sbx_strings *done, struct sbx_error *err)
{
    if (sbx_file_kind(state) == SBX_FILE_ABSENT)
        return true;
    struct sbx_arena locks = {0};
    struct sbx_applier applier = {.user = *user};
    struct sbx_noted_runs runs;
    struct sbx_strings left = {0};
    bool ok = sbx_store_open(&locks, state, &applier.store, err) &&
              sbx_store_lock(&applier.store, SBX_LOCK_LEDGER, err) &&
              repair_ledger(arena, &applier.store, done, err) &&
              sbx_notes_list(arena, state, &runs, err);
    if (ok)
        tidy_dead_runs(arena, &applier, &runs, done, &left);
    sbx_arena_free(&locks);
    return ok && (left.count == 0 || sbx_fail(err, "%s", left.items[0]));
}

bool sbx_grants_repair(struct sbx_arena *arena, const char *state, const struct sbx_sid *user,
                       struct sbx_strings *done, struct sbx_error *err)
{
    struct sbx_strings formers = sbx_former_folders(arena, state, true);
    for (size_t i = 0; i < formers.count; i++)
        if (!repair(arena, sbx_former_state(arena, formers.items[i]), user, done, err))
            return false;
    return repair(arena, state, user, done, err);
}

struct removal {
    struct sbx_arena *arena;
    struct sbx_applier applier;
    struct sbx_strip strip;
    struct sbx_strings *left;
    struct sbx_strings formers;
};

static enum sbx_edit strip_entries(void *context, struct sbx_walk_step *step, struct sbx_error *err)
{
    (void)err;
    return sbx_entries_strip(step->arena, context, &step->site, &step->descriptor) ? SBX_EDIT_MADE
                                                                                   : SBX_EDIT_NONE;
}

static void note_left(struct removal *removal, const char *line)
{
    if (!sbx_strings_contain(*removal->left, line))
        sbx_strings_add(removal->arena, removal->left, sbx_copy(removal->arena, line));
}

/* Every walk takes out all of sbx's entries at once: the user's own entry is what allows it. */
static bool strip_tree(struct removal *removal, struct sbx_arena *arena,
                       const struct sbx_grant *grant, struct sbx_error *err)
{
    struct sbx_object top;
    struct sbx_descriptor parent;
    struct sbx_walk walk = {.edit = strip_entries,
                            .context = &removal->strip,
                            .store = &removal->applier.store,
                            .deep = sbx_grant_is_deep(grant),
                            .events = removal->applier.events};
    if (sbx_path_read_security(arena, sbx_path_parent(arena, grant->path), NULL, &parent, err))
        walk.top_parent = &parent.dacl;
    else if (err->code != ERROR_ACCESS_DENIED)
        return false;
    if (!sbx_grant_open(arena, grant, &top, err) || !sbx_walk_run(arena, &walk, &top, err))
        return false;
    for (size_t i = 0; sbx_grant_opens_writing(grant) && i < walk.unread.count; i++)
        note_left(removal, sbx_format(arena, "%s is closed to you, so it could not be checked",
                                      walk.unread.items[i]));
    return walk.unchanged.count == 0 ||
           sbx_fail(
               err,
               "%zu path(s) keep sbx's entries, since you may not change their ACLs; one is %s",
               walk.unchanged.count, walk.unchanged.items[0]);
}

static int by_length(const void *a, const void *b)
{
    return (int)strlen(((const struct sbx_grant *)a)->path) -
           (int)strlen(((const struct sbx_grant *)b)->path);
}

/* Returns the entries that are not out yet. */
static struct sbx_grant_plan strip_all(struct removal *removal, const struct sbx_grant_plan *ledger)
{
    struct sbx_arena *arena = removal->arena;
    struct sbx_grant_plan found = {0};
    struct sbx_grant_plan rest = {0};
    for (size_t i = 0; i < ledger->count; i++) {
        struct sbx_grant grant = ledger->items[i];
        if (grant.group.revision && !sbx_sids_contain(removal->strip.groups, &grant.group))
            SBX_APPEND(arena, &removal->strip.groups, grant.group);
        if (grant.kept)
            SBX_APPEND(arena, &removal->strip.keeping, grant);
        enum sbx_whereabouts where = sbx_object_locate(arena, &grant.id, &grant.path);
        if (where == SBX_OBJECT_FOUND)
            SBX_APPEND(arena, &found, grant);
        if (where != SBX_OBJECT_OUT_OF_REACH)
            continue;
        note_left(removal,
                  sbx_format(arena, "%s is out of reach: is its drive attached?", grant.path));
        SBX_APPEND(arena, &rest, grant);
    }
    /* Outer folders first, so that an inner one sees what its parent really passes on. */
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, by_length);
    for (size_t i = 0; i < found.count; i++) {
        struct sbx_arena scratch = {0};
        struct sbx_error err;
        if (!strip_tree(removal, &scratch, &found.items[i], &err)) {
            note_left(removal, err.message);
            SBX_APPEND(arena, &rest, found.items[i]);
        }
        sbx_arena_free(&scratch);
    }
    return rest;
}

/* The caches, the records of runs, and what an earlier version has left. */
static void remove_folders(struct removal *removal)
{
    struct sbx_arena *arena = removal->arena;
    struct sbx_strings folders = {0};
    sbx_strings_add(arena, &folders, sbx_path_join(arena, removal->applier.store.folder, "runs"));
    if (sbx_caches_folder(arena))
        sbx_strings_add(arena, &folders, sbx_caches_folder(arena));
    for (size_t i = 0; i < removal->formers.count; i++) {
        const char *former = removal->formers.items[i];
        sbx_strings_add(arena, &folders, sbx_former_state(arena, former));
        sbx_strings_add(arena, &folders, sbx_path_join(arena, former, SBX_CACHES_NAME));
    }
    for (size_t i = 0; i < folders.count; i++) {
        struct sbx_error err;
        if (!sbx_tree_remove(folders.items[i], &err))
            note_left(removal, err.message);
    }
    for (size_t i = 0; i < removal->formers.count; i++)
        RemoveDirectoryW(sbx_wide_path(arena, removal->formers.items[i]));
}

static bool remove_locked(struct removal *removal, struct sbx_grant_plan *rest,
                          struct sbx_error *err)
{
    struct sbx_arena *arena = removal->arena;
    const struct sbx_store *store = &removal->applier.store;
    struct sbx_grant_plan ledger;
    struct sbx_noted_runs runs;
    struct sbx_strings tidied = {0};
    if (!sbx_former_take_over(&removal->applier, removal->formers, err) ||
        !sbx_store_load(arena, store, &ledger, err) ||
        !sbx_notes_list(arena, store->folder, &runs, err))
        return false;
    /* Taking the deny entries from under a command would set it free. */
    if (tidy_dead_runs(arena, &removal->applier, &runs, &tidied, removal->left)) {
        sbx_fail(err, "a sandboxed command is still running");
        return sbx_advise(err, NULL, "End it, and run `sbx setup --remove` again.");
    }
    /* If this is cut short, the next launch must not take a half-stripped tree for finished. */
    for (size_t i = 0; i < ledger.count; i++)
        ledger.items[i].done = false;
    if (ledger.count && !sbx_store_save(store, &ledger, err))
        return false;
    remove_folders(removal);
    *rest = strip_all(removal, &ledger);
    return ledger.count == 0 || sbx_store_save(store, rest, err);
}

static void remove_empty_folders(struct sbx_arena *arena, const char *state)
{
    const char *parent = sbx_path_parent(arena, state);
    RemoveDirectoryW(sbx_wide_path(arena, state));
    if (sbx_path_equal(sbx_path_name(parent), SBX_FOLDER_IN_PROFILE))
        RemoveDirectoryW(sbx_wide_path(arena, parent));
}

bool sbx_grants_remove(struct sbx_arena *arena, const struct sbx_removal_request *request,
                       struct sbx_strings *left, struct sbx_error *err)
{
    struct sbx_strings formers = sbx_former_folders(arena, request->state, true);
    if (sbx_file_kind(request->state) == SBX_FILE_ABSENT && formers.count == 0) {
        remove_empty_folders(arena, request->state);
        return true;
    }
    struct removal removal = {arena,
                              {.user = request->user, .events = request->events},
                              {.user = request->user, .accounts = request->accounts},
                              left,
                              formers};
    struct sbx_store *store = &removal.applier.store;
    struct sbx_arena locks = {0};
    struct sbx_grant_plan rest = {0};
    bool ok = sbx_store_open(&locks, request->state, store, err) &&
              sbx_store_lock(store, SBX_LOCK_REMOVAL, err) &&
              sbx_store_lock(store, SBX_LOCK_BACKGROUND, err) &&
              sbx_store_lock(store, SBX_LOCK_LEDGER, err) && remove_locked(&removal, &rest, err);
    sbx_arena_free(&locks);
    if (!ok || rest.count)
        return ok;
    if (!sbx_store_delete(request->state, err))
        note_left(&removal, err->message);
    sbx_notes_remove_folders(request->state);
    remove_empty_folders(arena, request->state);
    return true;
}
