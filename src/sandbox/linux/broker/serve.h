#ifndef SBX_SANDBOX_LINUX_BROKER_SERVE_H
#define SBX_SANDBOX_LINUX_BROKER_SERVE_H

#include "sandbox/linux/broker/job.h"

/* Judges one call, makes it and answers it. Frees the job's arena. */
void sbx_serve(struct sbx_job *job, const struct seccomp_notif *notice);

void sbx_answer_call(const struct sbx_broker *broker, uint64_t id, long result);

#endif
