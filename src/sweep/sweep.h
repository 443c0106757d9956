/* The sweep: a name that is absent cannot be made read-only, so sbx looks afterwards at what has
 * appeared, and renames what the host would run. It deletes nothing. */
#ifndef SBX_SWEEP_SWEEP_H
#define SBX_SWEEP_SWEEP_H

#include "sweep/scope.h"

#define SBX_QUARANTINE_SUFFIX ".sbx-quarantined"
#define SBX_RUN_HAS_JUST_ENDED UINT64_MAX
#define SBX_RUN_GOES_ON (UINT64_MAX - 1)

struct sbx_quarantined {
    const char *path;
    const char *renamed; /* the whole new path */
    const char *reason;
};

struct sbx_sweep_report {
    struct sbx_quarantined *items;
    size_t count;
    struct sbx_strings failures; /* what could run on the host and is still there, as messages */
};

/* Takes only what was made by `end`, and looks at the steps at the least. Adds to *report. False if
 * it added a failure. */
bool sbx_sweep_scope(struct sbx_arena *arena, const struct sbx_run_scope *scope, uint64_t end,
                     struct sbx_sweep_report *report);

#endif
