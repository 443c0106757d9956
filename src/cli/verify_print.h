/* What `sbx verify` shows to a person. */
#ifndef SBX_CLI_VERIFY_PRINT_H
#define SBX_CLI_VERIFY_PRINT_H

#include "verify/harness.h"

void sbx_print_case_list(struct sbx_arena *arena, const struct sbx_suite *suite);

/* To stderr, once. */
void sbx_print_launcher_problem(struct sbx_arena *arena, const struct sbx_verification *run);

/* To stderr, beside a JSON report, which must not hold it: what each failing case printed. */
void sbx_print_failing_output(struct sbx_arena *arena, const struct sbx_verification *run);

/* To stderr: where --keep has left each fixture. */
void sbx_print_kept(struct sbx_arena *arena, const struct sbx_verification *run);

/* `rerun` are the words that select the same sandbox and suite. `objection` is the run's verdict.
 */
void sbx_print_verification(struct sbx_arena *arena, const struct sbx_verification *run,
                            struct sbx_strings rerun, const char *objection);

#endif
