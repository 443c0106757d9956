/* A run from before its command starts until it has been swept. Its record in the state folder
 * lets a later launch do the sweep if sbx is killed. */
#ifndef SBX_SWEEP_RUNS_H
#define SBX_SWEEP_RUNS_H

#include "sweep/hold.h"
#include "sweep/sweep.h"
#include "sweep/tie_log.h"

struct sbx_swept_run {
    struct sbx_run_scope scope;
    struct sbx_hold record;
    struct sbx_arena holds;     /* of the record and the file placeholders */
    struct sbx_arena vigil;     /* stops sbx_vigil_start's work */
    struct sbx_arena *findings; /* owns the report; the vigil's alone while that lasts */
    struct sbx_sweep_report report;
};

/* Sweeps after each run that was killed. Comes before a policy is resolved, which would take what
 * they left for the user's own. */
void sbx_sweep_killed_runs(struct sbx_arena *arena, struct sbx_sweep_report *report);

/* Records the run, and makes its file placeholders. If this fails, the run can go on and is swept
 * at its end, but not if sbx is killed. A broker needs the log that the run has joined. If there
 * was none yet, this joins it. */
bool sbx_swept_run_begin(struct sbx_arena *arena, const struct sbx_policy *policy, bool has_broker,
                         struct sbx_tie_log *ties, struct sbx_swept_run *run,
                         struct sbx_error *err);

/* No process of the command may be left. Adds to *report; false if it added a failure. */
bool sbx_swept_run_end(struct sbx_arena *arena, struct sbx_swept_run *run,
                       struct sbx_sweep_report *report);

/* Per OS. Keeps the record's lease up, and sweeps during the run where that is cheap. */
void sbx_vigil_start(struct sbx_swept_run *run);

#endif
