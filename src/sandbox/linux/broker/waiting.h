/* Calls that may wait for ever. Their caller must still take its signals. */
#ifndef SBX_SANDBOX_LINUX_BROKER_WAITING_H
#define SBX_SANDBOX_LINUX_BROKER_WAITING_H

#include "sandbox/linux/broker/job.h"

#include <signal.h>

/* Interrupts a thread that waits, so that it looks at its caller. */
#define SBX_NUDGE SIGRTMIN

/* Repeats `attempt` for as long as it gives -EINTR, and the caller has no signal to take. */
long sbx_wait_for(struct sbx_job *job, long (*attempt)(struct sbx_job *, void *), void *argument);

#endif
