/* The file side of one launch, in order: note the run, reserve, plan, apply; and tidy up. */
#include "sandbox/windows/files/grants.h"

#include "base/file.h"
#include "base/system.h"
#include "sandbox/windows/files/background.h"
#include "sandbox/windows/files/former_state.h"
#include "sandbox/windows/files/leases.h"
#include "sandbox/windows/files/pending.h"
#include "sandbox/windows/files/survey.h"
#include "windows_grants/grant_plan.h"

struct sbx_run_record {
    struct sbx_applier applier;
    const char *name;
    const char *temp;            /* the private one, or NULL */
    struct sbx_arena store_hold; /* the lock file */
    struct sbx_arena note_hold;  /* the note, which shows that the run is live */
    struct sbx_arena holds;      /* folders that must stay where they are */
};

static struct sbx_run_note note_for(struct sbx_arena *arena,
                                    const struct sbx_grants_request *request,
                                    struct sbx_strings placeholders)
{
    const struct sbx_policy *policy = request->policy;
    struct sbx_run_note note = {request->identity.group, placeholders};
    if (!note.group.revision)
        return note;
    note.lease = (struct sbx_lease){sbx_rule_paths(arena, policy->deny_read),
                                    sbx_rule_paths(arena, policy->allow_read),
                                    sbx_rule_paths(arena, policy->roots)};
    sbx_strings_add(arena, &note.lease.needed, policy->workspace);
    return note;
}

static bool register_run(struct sbx_arena *arena, struct sbx_run_record *record,
                         const struct sbx_grants_request *request,
                         struct sbx_reservation *reservation, struct sbx_grant_plan *ledger,
                         struct sbx_error *err)
{
    const struct sbx_applier *applier = &record->applier;
    const struct sbx_policy *policy = request->policy;
    struct sbx_noted_runs runs;
    struct sbx_strings formers =
        sbx_former_folders(arena, policy->state, !sbx_store_has_ledger(&applier->store));
    if (!sbx_former_take_over(applier, formers, err) ||
        !sbx_store_load(arena, &applier->store, ledger, err) ||
        !sbx_notes_list(arena, policy->state, &runs, err))
        return false;
    /* What cannot be tidied now keeps its note, and `sbx doctor` shows it. */
    for (size_t i = 0; i < runs.count; i++)
        if (!runs.items[i].is_live)
            sbx_notes_tidy(applier, &runs, &runs.items[i], sbx_rule_paths(arena, policy->roots),
                           err);
    *reservation = sbx_reservation_wanted(arena, policy, record->temp);
    struct sbx_run_note note = note_for(arena, request, reservation->placeholders);
    if (note.group.revision && (!sbx_lease_check(&note.lease, &runs, err) ||
                                !sbx_lease_settle(arena, applier, &note.lease, &runs, ledger, err)))
        return false;
    return sbx_notes_add(&record->note_hold, policy->state, record->name, &note, err);
}

static bool begin(struct sbx_arena *arena, struct sbx_run_record *record,
                  const struct sbx_grants_request *request, struct sbx_reservation *reservation,
                  struct sbx_grant_plan *ledger, struct sbx_error *err)
{
    const struct sbx_store *store = &record->applier.store;
    if (!sbx_store_lock(store, SBX_LOCK_LEDGER, err))
        return false;
    bool ok = register_run(arena, record, request, reservation, ledger, err);
    sbx_store_unlock(store, SBX_LOCK_LEDGER);
    return ok;
}

/* A root's parent is outside the sandbox's ACEs, and may let an unelevated command move it. */
static bool hold_roots(struct sbx_run_record *record, const struct sbx_grant_plan *plan,
                       struct sbx_error *err)
{
    for (size_t i = 0; i < plan->count; i++) {
        const struct sbx_grant *grant = &plan->items[i];
        struct sbx_object_request request = {grant->path, .access = FILE_LIST_DIRECTORY,
                                             .hold = true};
        struct sbx_object root;
        if (sbx_grant_opens_writing(grant) && sbx_file_kind(grant->path) == SBX_FILE_FOLDER &&
            !sbx_object_open(&record->holds, &request, &root, err))
            return false;
    }
    return true;
}

static void go_on_in_background(struct sbx_run_record *record, const struct sbx_survey *survey)
{
    struct sbx_error err;
    bool is_running = false;
    if (!sbx_background_start(survey->arena, &record->applier.store, &is_running, &err))
        sbx_survey_warn(survey, err.message);
    else if (is_running && sbx_background_is_due(&survey->later))
        sbx_survey_warn(survey, "sbx is still opening your profile for reading, tools first. Until "
                                "it has finished, a program or file there may be refused");
}

static bool apply(struct sbx_run_record *record, const struct sbx_survey *plan,
                  struct sbx_error *err)
{
    bool is_work_left = false;
    if (!hold_roots(record, &plan->now, err) ||
        !sbx_pending_apply(&record->applier, plan, &is_work_left, err))
        return false;
    if (is_work_left || sbx_background_is_due(plan->ledger))
        go_on_in_background(record, plan);
    return true;
}

static bool prepare(struct sbx_arena *arena, const struct sbx_grants_request *request,
                    struct sbx_grants *grants, struct sbx_error *err)
{
    struct sbx_run_record *record = grants->record;
    struct sbx_grant_plan ledger;
    struct sbx_reservation reservation;
    struct sbx_survey plan = {arena, request, &ledger, &reservation};
    if (!begin(arena, record, request, &reservation, &ledger, err) ||
        !sbx_reservation_make(&record->holds, &record->applier, request, &reservation, err) ||
        !sbx_survey_run(&plan, err))
        return false;
    grants->restricting = plan.restricting;
    return apply(record, &plan, err);
}

bool sbx_grants_prepare(struct sbx_arena *arena, const struct sbx_grants_request *request,
                        struct sbx_grants *grants, struct sbx_error *err)
{
    const struct sbx_policy *policy = request->policy;
    struct sbx_run_record *record = sbx_alloc(arena, 1, sizeof *record);
    uint8_t name[6];
    *grants = (struct sbx_grants){0};
    record->applier =
        (struct sbx_applier){.user = request->identity.user, .events = request->events};
    if (!sbx_grants_check(arena, policy, err) || !sbx_random(name, sizeof name, err))
        return false;
    record->name = sbx_hex(arena, name, sizeof name);
    if (!policy->shared_temp)
        record->temp = sbx_notes_temp(arena, policy->state, record->name);
    if (!sbx_store_open(&record->store_hold, policy->state, &record->applier.store, err)) {
        sbx_arena_free(&record->store_hold);
        return false;
    }
    grants->record = record;
    grants->temp_is_private = record->temp != NULL;
    grants->temp = record->temp ? record->temp : policy->shared_temp;
    if (prepare(arena, request, grants, err))
        return true;
    struct sbx_error second;
    sbx_grants_finish(arena, grants, &second);
    return false;
}

static bool retire(struct sbx_arena *arena, struct sbx_run_record *record, struct sbx_error *err)
{
    struct sbx_noted_runs runs;
    sbx_arena_free(&record->note_hold);
    if (!sbx_notes_list(arena, record->applier.store.folder, &runs, err))
        return false;
    for (size_t i = 0; i < runs.count; i++)
        if (sbx_equal(runs.items[i].name, record->name))
            return sbx_notes_tidy(&record->applier, &runs, &runs.items[i], (struct sbx_strings){0},
                                  err);
    return true;
}

bool sbx_grants_finish(struct sbx_arena *arena, struct sbx_grants *grants, struct sbx_error *err)
{
    struct sbx_run_record *record = grants->record;
    if (!record)
        return true;
    grants->record = NULL;
    sbx_arena_free(&record->holds);
    /* Most of the work, and so done outside the lock. A failure shows again inside it. */
    if (record->temp)
        sbx_tree_remove(record->temp, err);
    bool ok = sbx_store_lock(&record->applier.store, SBX_LOCK_LEDGER, err);
    if (ok) {
        ok = retire(arena, record, err);
        sbx_store_unlock(&record->applier.store, SBX_LOCK_LEDGER);
    }
    sbx_arena_free(&record->note_hold);
    sbx_arena_free(&record->store_hold);
    return ok;
}
