#ifndef SBX_CACHE_FURNISH_H
#define SBX_CACHE_FURNISH_H

#include "policy/policy.h"

/* Makes the policy's cache this project's, and puts the policy's loans in it. One that cannot be
 * put there is left out: its tool then fetches its own. */
bool sbx_cache_furnish(const struct sbx_policy *policy, struct sbx_error *err);

#endif
