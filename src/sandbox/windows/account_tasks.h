/* The launch side's part in removal. Call these as the real user, unelevated, in this order. */
#ifndef SBX_SANDBOX_WINDOWS_ACCOUNT_TASKS_H
#define SBX_SANDBOX_WINDOWS_ACCOUNT_TASKS_H

#include "sandbox/windows/setup/state.h"

/* Ends all of this user's runs, of both modes, and waits until they have cleaned up. Then deletes
 * what launches keep in the state folder, and their entry on the desktop. Needs no set-up. */
bool sbx_runs_end_all(struct sbx_arena *arena, struct sbx_error *err);

/* A runner gives the real user full control of each object within `folders` that the account owns
 * and has closed to them, without following links; with no folders, there is no logon. Whether that
 * worked or not, the account then leaves this session's window station and BaseNamedObjects. */
bool sbx_account_release(struct sbx_arena *arena, const struct sbx_setup_state *state,
                         enum sbx_account_role role, struct sbx_strings folders,
                         struct sbx_error *err);

#endif
