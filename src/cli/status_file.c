#include "cli/status_file.h"

#include "base/file.h"
#include "base/path.h"
#include "policy/planted.h"

#include <string.h>

static json_t *observed_kinds(const struct sbx_denials *denials)
{
    json_t *kinds = json_array();
    for (enum sbx_denial_kind kind = 0; kind < SBX_DENIAL_KINDS; kind++)
        if (denials->is_observed[kind])
            json_array_append_new(kinds, json_string(sbx_denial_kind_names[kind]));
    return kinds;
}

bool sbx_status_save(struct sbx_arena *arena, const char *path, const struct sbx_run_status *status,
                     struct sbx_error *err)
{
    const struct sbx_run_result *result = &status->result;
    const struct sbx_error *failure = status->failure;
    json_t *object = sbx_json_keep(arena, json_object()), *quarantined = json_array();
    for (size_t i = 0; i < status->sweep.count; i++)
        json_array_append_new(quarantined, sbx_json_text(status->sweep.items[i].renamed));
    json_object_set_new(object, "schema", json_string("sbx-status/1"));
    json_object_set_new(object, "started", json_boolean(result->started));
    json_object_set_new(object, "exit", json_integer(result->exit_code));
    json_object_set_new(object, "signal",
                        result->signal ? json_integer(result->signal) : json_null());
    json_object_set_new(object, "timed_out", json_boolean(result->timed_out));
    json_object_set_new(object, "error", sbx_json_text(failure ? failure->message : NULL));
    json_object_set_new(object, "fix",
                        sbx_json_text(failure && *failure->fix ? failure->fix : NULL));
    json_object_set_new(object, "check", sbx_json_text(failure ? failure->check : NULL));
    json_object_set_new(object, "denials", sbx_refusals_to_json(status->refusals));
    json_object_set_new(object, "denials_observed", observed_kinds(&status->denials));
    json_object_set_new(object, "denials_dropped",
                        json_integer((json_int_t)status->denials.dropped));
    json_object_set_new(object, "quarantined", quarantined);
    const char *text = sbx_json_dump(arena, object);
    return sbx_file_replace_exactly(path, text, strlen(text), err);
}

bool sbx_output_place(struct sbx_arena *arena, const char *flag, const char *typed,
                      const struct sbx_policy_flags *flags, const char **path,
                      struct sbx_error *err)
{
    const char *workspace;
    return sbx_flag_path(arena, flags, "{workspace}", &workspace, err) &&
           sbx_path_resolve(arena, workspace, &workspace, err) &&
           sbx_flag_path(arena, flags, typed, &typed, err) &&
           sbx_place_for_output(arena, flag, typed, workspace, path, err);
}

bool sbx_status_claim(struct sbx_arena *arena, const char *typed,
                      const struct sbx_policy_flags *flags, const char **path,
                      struct sbx_error *err)
{
    const struct sbx_error reason = {.message = "sbx has not finished"};
    const struct sbx_run_status unfinished = {.result.exit_code = SBX_EXIT_REFUSED,
                                              .failure = &reason};
    if (!sbx_output_place(arena, "--status-file", typed, flags, path, err))
        return false;
    enum sbx_file_kind kind = sbx_file_kind(*path);
    bool may_be_stream = kind == SBX_FILE_LINK || kind == SBX_FILE_OTHER;
    return may_be_stream || sbx_status_save(arena, *path, &unfinished, err);
}
