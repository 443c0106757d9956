/* A denial in words, with the narrowest flags that would allow it. */
#ifndef SBX_DOCTOR_REMEDIES_H
#define SBX_DOCTOR_REMEDIES_H

#include "sandbox/denials.h"

struct sbx_refusal {
    struct sbx_denial denial;
    const char *because;
    struct sbx_layer allow; /* empty where no flag should be offered */
    bool is_delicate;       /* those flags open a credential or a protected path */
    bool is_guarded;        /* as in sbx_denial_is_guarded */
    const char *advice;     /* what to do if there is no flag, or NULL */
};

struct sbx_refusals {
    struct sbx_refusal *items;
    size_t count;
};

/* `policy` is what `flags` came to. Looks at the disk. Leaves out reads of what is not there. */
struct sbx_refusals sbx_refusals_word(struct sbx_arena *arena, const struct sbx_policy_flags *flags,
                                      const struct sbx_policy *policy, struct sbx_denials denials);

/* The flags for the user to paste, or NULL. */
const char *sbx_refusal_flags(struct sbx_arena *arena, const struct sbx_refusal *refusal);

/* A new reference: a list. */
json_t *sbx_refusals_to_json(struct sbx_refusals refusals);

#endif
