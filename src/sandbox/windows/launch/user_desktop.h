/* An unelevated command keeps the logon SID, with which a child could start on the user's desktop,
 * and send or record keys there. One entry, which denies the marker SID, prevents that. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_USER_DESKTOP_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_USER_DESKTOP_H

#include "base/error.h"

/* The entry lasts until logoff or removal. It binds no token but a command's. */
bool sbx_user_desktop_close(struct sbx_arena *arena, struct sbx_error *err);
bool sbx_user_desktop_restore(struct sbx_arena *arena, struct sbx_error *err);

#endif
