/* The sweep cannot tell the command's work from the user's. So it looks only at what the broker
 * asks it to, through the run's record. */
#ifndef SBX_SANDBOX_LINUX_BROKER_NEEDS_H
#define SBX_SANDBOX_LINUX_BROKER_NEEDS_H

#include "sandbox/linux/broker/job.h"

/* False if that cannot be recorded. */
bool sbx_broker_need(struct sbx_job *job, enum sbx_sweep_need need);

#endif
