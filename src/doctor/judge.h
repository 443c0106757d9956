/* Facts and the check table give verdicts. Pure, so any machine's facts can be judged anywhere.
 *
 * Beside one member per topic, the facts have:
 *   os        "linux" or "windows"
 *   skipped   {TOPIC: why it was not looked at}
 *   errors    {TOPIC: why it could not be read}
 *   refusals  [{check, message, fix}]: errors of `sbx run`, each of which fails the check it names
 */
#ifndef SBX_DOCTOR_JUDGE_H
#define SBX_DOCTOR_JUDGE_H

#include "doctor/checks.h"

#define SBX_DOCTOR_SCHEMA "sbx-doctor/1"

enum {
    SBX_DIAGNOSIS_LIMIT = 4 * 1024 * 1024 /* bytes of a saved `--json` output */
};

struct sbx_finding {
    enum sbx_health health;
    const char *says;
    const char *fix; /* NULL for a skip */
    int rule;        /* its place in the check; -1 for a refusal or a missing fact */
};

struct sbx_outcome {
    const struct sbx_check *check;
    enum sbx_health health;
    const char *summary;
    struct {
        struct sbx_finding *items;
        size_t count;
    } problems;  /* the first few warnings and failures, worst first */
    size_t more; /* how many others there are */
};

struct sbx_diagnosis {
    struct sbx_outcome *items;
    size_t count;
    size_t totals[SBX_HEALTH_LEVELS];
};

/* A check is never ok on facts that are missing. */
struct sbx_diagnosis sbx_doctor_judge(struct sbx_arena *arena, struct sbx_checks checks,
                                      const json_t *facts);

/* A new reference: the `checks` of `--json`. */
json_t *sbx_diagnosis_to_json(struct sbx_arena *arena, const struct sbx_diagnosis *diagnosis);

/* Refuses what is not the `--json` output of this version of the format. */
bool sbx_doctor_document_check(const char *name, const json_t *document, struct sbx_error *err);

#endif
