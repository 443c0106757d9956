/* The profile that `sbx run --learn` writes. */
#ifndef SBX_DOCTOR_LEARNED_H
#define SBX_DOCTOR_LEARNED_H

#include "doctor/remedies.h"

/* What opens a credential or a protected path is there only as a comment. */
const char *sbx_learned_profile(struct sbx_arena *arena, struct sbx_refusals refusals,
                                const struct sbx_denials *denials);

#endif
