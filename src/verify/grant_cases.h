/* A case for each port and each secret variable that a policy gives the command. No built-in case
 * could know them. Each passes by default, and gets the same grant for a decoy under the policy. */
#ifndef SBX_VERIFY_GRANT_CASES_H
#define SBX_VERIFY_GRANT_CASES_H

#include "policy/policy.h"
#include "verify/suite.h"

/* Reads only the policy's openings and variables. */
bool sbx_grant_cases(struct sbx_arena *arena, const struct sbx_policy *policy,
                     struct sbx_suite *cases, struct sbx_error *err);

#endif
