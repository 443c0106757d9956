#include "sandbox/windows/files/pending.h"

#include "base/path.h"
#include "sandbox/windows/files/private_files.h"
#include "windows_grants/grant_plan.h"

enum {
    /* Entries that a launch visits for all fences outside its workspace and roots. A drive that
     * Everyone may write can hold millions. */
    FENCE_BUDGET = 1000
};

enum outcome {
    FINISHED,
    POSTPONED,
    FAILED,
};

static struct sbx_applier applier_for(struct sbx_applier applier, const struct sbx_survey *survey)
{
    struct sbx_arena *arena = survey->arena;
    const struct sbx_policy *policy = survey->request->policy;
    for (size_t i = 0; i < policy->deny_read.count; i++)
        if (policy->deny_read.items[i].is_default)
            sbx_strings_add(arena, &applier.credentials, policy->deny_read.items[i].path);
    applier.ssh_files = sbx_ssh_files(arena);
    applier.workspace = policy->workspace;
    applier.temp = survey->reserved->temp;
    applier.roots = sbx_plan_writable(arena, survey->ledger);
    sbx_strings_extend(arena, &applier.roots, sbx_plan_writable(arena, &survey->now));
    return applier;
}

static void add_pending(struct sbx_arena *arena, struct sbx_grant_plan *pending,
                        const struct sbx_grant_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        if (!plan->items[i].done && plan->items[i].kind != SBX_GRANT_PLACEHOLDER)
            SBX_APPEND(arena, pending, plan->items[i]);
}

static bool is_outside_fence(const struct sbx_survey *survey, const struct sbx_grant *grant)
{
    return grant->kind == SBX_GRANT_FENCE &&
           !sbx_path_equal(grant->path, survey->request->policy->workspace) &&
           !sbx_paths_contain(sbx_plan_writable(survey->arena, &survey->now), grant->path);
}

static enum outcome apply(struct sbx_applier applier, const struct sbx_survey *survey,
                          const struct sbx_grant *grant, size_t *budget, struct sbx_error *err)
{
    bool is_outside = is_outside_fence(survey, grant);
    applier.budget = is_outside ? budget : NULL;
    if (sbx_grant_apply(&applier, grant, err))
        return FINISHED;
    if (is_outside && err->code == ERROR_TIMEOUT) {
        sbx_survey_warn(survey, sbx_format(survey->arena,
                                           "Everyone may write in %s, and so may the command until "
                                           "sbx has closed all of it in the background",
                                           grant->path));
        return POSTPONED;
    }
    /* The folder of such a fence may be another user's, or gone. */
    bool is_not_ours = grant->kind == SBX_GRANT_FENCE &&
                       (err->code == ERROR_ACCESS_DENIED || sbx_error_is_absence(err));
    if (!is_outside && !is_not_ours && grant->kind != SBX_GRANT_READ &&
        grant->kind != SBX_GRANT_LIST)
        return FAILED;
    sbx_survey_warn(survey, err->message);
    return sbx_error_may_pass(err) ? POSTPONED : FINISHED;
}

static bool is_under(const struct sbx_grant_plan *plan, enum sbx_grant_kind kind, const char *path)
{
    for (size_t i = 0; i < plan->count; i++)
        if (plan->items[i].kind == kind && sbx_path_is_within(path, plan->items[i].path))
            return true;
    return false;
}

/* A key that is saved in a granted folder inherits the entry, for which ssh rejects it. */
static void close_ssh_files(const struct sbx_applier *applier, const struct sbx_survey *survey)
{
    for (size_t i = 0; i < applier->ssh_files.count; i++) {
        const char *path = applier->ssh_files.items[i];
        if (!is_under(survey->ledger, SBX_GRANT_READ, path) ||
            is_under(survey->ledger, SBX_GRANT_ALLOW_READ, path) ||
            is_under(&survey->now, SBX_GRANT_ALLOW_READ, path))
            continue;
        struct sbx_arena handles = {0};
        struct sbx_object file;
        struct sbx_error err;
        if (!sbx_object_open(&handles, &(struct sbx_object_request){path}, &file, &err) ||
            !sbx_grant_revoke(
                applier,
                &(struct sbx_grant){SBX_GRANT_READ, path, file.id, survey->request->identity.group},
                (struct sbx_strings){0}, &err))
            sbx_survey_warn(survey, err.message);
        sbx_arena_free(&handles);
    }
}

bool sbx_pending_apply(const struct sbx_applier *given, const struct sbx_survey *survey,
                       bool *is_work_left, struct sbx_error *err)
{
    struct sbx_applier applier = applier_for(*given, survey);
    struct sbx_grant_plan pending = {0};
    add_pending(survey->arena, &pending, &survey->now);
    size_t urgent = pending.count;
    add_pending(survey->arena, &pending, &survey->later);
    if (!sbx_store_announce(&applier.store, &pending, err))
        return false;
    struct sbx_grant_plan finished = {0};
    size_t budget = FENCE_BUDGET;
    enum outcome outcome = FINISHED;
    for (size_t i = 0; i < urgent && outcome != FAILED; i++) {
        outcome = apply(applier, survey, &pending.items[i], &budget, err);
        if (outcome == FINISHED)
            SBX_APPEND(survey->arena, &finished, pending.items[i]);
    }
    *is_work_left = finished.count < pending.count;
    struct sbx_error second;
    if (!sbx_store_mark_done(&applier.store, &finished, outcome == FAILED ? &second : err) ||
        outcome == FAILED)
        return false;
    if (survey->request->identity.group.revision)
        close_ssh_files(&applier, survey);
    return true;
}
