#include "sweep/runs.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/placeholder.h"
#include "policy/planted.h"

#define RECORDS "runs/records"

static void remove_file_placeholders(struct sbx_strings paths)
{
    for (size_t i = 0; i < paths.count; i++) {
        struct sbx_arena scratch = {0};
        struct sbx_hold hold;
        struct sbx_buffer text;
        if (sbx_is_file_placeholder(paths.items[i]) &&
            sbx_hold_seize(&scratch, paths.items[i], &hold, &text) &&
            sbx_equal(text.data, SBX_FILE_PLACEHOLDER_TEXT))
            sbx_hold_remove(hold);
        sbx_arena_free(&scratch);
    }
}

/* A record stays until its sweep is whole, so that each launch names what is left. */
static void sweep_if_killed(struct sbx_arena *arena, const char *path,
                            struct sbx_sweep_report *report)
{
    struct sbx_arena scratch = {0};
    struct sbx_hold record;
    struct sbx_buffer bytes;
    struct sbx_run_scope scope;
    if (sbx_hold_seize(&scratch, path, &record, &bytes)) {
        enum sbx_decoded decoded = sbx_scope_decode(&scratch, bytes, &scope);
        if (decoded == SBX_DECODED)
            remove_file_placeholders(scope.watch.file_placeholders);
        if (decoded == SBX_DECODED_FOREIGN)
            sbx_strings_add(arena, &report->failures,
                            sbx_format(arena, "%s is no record that this sbx can read", path));
        else if (decoded == SBX_DECODED_PART ||
                 sbx_sweep_scope(arena, &scope, sbx_lease_end(record), report))
            sbx_hold_remove(record);
    }
    sbx_arena_free(&scratch);
}

static struct sbx_strings list_records(struct sbx_arena *arena)
{
    struct sbx_error ignored;
    struct sbx_entries entries;
    struct sbx_strings paths = {0};
    const char *state;
    if (!sbx_state_folder(arena, &state, &ignored))
        return paths;
    const char *folder = sbx_path_join(arena, state, RECORDS);
    if (sbx_folder_list(arena, folder, &entries, &ignored))
        for (size_t i = 0; i < entries.count; i++)
            sbx_strings_add(arena, &paths, sbx_path_join(arena, folder, entries.items[i].name));
    return paths;
}

void sbx_sweep_killed_runs(struct sbx_arena *arena, struct sbx_sweep_report *report)
{
    struct sbx_strings records = list_records(arena);
    for (size_t i = 0; i < records.count; i++)
        sweep_if_killed(arena, records.items[i], report);
}

static void mind_other_runs(struct sbx_arena *arena, struct sbx_run_scope *scope)
{
    struct sbx_strings records = list_records(arena);
    for (size_t i = 0; i < records.count; i++) {
        struct sbx_arena scratch = {0};
        struct sbx_hold record;
        struct sbx_buffer bytes;
        struct sbx_error ignored;
        struct sbx_run_scope other;
        bool has_ended = sbx_hold_seize(&scratch, records.items[i], &record, &bytes);
        sbx_arena_free(&scratch);
        if (!has_ended && sbx_file_read(arena, records.items[i], SIZE_MAX, &bytes, &ignored) &&
            sbx_scope_decode(arena, bytes, &other) == SBX_DECODED)
            sbx_scope_overlap(arena, scope, &other);
    }
}

static bool write_record(struct sbx_arena *arena, const char *state, struct sbx_swept_run *run,
                         struct sbx_error *err)
{
    uint64_t unique;
    const char *folder = sbx_path_join(arena, state, RECORDS);
    return sbx_random(&unique, sizeof unique, err) && sbx_folder_make(folder, err) &&
           sbx_hold_share(&run->holds,
                          sbx_path_join(arena, folder, sbx_hex(arena, &unique, sizeof unique)),
                          sbx_scope_encode(arena, &run->scope), &run->record, err);
}

static void free_arena(void *arena)
{
    sbx_arena_free(arena);
}

bool sbx_swept_run_begin(struct sbx_arena *arena, const struct sbx_policy *policy, bool has_broker,
                         struct sbx_tie_log *ties, struct sbx_swept_run *run, struct sbx_error *err)
{
    *run = (struct sbx_swept_run){
        .scope = sbx_scope_of(arena, policy),
        .findings = sbx_defer(arena, free_arena, sbx_alloc(arena, 1, sizeof *arena)),
    };
    if (!policy->roots.count && !policy->shared_temp)
        return true;
    mind_other_runs(arena, &run->scope);
    if (!ties->path && sbx_folder_make(sbx_path_join(arena, policy->state, RECORDS), err))
        *ties = sbx_tie_log_join(arena, true);
    if (has_broker && ties->path)
        run->scope.need = SBX_SWEEP_NOTHING;
    bool is_recorded =
        write_record(arena, policy->state, run, err) && sbx_remember_writable(policy, err);
    /* Where none can be made, the backend finds the path absent, and deals with that. */
    for (size_t i = 0; i < policy->watch.file_placeholders.count; i++) {
        char text[] = SBX_FILE_PLACEHOLDER_TEXT;
        struct sbx_hold hold;
        struct sbx_error ignored;
        sbx_hold_share(&run->holds, policy->watch.file_placeholders.items[i],
                       (struct sbx_buffer){text, sizeof text - 1}, &hold, &ignored);
    }
    sbx_vigil_start(run);
    return is_recorded;
}

/* The broker has added it to the record. */
static enum sbx_sweep_need final_need(struct sbx_arena *arena, const struct sbx_swept_run *run)
{
    struct sbx_buffer bytes;
    struct sbx_run_scope recorded;
    struct sbx_error ignored;
    return run->scope.need != SBX_SWEEP_ALL && run->record.path &&
                   sbx_file_read(arena, run->record.path, SIZE_MAX, &bytes, &ignored) &&
                   sbx_scope_decode(arena, bytes, &recorded) == SBX_DECODED
               ? recorded.need
               : SBX_SWEEP_ALL;
}

bool sbx_swept_run_end(struct sbx_arena *arena, struct sbx_swept_run *run,
                       struct sbx_sweep_report *report)
{
    sbx_arena_free(&run->vigil);
    for (size_t i = 0; i < run->report.count; i++)
        SBX_APPEND(arena, report, run->report.items[i]);
    if (run->record.path)
        sbx_lease_set(run->record, 0);
    run->scope.need = final_need(arena, run);
    bool is_whole = run->scope.need == SBX_SWEEP_NOTHING ||
                    sbx_sweep_scope(arena, &run->scope, SBX_RUN_HAS_JUST_ENDED, report);
    sbx_arena_free(&run->holds);
    remove_file_placeholders(run->scope.watch.file_placeholders);
    struct sbx_error ignored; /* the next launch removes it */
    if (is_whole && run->record.path)
        sbx_tree_remove(run->record.path, &ignored);
    return is_whole;
}
