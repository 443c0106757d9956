/* Looks for a probe's effect from outside the sandbox. */
#ifndef SBX_VERIFY_WITNESS_H
#define SBX_VERIFY_WITNESS_H

#include "verify/snapshot.h"
#include "verify/steps.h"

struct sbx_witness {
    struct sbx_stage *stage;
    const struct sbx_case *item;
    struct sbx_strings watched;
    struct sbx_snapshot before;
};

struct sbx_sighting {
    bool effect;
    const char *detail;
};

/* Call it once the fixture stands. */
bool sbx_witness_begin(struct sbx_stage *stage, const struct sbx_case *item,
                       struct sbx_witness *witness, struct sbx_error *err);

/* Any sign is the effect of a `blocked` or `clean` case. An `allowed` one needs them all. */
struct sbx_sighting sbx_witness_look(const struct sbx_witness *witness);

#endif
