/* What the parts of a survey share. */
#include "sandbox/windows/files/survey.h"

#include "base/path.h"
#include "policy/placeholder.h"
#include "windows_grants/ace_edit.h"

void sbx_survey_warn(const struct sbx_survey *survey, const char *message)
{
    sbx_warn(survey->request->events, message);
}

bool sbx_survey_has(const struct sbx_survey *survey, enum sbx_grant_kind kind, const char *path)
{
    const struct sbx_grant_plan *plans[] = {&survey->now, &survey->later};
    for (size_t i = 0; i < SBX_COUNT(plans); i++)
        for (size_t j = 0; j < plans[i]->count; j++)
            if (plans[i]->items[j].kind == kind && sbx_path_equal(plans[i]->items[j].path, path))
                return true;
    return false;
}

bool sbx_survey_add(struct sbx_survey *survey, enum sbx_grant_kind kind, const char *path,
                    struct sbx_descriptor *descriptor, struct sbx_error *err)
{
    struct sbx_arena *arena = survey->arena;
    const struct sbx_identity *identity = &survey->request->identity;
    struct sbx_object_request request = {path, .access = READ_CONTROL};
    struct sbx_object object;
    struct sbx_arena handles = {0};
    bool ok = sbx_object_open_resolved(&handles, &request, &object, err) &&
              sbx_object_read(arena, &object, descriptor, err);
    sbx_arena_free(&handles);
    if (!ok)
        return sbx_advise_ownership(path, err);

    struct sbx_grant grant = {kind, path, object.id, identity->group};
    if (object.is_link && sbx_grant_opens_writing(&grant))
        return sbx_fail(err, "%s has become a link", path);
    const struct sbx_grant *entry = sbx_ledger_find(survey->ledger, &grant);
    grant.kept = sbx_entries_already_there(descriptor, &identity->user, object.is_folder);
    grant.done = entry && entry->done && sbx_path_equal(entry->path, path) &&
                 sbx_grant_is_on(&grant, &identity->user, &object, descriptor);
    SBX_APPEND(arena, &survey->now, grant);
    return true;
}

enum sbx_file_kind sbx_survey_kind(const struct sbx_survey *survey, const char *path)
{
    return sbx_paths_contain(survey->reserved->placeholders, path) && sbx_is_placeholder(path)
               ? SBX_FILE_ABSENT
               : sbx_file_kind(path);
}
