/* Runs a suite against one sandbox. */
#ifndef SBX_VERIFY_HARNESS_H
#define SBX_VERIFY_HARNESS_H

#include "verify/decoy_policy.h"
#include "verify/host.h"
#include "verify/suite.h"
#include "verify/verdict.h"

#include <time.h>

struct sbx_verification {
    struct sbx_suite suite;
    struct sbx_subject subject;
    struct sbx_gaps gaps;     /* of --gaps */
    struct sbx_gaps own_gaps; /* sbx's, which excuse only its built-in cases */
    struct sbx_strings only;
    const char *label;
    bool strict;
    uint32_t timeout_ms; /* for each launch; 0: what the case says */
    void (*progress)(const char *message);

    /* What sbx_harness_run finds. */
    struct sbx_host host;
    struct sbx_case_results results;
    struct sbx_case_results defaults; /* if the subject has a policy: the same cases without it */
    time_t started;
    uint64_t duration_ms;
    const char *launcher_problem; /* why the first launch failed, and with it every case */
    const char *launcher_output;
};

/* Stops early, with results missing, once sbx_interrupted. */
void sbx_harness_run(struct sbx_arena *arena, struct sbx_scratch *scratch,
                     struct sbx_verification *run);

#endif
