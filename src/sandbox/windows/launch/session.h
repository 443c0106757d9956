/* What a sandbox account needs of the session that sbx runs in: the window station, without which
 * no program that uses windows can load, and BaseNamedObjects, where named objects are made. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_SESSION_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_SESSION_H

#include "base/error.h"
#include "sandbox/events.h"

/* One entry on each. All runs of the account share them, and they last until logoff or removal.
 * Call it under the logon lock. Without an entry a command can do less, never more, so one that
 * this user may not add is only a warning. */
bool sbx_session_grant(struct sbx_arena *arena, const char *account, struct sbx_events events,
                       struct sbx_error *err);
bool sbx_session_revoke(struct sbx_arena *arena, const char *account, struct sbx_error *err);

/* The name of this process's window station. */
bool sbx_station_name(struct sbx_arena *arena, const char **name, struct sbx_error *err);
/* Its name and DACL, for a message about a process that did not load. */
const char *sbx_station_describe(struct sbx_arena *arena);

#endif
