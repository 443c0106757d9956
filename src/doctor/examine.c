#include "doctor/examine.h"

#include "base/system.h"
#include "doctor/expression.h"
#include "doctor/launch.h"

static json_t *describe_policy(const struct sbx_policy *policy)
{
    return json_pack("{ss so so sb sb so sn}", "mode", sbx_mode_name(policy->mode), "source",
                     sbx_json_text(policy->config_file ? policy->config_file : "the defaults"),
                     "workspace", sbx_json_text(policy->workspace), "read_only", policy->read_only,
                     "network", policy->network, "warnings", sbx_json_texts(policy->warnings),
                     "error");
}

static json_t *describe_policy_error(struct sbx_examination *exam, const struct sbx_error *err)
{
    const struct sbx_layer *typed = &exam->flags->typed;
    const struct sbx_setting *network = sbx_layer_last(typed, SBX_OPTION_NETWORK);
    struct sbx_error ignored;
    if (!sbx_mode_parse(sbx_layer_text(typed, SBX_OPTION_MODE), &exam->mode, &ignored))
        sbx_mode_parse(NULL, &exam->mode, &ignored);
    if (err->check)
        sbx_refusal_add(exam, err->check, err->message, err->fix);
    return json_pack("{ss sb s[] so so}", "mode", sbx_mode_name(exam->mode), "network",
                     network && !network->is_off, "warnings", "error", sbx_json_text(err->message),
                     "fix",
                     sbx_json_text(err->fix[0] ? err->fix : "Correct what the message names."));
}

static void examine_policy(struct sbx_examination *exam)
{
    struct sbx_policy *policy = sbx_alloc(exam->arena, 1, sizeof *policy);
    struct sbx_error err;
    if (!sbx_policy_resolve(exam->arena, exam->flags, policy, &err)) {
        json_object_set_new(exam->facts, "policy", describe_policy_error(exam, &err));
        return;
    }
    exam->policy = policy;
    exam->mode = policy->mode;
    json_object_set_new(exam->facts, "policy", describe_policy(policy));
}

static bool is_asked_for(struct sbx_arena *arena, struct sbx_checks checks, const char *topic)
{
    for (size_t i = 0; i < checks.count; i++)
        for (size_t n = 0; n < sbx_check_rule_count(checks.items[i]); n++)
            if (sbx_equal(sbx_first_name(arena, checks.items[i]->rules[n].subject), topic))
                return true;
    return false;
}

static const char *reason_to_skip(const struct sbx_examination *exam, const struct sbx_topic *topic,
                                  struct sbx_checks checks)
{
    if ((topic->needs & SBX_NEEDS_POLICY) && !exam->policy)
        return "there is no valid policy";
    if ((topic->needs & SBX_NEEDS_ELEVATED) && exam->mode != SBX_MODE_ELEVATED)
        return "for the elevated mode only";
    if (topic->is_slow && !is_asked_for(exam->arena, checks, topic->name))
        return "not asked for";
    return NULL;
}

static void gather_topics(struct sbx_examination *exam, const struct sbx_topic *topics,
                          struct sbx_checks checks)
{
    for (const struct sbx_topic *topic = topics; topic->name; topic++) {
        struct sbx_error err = {0};
        const char *reason = reason_to_skip(exam, topic, checks);
        json_t *found =
            reason ? sbx_topic_skip(exam, topic->name, reason) : topic->gather(exam, &err);
        if (found)
            json_object_set_new(exam->facts, topic->name, found);
        else if (err.message[0])
            sbx_topic_note_error(exam, topic->name, err.message);
    }
}

struct sbx_examination sbx_doctor_examine(struct sbx_arena *arena,
                                          const struct sbx_policy_flags *flags,
                                          struct sbx_checks checks)
{
    json_t *facts =
        json_pack("{ss s{} s{} s[]}", "os", sbx_os_name, "skipped", "errors", "refusals");
    struct sbx_examination exam = {
        .arena = arena, .flags = flags, .facts = sbx_json_keep(arena, facts)};
    examine_policy(&exam);
    gather_topics(&exam, sbx_topics_before_launch, checks);
    sbx_launch_examine(&exam);
    gather_topics(&exam, sbx_topics_after_launch, checks);
    return exam;
}
