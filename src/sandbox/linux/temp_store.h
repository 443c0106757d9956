/* The disk behind a run's private /tmp and /var/tmp, so that they do not fill the memory. It is a
 * folder in the host's /var/tmp, which no sandbox sees. */
#ifndef SBX_SANDBOX_LINUX_TEMP_STORE_H
#define SBX_SANDBOX_LINUX_TEMP_STORE_H

#include "policy/policy.h"

/* Its subfolders "0" and "1" are the two. Freeing the arena removes it, and those that killed runs
 * have left. NULL if the host has no fit place. */
const char *sbx_temp_store_make(struct sbx_arena *arena, const struct sbx_policy *policy);

#endif
