/* The file of `sbx run --status-file`. */
#ifndef SBX_CLI_STATUS_FILE_H
#define SBX_CLI_STATUS_FILE_H

#include "doctor/remedies.h"
#include "sandbox/run.h"
#include "sweep/sweep.h"

struct sbx_run_status {
    struct sbx_run_result result;
    struct sbx_sweep_report sweep;
    struct sbx_denials denials;
    struct sbx_refusals refusals;    /* the same in words, if anything will show them */
    const struct sbx_error *failure; /* NULL if sbx itself did not fail */
    bool keeps_exit_code;            /* the command's own, in spite of that failure */
};

/* Where the file that a flag names lies. Fails if a planted link leads to its folder. */
bool sbx_output_place(struct sbx_arena *arena, const char *flag, const char *typed,
                      const struct sbx_policy_flags *flags, const char **path,
                      struct sbx_error *err);

/* Sets *path, and writes a first version there: that proves that the file can be written, and no
 * status of an earlier run is left if sbx is killed. */
bool sbx_status_claim(struct sbx_arena *arena, const char *typed,
                      const struct sbx_policy_flags *flags, const char **path,
                      struct sbx_error *err);

bool sbx_status_save(struct sbx_arena *arena, const char *path, const struct sbx_run_status *status,
                     struct sbx_error *err);

#endif
