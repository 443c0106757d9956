/* The first step of each backend's sbx_decide. */
#ifndef SBX_SANDBOX_QUESTION_H
#define SBX_SANDBOX_QUESTION_H

#include "sandbox/decide.h"

/* Resolves the path, and takes the policy's word for it. False for a dead end, which is final. */
bool sbx_decide_by_policy(struct sbx_arena *arena, const struct sbx_policy *policy,
                          const char *path, enum sbx_action action, struct sbx_decision *decision);

void sbx_overrule(struct sbx_decision *decision, bool allowed, enum sbx_reason reason,
                  const char *place);

/* The part of a git folder within `guarded` that holds the path and steers git, or NULL. */
const char *sbx_steering_part(struct sbx_arena *arena, const char *guarded, const char *path);

#endif
