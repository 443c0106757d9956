/* What the two ways of creating a runner share: logon.h and runner_child.h. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_RUNNER_STARTUP_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_RUNNER_STARTUP_H

#include "sandbox/windows/launch/runner_process.h"

struct sbx_runner_startup {
    const struct sbx_runner_logon *logon;
    wchar_t *program;
    wchar_t *line;
    wchar_t *environment;
    wchar_t *folder;
    DWORD flags;
    STARTUPINFOW info;
};

struct sbx_runner_handles {
    HANDLE process;
    HANDLE thread;
    HANDLE token; /* with SBX_TOKEN_DACL_RIGHTS */
    struct sbx_logon_sids sids;
};

/* Fills in everything but `logon`, which it needs. */
bool sbx_runner_startup_fill(struct sbx_arena *arena, const char *pipe, const char *desktop,
                             struct sbx_runner_startup *startup, struct sbx_error *err);

/* Fails unless the user of a runner's token is the account. `name` is for messages. */
bool sbx_runner_check_user(const struct sbx_runner_logon *logon, const struct sbx_logon_sids *found,
                           const char *name, struct sbx_error *err);

/* Freeing the arena ends the new process. */
void sbx_runner_keep(struct sbx_arena *arena, const PROCESS_INFORMATION *created,
                     struct sbx_runner_handles *runner);

#endif
