/* The one place where a password is tried. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_LOGON_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_LOGON_H

#include "sandbox/windows/launch/runner_process.h"

struct sbx_runner_handles {
    HANDLE process;
    HANDLE thread;
    HANDLE token; /* with SBX_TOKEN_DACL_RIGHTS */
};

/* Creates the runner, suspended, as the account. Freeing the arena ends it. */
bool sbx_runner_log_on(struct sbx_arena *arena, const struct sbx_runner_logon *logon,
                       const char *pipe, const char *desktop, struct sbx_runner_handles *runner,
                       struct sbx_error *err);

#endif
