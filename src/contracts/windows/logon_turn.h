/* A contract's process of an account is unrestricted and open to that account, so a sandboxed
 * command could take it over. It may exist only while there is no command and none can start. */
#ifndef SBX_CONTRACTS_WINDOWS_LOGON_TURN_H
#define SBX_CONTRACTS_WINDOWS_LOGON_TURN_H

#include "base/error.h"

/* Holds sbx's logon lock until the arena is freed. *obstacle says why the accounts cannot be used
 * now, and is otherwise NULL. */
bool sbx_logon_turn_take(struct sbx_arena *arena, const char **obstacle, struct sbx_error *err);

#endif
