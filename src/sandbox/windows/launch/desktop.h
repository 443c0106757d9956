/* Private desktops, and what a sandbox account needs of this logon session. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_DESKTOP_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_DESKTOP_H

#include "base/error.h"

/* A new desktop on this window station, which lasts as long as the arena. *name is its lpDesktop.
 */
bool sbx_desktop_make(struct sbx_arena *arena, const char *sddl, const char **name,
                      struct sbx_error *err);

/* One ACE each on the window station and on BaseNamedObjects. All runs of the account share them,
 * and they last until logoff or removal. The logon lock keeps two grants apart. */
bool sbx_session_grant(struct sbx_arena *arena, const char *account, struct sbx_error *err);
bool sbx_session_revoke(struct sbx_arena *arena, const char *account, struct sbx_error *err);

/* "<prefix><32 random hex digits>". NULL on failure. */
const char *sbx_unguessable_name(struct sbx_arena *arena, const char *prefix,
                                 struct sbx_error *err);

#endif
