/* Runs that overlap in a root. Their brokers take turns there, and each learns of the others' ties
 * before it judges. Both go through sweep/tie_log.h; without that file a run is on its own. */
#ifndef SBX_SANDBOX_LINUX_BROKER_OVERLAP_H
#define SBX_SANDBOX_LINUX_BROKER_OVERLAP_H

#include "sandbox/linux/broker/job.h"

struct sbx_overlap *sbx_overlap_make(struct sbx_arena *arena, const struct sbx_launch *launch);

/* Waits for this run's turn, which its threads share. Sets errno if it fails. */
bool sbx_overlap_enter(struct sbx_job *job);
void sbx_overlap_leave(struct sbx_job *job);

/* Takes in what the others have told since the last time. Sets errno if it fails. */
bool sbx_overlap_listen(struct sbx_job *job);

#endif
