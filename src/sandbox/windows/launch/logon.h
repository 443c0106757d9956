/* The one place where a password is tried. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_LOGON_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_LOGON_H

#include "sandbox/windows/launch/runner_startup.h"

/* Creates the runner, suspended, and open to its account: so only under the logon lock, and while
 * no command of that account is alive. Freeing the arena ends it. */
bool sbx_runner_log_on(struct sbx_arena *arena, const struct sbx_runner_startup *startup,
                       struct sbx_runner_handles *runner, struct sbx_error *err);

#endif
