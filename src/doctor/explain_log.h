/* What a policy refuses of the paths and hosts in a command's output. */
#ifndef SBX_DOCTOR_EXPLAIN_LOG_H
#define SBX_DOCTOR_EXPLAIN_LOG_H

#include "sandbox/denials.h"

#define SBX_LARGEST_LOG (64 << 20)

/* A denial's count is that of the lines that name it. Relative paths count from the workspace. */
bool sbx_explain_log(struct sbx_arena *arena, const struct sbx_policy *policy,
                     struct sbx_buffer log, struct sbx_denials *denials, struct sbx_error *err);

#endif
