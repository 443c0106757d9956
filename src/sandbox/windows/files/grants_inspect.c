/* The file side as `sbx doctor` and `sbx explain` see it. Nothing here changes the machine. */
#include "sandbox/windows/files/grants.h"

#include "base/file.h"
#include "base/path.h"
#include "sandbox/windows/files/former_state.h"
#include "sandbox/windows/files/run_notes.h"
#include "sandbox/windows/files/survey.h"
#include "windows_grants/ace_edit.h"
#include "windows_grants/grant_plan.h"

#include <stdlib.h>
#include <string.h>

bool sbx_grants_preview(struct sbx_arena *arena, const struct sbx_grants_request *request,
                        struct sbx_grants_preview *preview, struct sbx_error *err)
{
    const struct sbx_policy *policy = request->policy;
    struct sbx_stored_ledger stored;
    struct sbx_reservation wanted = sbx_reservation_wanted(arena, policy, NULL);
    struct sbx_survey survey = {arena, request, &stored.grants, &wanted};
    if (!sbx_grants_check(arena, policy, err) ||
        !sbx_store_read(arena, policy->state, false, &stored, err) || !sbx_survey_run(&survey, err))
        return false;
    preview->plan = survey.now;
    for (size_t i = 0; i < survey.later.count; i++)
        SBX_APPEND(arena, &preview->plan, survey.later.items[i]);
    preview->restricting = survey.restricting;
    return true;
}

static int by_depth(const void *a, const void *b)
{
    const struct sbx_grant *first = a;
    const struct sbx_grant *second = b;
    int longer = (int)strlen(first->path) - (int)strlen(second->path);
    return longer ? longer : (int)first->kind - (int)second->kind;
}

void sbx_descriptor_after_grants(struct sbx_arena *arena, const struct sbx_grant_plan *plan,
                                 const struct sbx_sid *user, const char *path, bool is_folder,
                                 struct sbx_descriptor *descriptor)
{
    struct sbx_grant_plan above = {0};
    for (size_t i = 0; i < plan->count; i++)
        if (!plan->items[i].done && sbx_path_is_within(path, plan->items[i].path))
            SBX_APPEND(arena, &above, plan->items[i]);
    /* Each goes in ahead of the inherited entries before it, so the nearest ends up first. */
    if (above.count)
        qsort(above.items, above.count, sizeof *above.items, by_depth);
    for (size_t i = 0; i < above.count; i++) {
        const struct sbx_grant *grant = &above.items[i];
        struct sbx_site site = {sbx_path_equal(path, grant->path), is_folder, .id = grant->id};
        struct sbx_acl entries = sbx_grant_entries(arena, grant, user);
        sbx_entries_add(arena, &entries, grant, user, &site, descriptor);
    }
}

static void add_run(struct sbx_arena *arena, const char *state, const struct sbx_noted_run *run,
                    struct sbx_ledger_state *found)
{
    const char *temp = sbx_notes_temp(arena, state, run->name);
    if (sbx_file_kind(temp) == SBX_FILE_FOLDER)
        sbx_strings_add(arena, &found->writable, temp);
    if (run->is_live) {
        found->live_runs++;
        sbx_strings_extend(arena, &found->leased_denies, run->note.lease.denied);
        sbx_strings_extend(arena, &found->leased_reads, run->note.lease.allowed);
        return;
    }
    found->dead_runs++;
    for (size_t i = 0; i < run->note.placeholders.count; i++) {
        const char *path = run->note.placeholders.items[i];
        if (sbx_file_kind(path) == SBX_FILE_FOLDER && !sbx_paths_contain(found->placeholders, path))
            sbx_strings_add(arena, &found->placeholders, path);
    }
}

static bool add_state(struct sbx_arena *arena, const char *state, struct sbx_ledger_state *found,
                      struct sbx_error *err)
{
    struct sbx_stored_ledger stored;
    struct sbx_noted_runs runs;
    if (!sbx_store_read(arena, state, true, &stored, err) ||
        !sbx_notes_list(arena, state, &runs, err))
        return false;
    if (!found->path || sbx_file_kind(found->path) == SBX_FILE_ABSENT)
        found->path = stored.path;
    if (!found->damage)
        found->damage = stored.damage;
    for (size_t i = 0; i < stored.grants.count; i++) {
        struct sbx_grant *grant = &stored.grants.items[i];
        if (sbx_grant_opens_writing(grant) &&
            sbx_object_locate(arena, &grant->id, &grant->path) == SBX_OBJECT_FOUND &&
            !sbx_paths_contain(found->writable, grant->path))
            sbx_strings_add(arena, &found->writable, grant->path);
        SBX_APPEND(arena, &found->grants, *grant);
    }
    for (size_t i = 0; i < runs.count; i++)
        add_run(arena, state, &runs.items[i], found);
    return true;
}

bool sbx_grants_inspect(struct sbx_arena *arena, const char *state, struct sbx_ledger_state *found,
                        struct sbx_error *err)
{
    struct sbx_strings formers = sbx_former_folders(arena, state, true);
    *found = (struct sbx_ledger_state){0};
    bool ok = add_state(arena, state, found, err);
    for (size_t i = 0; ok && i < formers.count; i++)
        ok = add_state(arena, sbx_former_state(arena, formers.items[i]), found, err);
    return ok;
}
