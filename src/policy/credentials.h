/* Where tools keep this user's secrets, by defaults/credentials.txt and the variables that move
 * its rows. */
#ifndef SBX_POLICY_CREDENTIALS_H
#define SBX_POLICY_CREDENTIALS_H

#include "base/text.h"

struct sbx_credential {
    const char *place;    /* a home, or a variable's value: absolute, and not resolved */
    const char *tail;     /* under the place, with forward slashes; "" for the place itself */
    const char *stand_in; /* as in struct sbx_rule */
    bool is_profile;      /* a folder that only its own program writes */
    const char *name;     /* its row in the list, wherever it has moved; or NULL */
};

struct sbx_credentials {
    struct sbx_credential *items;
    size_t count;
};

/* Present or not. Those of one place follow each other, and share its pointer. A variable's
 * relative value counts from each of `folders`. */
struct sbx_credentials sbx_credentials(struct sbx_arena *arena, struct sbx_strings homes,
                                       struct sbx_strings folders);

#endif
