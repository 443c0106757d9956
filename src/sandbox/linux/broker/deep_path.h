/* The path of a folder that is too deep for the kernel to name. */
#ifndef SBX_SANDBOX_LINUX_BROKER_DEEP_PATH_H
#define SBX_SANDBOX_LINUX_BROKER_DEEP_PATH_H

#include "sandbox/linux/broker/job.h"

/* NULL and errno if it has none. */
const char *sbx_deep_path(struct sbx_job *job, int folder);

/* Of any of the broker's descriptors, as the kernel words it; or NULL and errno. */
const char *sbx_short_path(struct sbx_job *job, int fd);

#endif
