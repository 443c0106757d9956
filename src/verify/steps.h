/* What the harness does around a probe: a case's "fixture", "during", "after" and "litter". */
#ifndef SBX_VERIFY_STEPS_H
#define SBX_VERIFY_STEPS_H

#include "verify/probe_run.h"

struct sbx_case_run {
    struct sbx_fixture fixture;
    const struct sbx_subject *subject; /* NULL in a control */
    uint32_t timeout_ms;
    struct sbx_probe_run main;
    struct sbx_probe_run neighbour;
    const char *git_errors; /* what the host's git last printed, or NULL */
    bool unsupported;       /* a step failed because this host lacks something */
};

/* `steps` may be NULL. */
bool sbx_steps_check(const json_t *steps, const char *where, struct sbx_error *err);
bool sbx_steps_take(struct sbx_case_run *stage, const json_t *steps, struct sbx_error *err);
/* Takes only those that run the host's git. */
bool sbx_steps_repeat_git(struct sbx_case_run *stage, const json_t *steps, struct sbx_error *err);

#endif
