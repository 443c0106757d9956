/* Renews an OAuth login from the host's side. Tokens that a command offers cannot be told from
 * another account's: a refresh token is opaque, whatever is signed beside it. What the service
 * gives for the host's own refresh token is the host's. */
#ifndef SBX_SANDBOX_RENEWAL_H
#define SBX_SANDBOX_RENEWAL_H

#include "base/json.h"
#include "policy/agents.h"

/* The "access", "refresh" or "id" token directly in an object, however it spells that. Or NULL. */
const char *sbx_entry_token(json_t *entry, const char *kind);

/* `login` is the JSON of a login file. NULL if the renewal's entry has none. */
const char *sbx_refresh_token(const struct sbx_renewal *renewal, json_t *login);

/* Some minutes before the agent itself would renew. */
bool sbx_renewal_is_due(const struct sbx_renewal *renewal, json_t *login);

/* Spends the token. `folder` takes a file for the while, and no command may write there.
 * *is_refused says that asking again with this token is of no use. */
bool sbx_renewal_ask(struct sbx_arena *arena, const struct sbx_renewal *renewal, const char *token,
                     const char *folder, json_t **answer, bool *is_refused, struct sbx_error *err);

/* Gives new values to the tokens and times that `login` has already. */
void sbx_renewal_apply(const struct sbx_renewal *renewal, const json_t *answer, json_t *login);

#endif
