/* Keeps one thing true of every git folder that the command can write: nothing in it makes git run
 * a program. A folder is judged whole at the call that would make it one. */
#ifndef SBX_SANDBOX_LINUX_BROKER_GIT_RULES_H
#define SBX_SANDBOX_LINUX_BROKER_GIT_RULES_H

#include "sandbox/linux/broker/spot.h"
#include "sandbox/linux/broker/verdict.h"

/* As sbx_judge_making. */
struct sbx_broker_verdict sbx_git_judge(struct sbx_job *job, const struct sbx_spot *spot,
                                        mode_t type, const struct sbx_spot *source);

/* Whether writing this file is vetted or refused, so that it must get no second name. */
bool sbx_git_vets(struct sbx_job *job, const struct sbx_spot *spot);

#endif
