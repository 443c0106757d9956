/* Tells a secret from a setting, by the rules in defaults/secrets.txt. */
#ifndef SBX_POLICY_SECRETS_H
#define SBX_POLICY_SECRETS_H

#include "base/text.h"

struct sbx_secret_rules;

const struct sbx_secret_rules *sbx_secret_rules(struct sbx_arena *arena);

/* What a command may see of a variable: `value` itself, a copy whose URLs have lost their
 * passwords, or NULL for nothing. */
const char *sbx_without_secret(struct sbx_arena *arena, const struct sbx_secret_rules *rules,
                               const char *name, const char *value);

#endif
