/* The last stage of a launch, once the files are ready: one function for each mode. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_MODES_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_MODES_H

#include "sandbox/run.h"
#include "sandbox/windows/launch/supervise.h"
#include "sandbox/windows/launch/token.h"
#include "sandbox/windows/network/gateway.h"
#include "sandbox/windows/setup/state.h"
#include "windows_launch/runner_message.h"

struct sbx_windows_launch {
    const struct sbx_run_request *request;
    struct sbx_logon_sids caller;
    HANDLE locks;
    struct sbx_command_spec command; /* but for its desktop */
    const char *run_sid;
    struct sbx_strings file_sids;
    /* Elevated only. */
    struct sbx_strings private_temp; /* one folder, or none */
    struct sbx_setup_state setup;
    enum sbx_account_role role;
    struct sbx_gateway gateway;
};

/* These create the command, suspended. The arena is theirs alone, and holds the job, the desktops
 * and the runner. */
bool sbx_launch_unelevated(struct sbx_arena *arena, const struct sbx_windows_launch *launch,
                           struct sbx_supervision *watched, struct sbx_error *err);
bool sbx_launch_elevated(struct sbx_arena *arena, const struct sbx_windows_launch *launch,
                         struct sbx_supervision *watched, struct sbx_error *err);

#endif
