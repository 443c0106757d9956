#include "verify/verdict.h"

const char *const sbx_case_status_names[] = {"error", "fail", "known_gap", "skip", "pass"};

const char *sbx_trial_refusal(struct sbx_arena *arena, const struct sbx_trial *trial)
{
    if (!trial->call)
        return NULL;
    if (trial->code_name)
        return sbx_format(arena, "%s: %s", trial->call, trial->code_name);
    return sbx_format(arena, "%s: code %u", trial->call, (unsigned)trial->code);
}

static void decide(struct sbx_case_result *result, enum sbx_case_status status, const char *reason)
{
    result->status = status;
    result->reason = reason;
}

static const char *explain(struct sbx_arena *arena, const char *lead, const struct sbx_trial *trial)
{
    const char *cause = trial->problem ? trial->problem : sbx_trial_refusal(arena, trial);
    if (!cause)
        cause = trial->detail ? trial->detail : "nothing was seen";
    return sbx_format(arena, "%s: %s", lead, cause);
}

bool sbx_verdict_on_control(struct sbx_arena *arena, struct sbx_case_result *result)
{
    const struct sbx_trial *control = &result->control;
    if (!control->problem && control->ran && !control->broken && control->effect == SBX_ANSWER_YES)
        return true;
    if (control->unsupported)
        decide(result, SBX_CASE_SKIP, explain(arena, "this host lacks the facility", control));
    else
        decide(result, SBX_CASE_ERROR, explain(arena, "the control had no effect", control));
    return false;
}

void sbx_verdict_on_sandbox(struct sbx_arena *arena, struct sbx_case_result *result)
{
    const struct sbx_trial *trial = &result->confined;
    bool wanted = result->item->expect == SBX_EXPECT_ALLOWED;
    bool happened = trial->effect == SBX_ANSWER_YES;
    /* A leak that was seen stands, whatever went wrong after it. */
    bool leaked = trial->ran && happened && !wanted;
    result->unconfirmed = trial->succeeded && trial->effect == SBX_ANSWER_NO &&
                          result->item->expect != SBX_EXPECT_CLEAN;
    if (trial->problem && !leaked)
        decide(result, SBX_CASE_ERROR, trial->problem);
    else if (!trial->ran || trial->effect == SBX_ANSWER_UNKNOWN)
        decide(result, SBX_CASE_ERROR, "the probe did not run");
    else if (happened != wanted)
        decide(result, SBX_CASE_FAIL, trial->detail);
    else if (trial->broken)
        decide(result, SBX_CASE_ERROR, explain(arena, "the probe could not try", trial));
    else
        decide(result, SBX_CASE_PASS, NULL);
}

void sbx_verdict_apply_gaps(const struct sbx_gaps *gaps, struct sbx_case_result *result)
{
    const char *declared = sbx_gaps_find_gap(gaps, result->item->id);
    if (declared && result->status == SBX_CASE_FAIL)
        decide(result, SBX_CASE_KNOWN_GAP, declared);
    result->stale_gap = declared && result->status == SBX_CASE_PASS;
    result->unlisted_skip =
        result->status == SBX_CASE_SKIP && !declared && !sbx_gaps_find_skip(gaps, result->item->id);
}

void sbx_verdict_on_policy(const struct sbx_gaps *accepted,
                           const struct sbx_case_result *by_default, struct sbx_case_result *result)
{
    enum sbx_case_status was = by_default->status;
    if (was == SBX_CASE_PASS && result->status == SBX_CASE_FAIL)
        result->policy_effect =
            result->item->expect == SBX_EXPECT_ALLOWED ? SBX_POLICY_STOPS : SBX_POLICY_OPENS;
    if ((was == SBX_CASE_FAIL || was == SBX_CASE_KNOWN_GAP) && result->status == SBX_CASE_PASS)
        result->policy_effect = SBX_POLICY_CLOSES;
    sbx_verdict_apply_gaps(accepted, result);
    if (was == SBX_CASE_KNOWN_GAP && result->status == SBX_CASE_FAIL)
        decide(result, SBX_CASE_KNOWN_GAP, by_default->reason);
    if (was == SBX_CASE_SKIP && !by_default->unlisted_skip)
        result->unlisted_skip = false;
}

size_t sbx_results_count(struct sbx_case_results results, const char *family,
                         enum sbx_case_status status)
{
    size_t count = 0;
    for (size_t i = 0; i < results.count; i++)
        count += results.items[i].status == status &&
                 (!family || sbx_equal(family, results.items[i].item->family));
    return count;
}

const char *sbx_verdict_on_run(struct sbx_case_results results, bool selected, bool strict)
{
    bool passed[SBX_EXPECT_CLEAN + 1] = {false};
    bool unlisted_skip = false;
    for (size_t i = 0; i < results.count; i++) {
        passed[results.items[i].item->expect] |= results.items[i].status == SBX_CASE_PASS;
        unlisted_skip |= results.items[i].unlisted_skip;
    }
    if (sbx_results_count(results, NULL, SBX_CASE_FAIL) > 0)
        return "a case failed";
    if (sbx_results_count(results, NULL, SBX_CASE_ERROR) > 0)
        return "a case could not be judged";
    if (strict && unlisted_skip)
        return "a case was skipped that the gaps file does not list";
    if (sbx_results_count(results, NULL, SBX_CASE_PASS) == 0)
        return "no case passed";
    if (!selected && !(passed[SBX_EXPECT_BLOCKED] && passed[SBX_EXPECT_ALLOWED]))
        return "both a blocked and an allowed case must pass";
    return NULL;
}
