#ifndef SBX_SANDBOX_LINUX_ALIASES_H
#define SBX_SANDBOX_LINUX_ALIASES_H

#include "policy/policy.h"

/* A file system can be mounted twice, as WSL and ostree systems do with the one that holds the
 * home folders. Returns the rules, and a copy for each other place where their files appear. */
struct sbx_rules sbx_with_mount_aliases(struct sbx_arena *arena, struct sbx_rules rules);

#endif
