#include "sandbox/windows/files/survey.h"

#include "base/file.h"
#include "base/path.h"
#include "windows_grants/grant_plan.h"

/* The plan pins every parent of a protected path first. */
static bool add_placeholder(struct sbx_survey *survey, struct sbx_grant grant,
                            struct sbx_error *err)
{
    const char *parent = sbx_path_parent(survey->arena, grant.path);
    for (size_t i = 0; i < survey->now.count; i++) {
        if (!sbx_path_equal(survey->now.items[i].path, parent))
            continue;
        grant.kind = SBX_GRANT_PLACEHOLDER;
        grant.id = survey->now.items[i].id;
        SBX_APPEND(survey->arena, &survey->now, grant);
        return true;
    }
    return sbx_fail(err, "the protected path %s is absent, and in no root", grant.path);
}

static bool add_planned(struct sbx_survey *survey, const struct sbx_grant *grant,
                        struct sbx_error *err)
{
    const struct sbx_grants_request *request = survey->request;
    struct sbx_descriptor descriptor;
    if (sbx_agents_will_make(request->policy->agents, grant->path))
        return true;
    if (grant->kind == SBX_GRANT_PROTECT &&
        sbx_paths_contain(survey->reserved->placeholders, grant->path))
        return add_placeholder(survey, *grant, err);
    /* A launch has made it by now; a preview has not. */
    if (grant->path == request->policy->cache && sbx_file_kind(grant->path) == SBX_FILE_ABSENT)
        return true;
    if (!sbx_survey_add(survey, grant->kind, grant->path, &descriptor, err))
        return false;
    if (!sbx_grant_opens_writing(grant) ||
        !sbx_needs_fence(&descriptor, request->identity.group.revision))
        return true;
    return sbx_survey_add(survey, SBX_GRANT_FENCE, grant->path, &descriptor, err);
}

/* The background stage may be busy, or ended with each run, so each launch does its share of an
 * unfinished fence, and warns of the rest. */
static void resume_fences(struct sbx_survey *survey)
{
    for (size_t i = 0; i < survey->ledger->count; i++) {
        struct sbx_grant entry = survey->ledger->items[i];
        if (entry.kind == SBX_GRANT_FENCE && !entry.done &&
            sbx_object_locate(survey->arena, &entry.id, &entry.path) == SBX_OBJECT_FOUND &&
            !sbx_survey_has(survey, entry.kind, entry.path))
            SBX_APPEND(survey->arena, &survey->now, entry);
    }
}

static bool has_replaced_repository(const struct sbx_survey *survey)
{
    for (size_t i = 0; i < survey->now.count; i++) {
        const struct sbx_grant *grant = &survey->now.items[i];
        if (grant->kind != SBX_GRANT_PROTECT || grant->done ||
            !sbx_path_equal(sbx_path_name(grant->path), ".git"))
            continue;
        for (size_t j = 0; j < survey->ledger->count; j++)
            if (sbx_path_equal(survey->ledger->items[j].path, grant->path))
                return true;
    }
    return false;
}

/* git moves a submodule's .git into the outer one, and what is moved keeps its old ACL. */
static void recheck_protected(struct sbx_survey *survey)
{
    if (!has_replaced_repository(survey))
        return;
    for (size_t i = 0; i < survey->now.count; i++)
        if (survey->now.items[i].kind == SBX_GRANT_PROTECT)
            survey->now.items[i].done = false;
}

static bool has_new_root(const struct sbx_grant_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++)
        if (sbx_grant_opens_writing(&plan->items[i]) && !plan->items[i].done)
            return true;
    return false;
}

/* A root in which a name could not be reserved keeps its entries, but the token lacks its SID. */
static bool choose_sids(struct sbx_survey *survey, struct sbx_error *err)
{
    struct sbx_arena *arena = survey->arena;
    const struct sbx_grants_request *request = survey->request;
    struct sbx_grant_plan in_force = {0};
    for (size_t i = 0; i < survey->now.count; i++) {
        const struct sbx_grant *grant = &survey->now.items[i];
        const char *obstacle = sbx_reservation_obstacle(survey->reserved, grant->path);
        if (obstacle && sbx_grant_opens_writing(grant))
            sbx_survey_warn(survey, sbx_format(arena,
                                               "%s is read-only, since a protected name in it "
                                               "cannot be reserved: %s",
                                               grant->path, obstacle));
        else
            SBX_APPEND(arena, &in_force, *grant);
    }
    if (!sbx_plan_restricting(arena, &in_force, survey->ledger, request->policy->workspace,
                              &request->identity.user, &survey->restricting, err))
        return false;
    if (survey->reserved->temp)
        SBX_APPEND(arena, &survey->restricting, survey->reserved->temp_sid);
    return true;
}

bool sbx_survey_run(struct sbx_survey *survey, struct sbx_error *err)
{
    const struct sbx_grants_request *request = survey->request;
    bool elevated = request->identity.group.revision;
    struct sbx_strings hidden = elevated ? sbx_survey_hidden(survey) : (struct sbx_strings){0};
    struct sbx_descriptor descriptor;
    struct sbx_grant_plan planned;
    if (!sbx_plan_writing(survey->arena, request->policy, &request->identity.group, hidden,
                          &planned, err))
        return false;
    /* First, so that no allow entry is ever on disk ahead of them. */
    for (size_t i = 0; i < hidden.count; i++)
        if (!sbx_survey_add(survey, SBX_GRANT_DENY_READ, hidden.items[i], &descriptor, err))
            return false;
    for (size_t i = 0; i < planned.count; i++)
        if (!add_planned(survey, &planned.items[i], err))
            return false;
    if (elevated && !sbx_survey_reads(survey, err))
        return false;
    recheck_protected(survey);
    bool had_no_root = sbx_plan_writable(survey->arena, survey->ledger).count == 0;
    sbx_survey_fences(survey, had_no_root || has_new_root(&survey->now));
    resume_fences(survey);
    return choose_sids(survey, err);
}
