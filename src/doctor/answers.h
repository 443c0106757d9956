/* A decision in words, with the flag that would reverse it. */
#ifndef SBX_DOCTOR_ANSWERS_H
#define SBX_DOCTOR_ANSWERS_H

#include "sandbox/decide.h"

struct sbx_answer {
    bool allowed;
    bool unknown; /* then it is not `allowed` either */
    const char *because;
    const char *change; /* the flag that would reverse it, or NULL */
    bool is_swept;      /* allowed, but then quarantined; `change` would keep it */
};

struct sbx_answer sbx_answer_word(struct sbx_arena *arena, const struct sbx_policy *policy,
                                  const struct sbx_decision *decision);

/* Of the policy alone, for a resolved path. */
struct sbx_answer sbx_ruling_word(struct sbx_arena *arena, const struct sbx_policy *policy,
                                  const char *path, struct sbx_ruling ruling);

/* The reasons alone. */
const char *sbx_ground_word(struct sbx_arena *arena, const struct sbx_policy *policy,
                            struct sbx_ruling ruling);
const char *sbx_guarded_name_word(struct sbx_arena *arena, const char *name);

/* The change that takes a rule back. */
const char *sbx_drop_word(struct sbx_arena *arena, const char *origin);

/* A new reference. */
json_t *sbx_answer_to_json(const struct sbx_answer *answer);

#endif
