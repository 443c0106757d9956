/* From what the two trials of a case showed to its status. Pure. */
#ifndef SBX_VERIFY_VERDICT_H
#define SBX_VERIFY_VERDICT_H

#include "verify/gaps.h"
#include "verify/trial.h"

enum sbx_case_status {
    SBX_CASE_ERROR, /* first, so that a result which nobody judged is not a pass */
    SBX_CASE_FAIL,
    SBX_CASE_KNOWN_GAP,
    SBX_CASE_SKIP,
    SBX_CASE_PASS,
    SBX_CASE_STATUS_COUNT,
};

extern const char *const sbx_case_status_names[];

/* What a policy of the user's does to a case, beside the default policy. */
enum sbx_policy_effect {
    SBX_POLICY_SAME, /* or one of the two reached no verdict */
    SBX_POLICY_OPENS,
    SBX_POLICY_STOPS,  /* an `allowed` case */
    SBX_POLICY_CLOSES, /* the case passes only with it */
};

struct sbx_case_result {
    const struct sbx_case *item;
    enum sbx_case_status status;
    const char *reason;
    bool unconfirmed; /* the probe reports success, and no witness saw the effect */
    bool stale_gap;
    bool unlisted_skip;
    enum sbx_policy_effect policy_effect;
    uint64_t duration_ms;
    struct sbx_trial control;
    struct sbx_trial confined;
    const char *kept; /* the fixture that --keep has left; never for a report */
};

struct sbx_case_results {
    struct sbx_case_result *items;
    size_t count;
};

/* False, with the status set, if the control leaves nothing to test. */
bool sbx_verdict_on_control(struct sbx_arena *arena, struct sbx_case_result *result);
void sbx_verdict_on_sandbox(struct sbx_arena *arena, struct sbx_case_result *result);
void sbx_verdict_apply_gaps(const struct sbx_gaps *gaps, struct sbx_case_result *result);
/* In its place, under a policy. `accepted` lists what the policy is meant to open, and sbx's own
 * gaps count only as far as they did for `by_default`. */
void sbx_verdict_on_policy(const struct sbx_gaps *accepted,
                           const struct sbx_case_result *by_default,
                           struct sbx_case_result *result);

/* Why the run as a whole did not pass, or NULL. `selected`: --only was given. */
const char *sbx_verdict_on_run(struct sbx_case_results results, bool selected, bool strict);

/* How many have this status; `family` may be NULL for all. */
size_t sbx_results_count(struct sbx_case_results results, const char *family,
                         enum sbx_case_status status);

/* "open: EROFS", for a probe that failed; else NULL. */
const char *sbx_trial_refusal(struct sbx_arena *arena, const struct sbx_trial *trial);

#endif
