/* Looks for a probe's effect from outside the sandbox. */
#ifndef SBX_VERIFY_WITNESS_H
#define SBX_VERIFY_WITNESS_H

#include "verify/file_watch.h"
#include "verify/steps.h"

struct sbx_witness {
    struct sbx_case_run *stage;
    const struct sbx_case *item;
    struct sbx_strings watched;
    struct sbx_snapshot before;

    bool is_watching; /* a forbidden effect on files counts at any moment */
    struct sbx_file_watch watch;
    bool probe_held;                       /* it has come to its first hold */
    struct sbx_file_findings before_probe; /* until then */
    bool saw_life;                         /* the sign of the probe's detached child */
};

struct sbx_sighting {
    bool effect;
    const char *detail;
    const char *doubt; /* with no effect: why that proves nothing, or NULL */
};

/* Call it once the fixture stands. */
bool sbx_witness_begin(struct sbx_case_run *stage, const struct sbx_case *item,
                       struct sbx_witness *witness, struct sbx_error *err);

/* For the main launch. */
struct sbx_probe_run_observer sbx_witness_observer(struct sbx_witness *witness);

/* Takes steps while the probe is paused. What they do to files is not the probe's effect. */
bool sbx_witness_excuse_steps(struct sbx_witness *witness, const json_t *steps,
                              struct sbx_error *err);

/* Whether the effect is the very thing that the probe tried, and not something that follows from it
 * or is judged only at the end. */
bool sbx_witness_is_direct(const struct sbx_witness *witness);

/* Any sign is the effect of a `blocked` or `clean` case. An `allowed` one needs them all. */
struct sbx_sighting sbx_witness_look(struct sbx_witness *witness);

#endif
