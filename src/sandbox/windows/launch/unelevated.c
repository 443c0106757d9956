#include "sandbox/windows/launch/command.h"
#include "sandbox/windows/launch/desktop.h"
#include "sandbox/windows/launch/job.h"
#include "sandbox/windows/launch/modes.h"
#include "sandbox/windows/launch/stage.h"
#include "sandbox/windows/launch/supervise.h"
#include "sandbox/windows/launch/user_desktop.h"

bool sbx_launch_unelevated(struct sbx_arena *arena, const struct sbx_windows_launch *launch,
                           struct sbx_supervision *watched, struct sbx_error *err)
{
    struct sbx_token_inputs inputs = {.user = launch->caller.user,
                                      .logon = launch->caller.logon,
                                      .more_logons = launch->caller.more_logons,
                                      .run = launch->run_sid,
                                      .file_sids = launch->file_sids};
    const intptr_t *streams = launch->request->streams;
    struct sbx_restricted_token token;
    struct sbx_command_spec command = launch->command;
    struct sbx_command_start start = {
        .command = &command,
        .token = &token,
        .streams = {(HANDLE)streams[0], (HANDLE)streams[1], (HANDLE)streams[2]},
    };
    PROCESS_INFORMATION created;
    struct sbx_desktop desktop = {0};
    if (!sbx_stage("making the token", sbx_token_restrict(arena, &inputs, &token, err), err) ||
        !sbx_desktop_make(arena, token.plan.default_dacl, &desktop, err) ||
        !sbx_user_desktop_close(arena, token.handle, &desktop, err) ||
        !sbx_command_job_make(arena, NULL, NULL, &start.job, err) ||
        !sbx_command_job_limit(start.job, launch->request->policy->limits, err))
        return false;
    command.desktop = desktop.name;
    if (!sbx_command_create(arena, &start, &created, err))
        return false;
    /* The command shares this console, so Windows sends it Ctrl+C directly. */
    watched->process = created.hProcess;
    watched->thread = created.hThread;
    watched->job = start.job;
    return true;
}
