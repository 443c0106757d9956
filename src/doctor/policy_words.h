#ifndef SBX_DOCTOR_POLICY_WORDS_H
#define SBX_DOCTOR_POLICY_WORDS_H

#include "policy/policy.h"

/* The words that give a child sbx, started in the same folder, the same flags. */
struct sbx_strings sbx_policy_words(struct sbx_arena *arena, const struct sbx_policy_flags *flags);

#endif
