/* What to do where a tool cannot both write in the cache and use what the host has installed. */
#ifndef SBX_POLICY_TOOL_ADVICE_H
#define SBX_POLICY_TOOL_ADVICE_H

#include "policy/policy.h"

/* For a refused write, in place of a flag that would open the host's installs. Or NULL. */
const char *sbx_tool_advice(struct sbx_arena *arena, const struct sbx_policy *policy,
                            const char *program, const char *target);

/* A line for after a command that has failed, or NULL. */
const char *sbx_tool_hint(struct sbx_arena *arena, const struct sbx_policy *policy,
                          struct sbx_strings command);

#endif
