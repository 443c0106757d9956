#include "sandbox/windows/files/former_state.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/own_folders.h"
#include "sandbox/windows/files/run_notes.h"
#include "windows_grants/grant_plan.h"

/* The user may have moved the folder and left a link, or have linked the present one to it. */
static const char *unpackaged_folder(struct sbx_arena *arena, const char *app_data,
                                     const char *state)
{
    const char *folder = sbx_path_join(arena, app_data, "sbx");
    const char *its_state;
    struct sbx_error ignored;
    if (sbx_file_kind(folder) == SBX_FILE_LINK &&
        !sbx_path_resolve(arena, folder, &folder, &ignored))
        return NULL;
    return sbx_file_kind(folder) == SBX_FILE_FOLDER &&
                   sbx_path_resolve(arena, sbx_former_state(arena, folder), &its_state, &ignored) &&
                   !sbx_path_equal(its_state, state)
               ? folder
               : NULL;
}

static void add_packaged_folders(struct sbx_arena *arena, const char *app_data,
                                 struct sbx_strings *folders)
{
    const char *packages = sbx_path_join(arena, app_data, "Packages");
    struct sbx_entries apps = {0};
    struct sbx_error ignored;
    if (!sbx_folder_list(arena, packages, &apps, &ignored))
        return;
    for (size_t i = 0; i < apps.count; i++) {
        const char *folder =
            sbx_format(arena, "%s\\%s\\LocalCache\\Local\\sbx", packages, apps.items[i].name);
        if (sbx_file_kind(folder) == SBX_FILE_FOLDER)
            sbx_strings_add(arena, folders, folder);
    }
}

struct sbx_strings sbx_former_folders(struct sbx_arena *arena, const char *state, bool widely)
{
    const char *usual = sbx_default_state_folder(arena);
    const char *app_data = sbx_user_folder(arena, SBX_FOLDER_STATE);
    struct sbx_strings folders = {0};
    struct sbx_error ignored;
    if (!usual || !app_data || !sbx_path_resolve(arena, usual, &usual, &ignored) ||
        !sbx_path_equal(usual, state))
        return folders;
    const char *unpackaged = unpackaged_folder(arena, app_data, state);
    /* First: under a packaged app, its copy hides the real ledger, which would go unread. */
    if (widely || unpackaged)
        add_packaged_folders(arena, app_data, &folders);
    if (unpackaged)
        sbx_strings_add(arena, &folders, unpackaged);
    return folders;
}

const char *sbx_former_state(struct sbx_arena *arena, const char *former)
{
    return sbx_path_join(arena, former, "state");
}

static bool merge(struct sbx_arena *arena, const struct sbx_store *store,
                  const struct sbx_grant_plan *former, struct sbx_error *err)
{
    struct sbx_grant_plan ledger;
    if (former->count == 0)
        return true;
    if (!sbx_store_load(arena, store, &ledger, err))
        return false;
    for (size_t i = 0; i < former->count; i++) {
        struct sbx_grant grant = former->items[i];
        /* That version opened private keys too. Another walk closes them. */
        grant.done &= grant.kind != SBX_GRANT_READ;
        if (!sbx_ledger_find(&ledger, &grant))
            SBX_APPEND(arena, &ledger, grant);
    }
    return sbx_store_save(store, &ledger, err);
}

static bool take_ledger(struct sbx_arena *arena, const struct sbx_applier *applier,
                        const char *state, bool *is_tidy, struct sbx_error *err)
{
    struct sbx_applier former = {.user = applier->user};
    struct sbx_noted_runs runs;
    struct sbx_grant_plan ledger;
    /* That version has the lock file open for reading, which this one does not share. */
    if (!sbx_store_open(arena, state, &former.store, err)) {
        if (err->code != ERROR_SHARING_VIOLATION)
            return false;
        sbx_fail(err, "an earlier version of sbx is still running");
        return sbx_advise(err, "state.files", "End each sbx.exe or wait for it, and try again.");
    }
    if (!sbx_notes_list(arena, state, &runs, err))
        return false;
    for (size_t i = 0; i < runs.count; i++)
        *is_tidy &= sbx_notes_tidy(&former, &runs, &runs.items[i], (struct sbx_strings){0}, err);
    return sbx_store_load(arena, &former.store, &ledger, err) &&
           merge(arena, &applier->store, &ledger, err);
}

static bool take_state(const struct sbx_applier *applier, const char *state, struct sbx_error *err)
{
    struct sbx_arena locks = {0};
    bool is_tidy = true;
    bool taken = take_ledger(&locks, applier, state, &is_tidy, err);
    sbx_arena_free(&locks);
    if (!taken || !sbx_store_delete(state, err))
        return false;
    if (is_tidy)
        sbx_tree_remove(state, err);
    return true;
}

static void take_caches(struct sbx_arena *arena, const char *own, const char *former)
{
    MoveFileExW(sbx_wide_path(arena, sbx_path_join(arena, former, SBX_CACHES_NAME)),
                sbx_wide_path(arena, sbx_path_join(arena, own, SBX_CACHES_NAME)), 0);
    RemoveDirectoryW(sbx_wide_path(arena, former));
}

bool sbx_former_take_over(const struct sbx_applier *applier, struct sbx_strings formers,
                          struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    bool taken = true;
    for (size_t i = 0; taken && i < formers.count; i++) {
        const char *state = sbx_former_state(&arena, formers.items[i]);
        taken = sbx_file_kind(state) != SBX_FILE_FOLDER || take_state(applier, state, err);
    }
    /* Only one folder of caches can move, and the unpackaged one has been used most. */
    for (size_t i = formers.count; taken && i-- > 0;)
        take_caches(&arena, sbx_path_parent(&arena, applier->store.folder), formers.items[i]);
    sbx_arena_free(&arena);
    return taken;
}
