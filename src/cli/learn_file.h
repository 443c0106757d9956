/* The file of `sbx run --learn`. */
#ifndef SBX_CLI_LEARN_FILE_H
#define SBX_CLI_LEARN_FILE_H

#include "cli/status_file.h"

/* Sets flags->learn_file. Makes the file if it is absent, so that it can be protected like any
 * other; one that is there stays as it is until the command has run. */
bool sbx_learn_claim(struct sbx_arena *arena, const char *typed, struct sbx_policy_flags *flags,
                     struct sbx_error *err);

/* Fails if the file is one that the run reads or writes for another purpose. */
bool sbx_learn_check(struct sbx_arena *arena, const struct sbx_policy_flags *flags,
                     const struct sbx_policy *policy, struct sbx_error *err);

bool sbx_learn_save(struct sbx_arena *arena, const char *path, const struct sbx_run_status *status,
                    struct sbx_error *err);

#endif
