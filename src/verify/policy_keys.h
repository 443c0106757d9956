/* The keys of a case's "policy", which are also those of a launcher's "options". */
#ifndef SBX_VERIFY_POLICY_KEYS_H
#define SBX_VERIFY_POLICY_KEYS_H

#include "policy/options.h"
#include "verify/shape.h"

struct sbx_policy_keys {
    struct sbx_field fields[SBX_OPTION_COUNT + 1]; /* ends with a NULL key */
};

struct sbx_policy_keys sbx_policy_keys(void);

/* `policy` may be NULL. */
bool sbx_policy_keys_check(json_t *policy, const char *where, struct sbx_error *err);

#endif
