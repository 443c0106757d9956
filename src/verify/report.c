#include "verify/report.h"

#include <string.h>

static json_t *answer_to_json(enum sbx_yes_no answer)
{
    return answer == SBX_ANSWER_UNKNOWN ? json_null() : json_boolean(answer == SBX_ANSWER_YES);
}

const char *sbx_case_tried(struct sbx_arena *arena, const struct sbx_case *item)
{
    struct sbx_strings words = sbx_shape_words(arena, json_object_get(item->definition, "probe"));
    for (size_t i = 0; i < words.count; i++)
        if (!*words.items[i] || strchr(words.items[i], ' '))
            words.items[i] = sbx_format(arena, "\"%s\"", words.items[i]);
    return sbx_format(arena, "sbx-probe-%s", sbx_join(arena, words, " "));
}

static json_t *case_to_json(const struct sbx_case *item)
{
    json_t *classes = json_object_get(item->definition, "classes");
    return json_pack("{s:s, s:s, s:s, s:s, s:o, s:s}", "id", item->id, "family", item->family,
                     "claim", item->claim, "expect", sbx_expectation_names[item->expect], "classes",
                     classes ? json_incref(classes) : json_array(), "hash", item->hash);
}

static json_t *probe_to_json(const struct sbx_case_result *result)
{
    struct sbx_arena scratch = {0};
    const struct sbx_trial *trial = &result->confined;
    json_t *probe = json_pack("{s:b, s:o, s:o, s:o, s:o, s:s}", "ran", trial->ran, "code",
                              trial->ran ? json_integer(trial->code) : json_null(), "name",
                              sbx_json_text(trial->code_name), "call", sbx_json_text(trial->call),
                              "saw_decoy", answer_to_json(trial->saw_decoy), "tried",
                              sbx_case_tried(&scratch, result->item));
    sbx_arena_free(&scratch);
    return probe;
}

static json_t *result_to_json(const struct sbx_case_result *result)
{
    json_t *object = case_to_json(result->item);
    json_object_update_new(
        object,
        json_pack("{s:s, s:o, s:b, s:b, s:I, s:{s:o}, s:o, s:{s:o, s:o}}", "status",
                  sbx_case_status_names[result->status], "reason", sbx_json_text(result->reason),
                  "stale_gap", result->stale_gap, "unconfirmed", result->unconfirmed, "duration_ms",
                  (json_int_t)result->duration_ms, "control", "effect",
                  answer_to_json(result->control.effect), "probe", probe_to_json(result), "witness",
                  "effect", answer_to_json(result->confined.effect), "detail",
                  sbx_json_text(result->confined.detail)));
    return object;
}

static json_t *summary_to_json(struct sbx_case_results results)
{
    static const enum sbx_case_status order[] = {SBX_CASE_PASS, SBX_CASE_FAIL, SBX_CASE_KNOWN_GAP,
                                                 SBX_CASE_SKIP, SBX_CASE_ERROR};
    json_t *summary = json_object();
    for (size_t i = 0; i < SBX_COUNT(order); i++)
        json_object_set_new(summary, sbx_case_status_names[order[i]],
                            json_integer((json_int_t)sbx_results_count(results, NULL, order[i])));
    return summary;
}

static json_t *policy_to_json(const struct sbx_decoy_policy *policy)
{
    return policy ? json_pack("{s:s, s:o, s:s*}", "hash", policy->hash, "grants",
                              sbx_json_texts(policy->grants), "left_out", policy->left_out)
                  : NULL;
}

static json_t *subject_to_json(const struct sbx_verification *run)
{
    return json_pack(
        "{s:o, s:o, s:s?, s:s*, s:s*, s:s, s:s?, s:o*}", "name", sbx_json_text(run->subject.name),
        "version", sbx_json_text(run->subject.version), "mode", run->subject.mode, "level",
        run->subject.level.name, "level_reason", run->subject.level.reason, "launcher",
        run->subject.hash, "gaps", run->gaps.hash ? run->gaps.hash : run->own_gaps.hash, "policy",
        policy_to_json(run->subject.policy));
}

json_t *sbx_report_build(const struct sbx_verification *run)
{
    char started[sizeof "2026-12-31T10:00:00Z"] = "";
    (void)strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", gmtime(&run->started));
    json_t *results = json_array();
    for (size_t i = 0; i < run->results.count; i++)
        json_array_append_new(results, result_to_json(&run->results.items[i]));
    for (size_t i = 0; i < run->defaults.count; i++)
        json_object_set_new(json_array_get(results, i), "default_status",
                            json_string(sbx_case_status_names[run->defaults.items[i].status]));
    return json_pack("{s:s, s:{s:s, s:s}, s:o, s:o, s:o, s:o, s:b, s:s, s:I, s:o, s:o}", "schema",
                     "sbx-report/1", "tool", "version", SBX_VERSION, "suite", run->suite.hash,
                     "host", sbx_host_to_json(&run->host), "subject", subject_to_json(run), "label",
                     sbx_json_text(run->label), "only", sbx_json_texts(run->only), "strict",
                     run->strict, "started", started, "duration_ms", (json_int_t)run->duration_ms,
                     "summary", summary_to_json(run->results), "results", results);
}

json_t *sbx_report_list(const struct sbx_suite *suite)
{
    json_t *cases = json_array();
    for (size_t i = 0; i < suite->count; i++)
        json_array_append_new(cases, case_to_json(&suite->items[i]));
    return json_pack("{s:o}", "cases", cases);
}
