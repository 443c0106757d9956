/* Without a broker, nothing can refuse git's first step in removing a work tree that cannot go
 * whole. So git_front.sh comes first on PATH, where there is such a work tree under --git. */
#ifndef SBX_SANDBOX_LINUX_GIT_FRONT_H
#define SBX_SANDBOX_LINUX_GIT_FRONT_H

#include "sandbox/linux/plan.h"

/* Sets PATH in `own` if it is needed. `env` is the command's. */
void sbx_git_front_add_to_path(struct sbx_arena *arena, const struct sbx_plan *plan,
                               struct sbx_strings env, struct sbx_strings *own);

/* Makes it in the sandbox's own /dev if it is needed. Sets errno. */
bool sbx_git_front_make(const struct sbx_plan *plan);

#endif
