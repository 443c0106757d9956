/* Runs a case once, on a fixture of its own: as the control, or in the sandbox. */
#ifndef SBX_VERIFY_TRIAL_H
#define SBX_VERIFY_TRIAL_H

#include "verify/scratch.h"
#include "verify/subject.h"

#define SBX_LOOK_INTERVAL_MS 10

enum sbx_yes_no {
    SBX_ANSWER_UNKNOWN,
    SBX_ANSWER_NO,
    SBX_ANSWER_YES,
};

/* {0}: not run. Paths in its texts are placeholders again. */
struct sbx_trial {
    const char *problem; /* why it did not run to its end, or NULL */
    bool unsupported;    /* the harness or the probe found a facility missing */
    bool timed_out;

    bool ran;       /* the probe proved it */
    bool broken;    /* the probe did not get as far as trying */
    bool succeeded; /* by its own word */
    uint32_t code;
    const char *code_name;
    const char *call;
    enum sbx_yes_no saw_decoy;

    enum sbx_yes_no effect;
    const char *detail;

    /* The end of what the launcher and the probe's tools printed. It may name the user, so it is
     * for the terminal and never for a report. */
    const char *output;
    const char *fixture; /* its folder; likewise */

    /* While this is set, an effect may still come, and the rest is empty. */
    struct sbx_open_trial *open;
};

/* A NULL subject makes it the control. */
struct sbx_trial sbx_trial_run(struct sbx_arena *arena, struct sbx_scratch *scratch,
                               const struct sbx_subject *subject, const struct sbx_case *item,
                               uint32_t timeout_ms);

/* Looks again at a trial that is open, and closes it if its time is over. Never waits. */
void sbx_trial_follow_up(struct sbx_arena *arena, struct sbx_trial *trial);

#endif
