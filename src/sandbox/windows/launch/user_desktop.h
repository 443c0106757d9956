/* An unelevated command keeps the logon SID, with which a child could start on the user's desktop,
 * and send or record keys there. One entry, which denies the marker SID, prevents that. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_USER_DESKTOP_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_USER_DESKTOP_H

#include "sandbox/windows/launch/desktop.h"

/* The entry lasts until logoff or removal. It binds no token but a command's. Where this user
 * may not add it, the desktop must refuse the command's `token` already. `own` is the command's. */
bool sbx_user_desktop_close(struct sbx_arena *arena, HANDLE token, const struct sbx_desktop *own,
                            struct sbx_error *err);
bool sbx_user_desktop_restore(struct sbx_arena *arena, struct sbx_error *err);

#endif
