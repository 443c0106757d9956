/* Whether the broker makes a change. For spots in a root or a free zone. */
#ifndef SBX_SANDBOX_LINUX_BROKER_JUDGE_H
#define SBX_SANDBOX_LINUX_BROKER_JUDGE_H

#include "policy/ruling.h"
#include "sandbox/linux/broker/spot.h"
#include "sandbox/linux/broker/verdict.h"

/* Making an entry of this type, or writing to it. `source` is what would be moved there, or NULL.
 */
struct sbx_broker_verdict sbx_judge_making(struct sbx_job *job, const struct sbx_spot *spot,
                                           mode_t type, const struct sbx_spot *source);

/* Notes the refusal, and returns the call's result. */
long sbx_refuse(struct sbx_job *job, const struct sbx_spot *spot, enum sbx_action action,
                struct sbx_broker_verdict verdict);

#endif
