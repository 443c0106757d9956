/* In a user namespace root's files seem to be nobody's, and ssh refuses to include a config that is
 * neither root's nor the user's. So the command sees a copy of its own in place of each. */
#ifndef SBX_SANDBOX_LINUX_SSH_CONFIGS_H
#define SBX_SANDBOX_LINUX_SSH_CONFIGS_H

#include "policy/policy.h"

/* Root's files that the command's ssh would read, each with its text as the stand-in. */
struct sbx_rules sbx_ssh_configs(struct sbx_arena *arena, const struct sbx_policy *policy);

#endif
