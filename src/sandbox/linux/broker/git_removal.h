/* A courtesy, and no protection: any program can remove what is not guarded. */
#ifndef SBX_SANDBOX_LINUX_BROKER_GIT_REMOVAL_H
#define SBX_SANDBOX_LINUX_BROKER_GIT_REMOVAL_H

#include "sandbox/linux/broker/job.h"

/* Whether the caller is git, and is setting out to remove a worktree, submodule or nested
 * repository that cannot go whole. */
bool sbx_git_would_half_remove(struct sbx_job *job, const char *path);

#endif
