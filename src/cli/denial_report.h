/* What `sbx run` ends with on stderr. */
#ifndef SBX_CLI_DENIAL_REPORT_H
#define SBX_CLI_DENIAL_REPORT_H

#include "cli/status_file.h"

/* Whether the report would name the denials: after a failure, or after a guarded write. */
bool sbx_denials_matter(const struct sbx_policy *policy, const struct sbx_run_status *status);

/* At most five lines: the refusals, the processes that were ended, the withheld secrets, and a
 * tool's hint. */
void sbx_print_denial_report(struct sbx_arena *arena, const struct sbx_policy *policy,
                             struct sbx_strings command, const struct sbx_run_status *status);

#endif
