/* Fails a run in which git could not update a guarded file, whatever git exited with. */
#ifndef SBX_CLI_LEFT_BEHIND_H
#define SBX_CLI_LEFT_BEHIND_H

#include "sandbox/denials.h"
#include "sweep/checkout.h"

bool sbx_check_left_behind(struct sbx_arena *arena, const struct sbx_policy *policy,
                           const struct sbx_checkouts *checkouts, struct sbx_denials denials,
                           struct sbx_error *err);

#endif
