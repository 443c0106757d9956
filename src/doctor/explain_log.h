/* What a policy refuses of the paths and hosts in a command's output. */
#ifndef SBX_DOCTOR_EXPLAIN_LOG_H
#define SBX_DOCTOR_EXPLAIN_LOG_H

#include "sandbox/denials.h"

#define SBX_LARGEST_LOG (64 << 20)

struct sbx_log_findings {
    struct sbx_denials denials;
    bool has_nameless_refusal; /* a proxy refused something, and the log complains of no host */
};

/* A denial's count is that of the lines that name it. Relative paths count from the workspace. */
bool sbx_explain_log(struct sbx_arena *arena, const struct sbx_policy *policy,
                     struct sbx_buffer log, struct sbx_log_findings *found, struct sbx_error *err);

#endif
