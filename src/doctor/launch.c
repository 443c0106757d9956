#include "doctor/launch.h"

#include "base/child.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "doctor/live_probes.h"
#include "verify/platform.h"

enum {
    LIMIT_SECONDS = 120,
    OUTPUT_LIMIT = 1024 * 1024,
};

static const char *reason_not_to_launch(const struct sbx_examination *exam)
{
    if (!exam->policy)
        return "there is no valid policy";
    return exam->setup.risks_lockout ? "a logon could lock a sandbox account out" : NULL;
}

/* A run makes the folder that --temp names, and the doctor must not leave it. */
static struct sbx_strings policy_words(struct sbx_arena *arena, const struct sbx_examination *exam,
                                       const char *scratch)
{
    const struct sbx_layer *typed = &exam->flags->typed;
    const char *temp = exam->policy->shared_temp;
    if (!temp || sbx_file_kind(temp) != SBX_FILE_ABSENT)
        return sbx_layer_words(arena, typed);
    struct sbx_layer flags = {0};
    for (size_t i = 0; i < typed->count; i++)
        if (typed->items[i].option != SBX_OPTION_TEMP)
            SBX_APPEND(arena, &flags, typed->items[i]);
    SBX_APPEND(arena, &flags,
               (struct sbx_setting){SBX_OPTION_TEMP, sbx_path_join(arena, scratch, "temp")});
    return sbx_layer_words(arena, &flags);
}

/* Nor must it leave the cache folder. */
static bool make_request(struct sbx_arena *arena, const struct sbx_examination *exam,
                         const struct sbx_live_probes *live, const char *status_file,
                         struct sbx_child_request *request, struct sbx_error *err)
{
    const struct sbx_policy *policy = exam->policy;
    *request = (struct sbx_child_request){.env = sbx_env_all(arena),
                                          .timeout_ms = LIMIT_SECONDS * 1000,
                                          .output_limit = OUTPUT_LIMIT};
    if (sbx_this_os == SBX_OS_LINUX && policy->cache &&
        sbx_file_kind(policy->cache) == SBX_FILE_ABSENT)
        sbx_environment_set(arena, &request->env, "XDG_CACHE_HOME",
                            sbx_path_join(arena, live->scratch, "cache"));
    /* Or the trial would leave a record of itself, and sweep the runs that were killed. */
    if (sbx_this_os == SBX_OS_LINUX)
        sbx_environment_set(arena, &request->env, "SBX_STATE_FOLDER",
                            sbx_path_join(arena, live->scratch, "state"));

    const char *own = NULL;
    if (!sbx_own_path(arena, &own, err))
        return false;
    const char *start[] = {own, "run", "--no-renewal", "--status-file", status_file};
    sbx_strings_extend(arena, &request->argv, (struct sbx_strings){start, SBX_COUNT(start)});
    sbx_strings_extend(arena, &request->argv, policy_words(arena, exam, live->scratch));
    if (live->host_rule)
        sbx_strings_extend(
            arena, &request->argv,
            (struct sbx_strings){(const char *[]){"--allow-host", live->host_rule}, 2});
    if (policy->only_readable.count)
        sbx_strings_extend(arena, &request->argv,
                           (struct sbx_strings){(const char *[]){"--allow-read", live->probes}, 2});
    sbx_strings_add(arena, &request->argv, "--");
    sbx_strings_extend(arena, &request->argv, sbx_live_probes_command(arena, live));
    return true;
}

static json_t *describe_launch(struct sbx_arena *arena, const json_t *status,
                               const struct sbx_child_result *result, bool reported)
{
    const char *error = sbx_json_get_text(status, "error");
    if (!error && !reported)
        error = result->errors.size ? sbx_one_line(arena, result->errors.data) : "it said nothing";
    unsigned code = result->exit_code;
    return json_pack(
        "{sb sb sb si ss so so}", "started", json_is_true(json_object_get(status, "started")),
        "reported", reported, "timed_out", result->timed_out, "limit_seconds", LIMIT_SECONDS,
        "exit", code > 0xFFFF ? sbx_format(arena, "0x%08X", code) : sbx_format(arena, "%u", code),
        "error", sbx_json_text(error), "check", sbx_json_text(sbx_json_get_text(status, "check")));
}

static bool launch(struct sbx_arena *arena, struct sbx_examination *exam, struct sbx_error *err)
{
    struct sbx_live_probes live;
    struct sbx_child_request request;
    struct sbx_child_result result;
    if (!sbx_live_probes_prepare(arena, exam->policy, &live, err))
        return false;
    const char *status_file = sbx_path_join(arena, live.scratch, "status.json");
    if (!make_request(arena, exam, &live, status_file, &request, err) ||
        !sbx_child_run(arena, &request, &result, err))
        return false;

    json_t *status = NULL;
    if (!sbx_json_load(arena, status_file, OUTPUT_LIMIT, &status, err))
        status = NULL;
    exam->launch_started = json_is_true(json_object_get(status, "started"));
    json_t *probes = sbx_live_probes_witness(arena, exam, &live, &result.out);
    json_object_set_new(exam->facts, "launch",
                        describe_launch(arena, status, &result, probes != NULL));
    if (sbx_json_get_text(status, "check"))
        sbx_refusal_add(exam, sbx_json_get_text(status, "check"),
                        sbx_json_get_text(status, "error"), sbx_json_get_text(status, "fix"));
    if (probes)
        json_object_set_new(exam->facts, "probes", probes);
    else
        sbx_topic_skip(exam, "probes", "no probe ran");
    return true;
}

void sbx_launch_examine(struct sbx_examination *exam)
{
    const char *reason = reason_not_to_launch(exam);
    if (!reason) {
        struct sbx_arena decoys = {0};
        struct sbx_error err;
        sbx_interrupts_catch(); /* so that Ctrl+C leaves no decoy behind */
        if (!launch(&decoys, exam, &err)) {
            sbx_refusal_add(exam, "launch.start", err.message, err.fix);
            reason = "the launch could not be prepared";
        }
        sbx_arena_free(&decoys);
    }
    if (reason) {
        sbx_topic_skip(exam, "launch", reason);
        sbx_topic_skip(exam, "probes", reason);
    }
}
