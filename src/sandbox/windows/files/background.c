#include "sandbox/windows/files/background.h"

#include "base/command_line.h"
#include "base/system.h"
#include "sandbox/run.h"
#include "sandbox/windows/files/apply.h"
#include "sandbox/windows/files/grants.h"
#include "sandbox/windows/files/private_files.h"
#include "windows_grants/grant_plan.h"

enum {
    HEAD_START_MS = 500 /* enough for a folder or two that are new */
};

static bool is_due(const struct sbx_grant *grant)
{
    return !grant->done && (grant->kind == SBX_GRANT_READ || grant->kind == SBX_GRANT_LIST ||
                            grant->kind == SBX_GRANT_FENCE);
}

bool sbx_background_is_due(const struct sbx_grant_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        if (is_due(&plan->items[i]))
            return true;
    return false;
}

bool sbx_background_start(struct sbx_arena *arena, const struct sbx_store *store, bool *is_running,
                          struct sbx_error *err)
{
    const char *own;
    const char *system;
    *is_running = sbx_store_is_locked(store, SBX_LOCK_BACKGROUND);
    if (*is_running)
        return true;
    if (!sbx_own_path(arena, &own, err) || !sbx_system_folder(arena, &system, err))
        return false;
    wchar_t *line = sbx_wide(arena, sbx_format(arena, "\"%s\" internal " SBX_GRANTS_STAGE " %s",
                                               own, sbx_quote_argument(arena, store->folder)));
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION process;
    /* It outlives the run, so it must keep neither the caller's streams nor the workspace open. */
    if (!CreateProcessW(sbx_wide(arena, own), line, NULL, NULL, FALSE,
                        DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP | BELOW_NORMAL_PRIORITY_CLASS |
                            CREATE_UNICODE_ENVIRONMENT,
                        NULL, sbx_wide(arena, system), &startup, &process))
        return sbx_fail_native(err, GetLastError(), "cannot start the background read grants");
    *is_running = WaitForSingleObject(process.hProcess, HEAD_START_MS) != WAIT_OBJECT_0;
    CloseHandle(process.hThread);
    CloseHandle(process.hProcess);
    return true;
}

static bool load(struct sbx_arena *arena, const struct sbx_store *store,
                 struct sbx_grant_plan *ledger, struct sbx_error *err)
{
    if (!sbx_store_lock(store, SBX_LOCK_LEDGER, err))
        return false;
    bool ok = sbx_store_load(arena, store, ledger, err);
    sbx_store_unlock(store, SBX_LOCK_LEDGER);
    return ok;
}

/* A walk holds handles, which would keep a command from renaming folders in its workspace. */
static void spare_workspaces(struct sbx_arena *arena, struct sbx_applier *applier,
                             const struct sbx_grant_plan *ledger)
{
    applier->roots = sbx_plan_writable(arena, ledger);
    for (size_t i = 0; i < ledger->count; i++) {
        const struct sbx_grant *entry = &ledger->items[i];
        if (entry->group.revision &&
            (sbx_grant_opens_writing(entry) || (entry->kind == SBX_GRANT_READ && entry->done)))
            sbx_strings_add(arena, &applier->readable, entry->path);
    }
}

/* After an error that will only come again, a grant is as finished as it can be. */
static bool finish(struct sbx_applier applier, struct sbx_grant *grant, struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    struct sbx_grant_plan ledger;
    bool ok = load(&arena, &applier.store, &ledger, err);
    if (ok)
        spare_workspaces(&arena, &applier, &ledger);
    ok = ok &&
         (sbx_grant_apply(&applier, grant, err) ||
          (!sbx_error_may_pass(err) && !sbx_store_is_locked(&applier.store, SBX_LOCK_REMOVAL))) &&
         sbx_store_mark_done(&applier.store, &(struct sbx_grant_plan){grant, 1}, err);
    sbx_arena_free(&arena);
    return ok;
}

static bool finish_all(struct sbx_arena *arena, const char *state, struct sbx_error *err)
{
    struct sbx_applier applier = {.ssh_files = sbx_ssh_files(arena), .in_background = true};
    struct sbx_grant_plan ledger;
    PSID user;
    if (!sbx_current_user_sid(arena, &user, err) ||
        !sbx_sid_read(user, GetLengthSid(user), &applier.user) ||
        !sbx_store_open(arena, state, &applier.store, err) ||
        !sbx_store_lock(&applier.store, SBX_LOCK_BACKGROUND, err) ||
        !load(arena, &applier.store, &ledger, err))
        return false;
    bool ok = true;
    for (size_t i = 0; i < ledger.count && !sbx_store_is_locked(&applier.store, SBX_LOCK_REMOVAL);
         i++)
        if (is_due(&ledger.items[i]))
            ok &= finish(applier, &ledger.items[i], err);
    return ok;
}

int sbx_grants_background(struct sbx_arena *arena, struct sbx_strings args)
{
    /* Nobody is there to read an error: what is left stays in the ledger for the next launch. */
    struct sbx_error err;
    return args.count == 1 && finish_all(arena, args.items[0], &err) ? 0 : SBX_EXIT_REFUSED;
}
