#include "sandbox/windows/launch/desktop.h"
#include "sandbox/windows/launch/modes.h"
#include "sandbox/windows/launch/network_check.h"
#include "sandbox/windows/launch/relay.h"
#include "sandbox/windows/launch/run_locks.h"
#include "sandbox/windows/launch/supervise.h"

struct session {
    struct sbx_runner runner;
    struct sbx_relay *relay;
};

static bool attend(void *context, DWORD interrupt, struct sbx_error *err)
{
    struct session *session = context;
    struct sbx_message message = {.kind = SBX_MESSAGE_INTERRUPT, .event = interrupt};
    if (!sbx_runner_is_alive(&session->runner, err))
        return false;
    if (interrupt != SBX_NO_INTERRUPT)
        return sbx_relay_interrupt(session->relay) ||
               sbx_runner_tell(&session->runner, &message, err);
    message.kind = SBX_MESSAGE_RESIZE;
    return !sbx_relay_resized(session->relay, &message.size) ||
           sbx_runner_tell(&session->runner, &message, err);
}

static bool make_desktop(struct sbx_arena *arena, const struct sbx_launch *launch,
                         struct sbx_start_request *start, struct sbx_error *err)
{
    struct sbx_token_inputs inputs = {.own_account = true,
                                      .user = start->account,
                                      .logon = launch->caller.logon,
                                      .run = start->run_sid};
    const char *dacl =
        sbx_format(arena, "%s(A;;GA;;;%s)", sbx_token_plan_make(arena, &inputs).default_dacl,
                   launch->caller.user);
    return sbx_desktop_make(arena, dacl, &start->command.desktop, err);
}

/* The reserved ports are few, so they are held for this exchange alone. */
static bool ask_to_create(const struct sbx_launch *launch, const struct sbx_runner *runner,
                          struct sbx_message *request, struct sbx_message *answer,
                          struct sbx_error *err)
{
    struct sbx_arena brief = {0};
    bool created = (launch->role != SBX_ACCOUNT_OFFLINE ||
                    sbx_network_check_listen(&brief, request->start.blocked_ports, err)) &&
                   sbx_runner_ask(&brief, runner, request, answer, err);
    sbx_arena_free(&brief);
    return created;
}

/* sbx holds the job and the command itself, so a timeout does not depend on the runner. */
static bool create_command(struct sbx_arena *arena, const struct sbx_launch *launch,
                           struct session *session, struct sbx_supervision *watched,
                           struct sbx_error *err)
{
    const struct sbx_runner *runner = &session->runner;
    struct sbx_message answer = {.kind = SBX_MESSAGE_CREATED};
    struct sbx_message request = {
        .kind = SBX_MESSAGE_START,
        .start = {.command = launch->command,
                  .account = launch->setup.accounts[launch->role].sid,
                  .run_sid = launch->run_sid,
                  .file_sids = launch->file_sids},
    };
    watched->job = runner->command_job;
    session->relay = sbx_relay_start(arena, runner, &request, err);
    return session->relay && make_desktop(arena, launch, &request.start, err) &&
           sbx_runner_give(runner, watched->job, &request.start.job, err) &&
           ask_to_create(launch, runner, &request, &answer, err) &&
           sbx_runner_take(arena, runner, answer.process, &watched->process, err) &&
           sbx_runner_take(arena, runner, answer.thread, &watched->thread, err);
}

bool sbx_launch_elevated(struct sbx_arena *arena, const struct sbx_launch *launch,
                         struct sbx_run_result *result, struct sbx_error *err)
{
    struct sbx_runner_logon logon = {
        .setup = &launch->setup, .role = launch->role, .caller = &launch->caller};
    struct session session = {0};
    struct sbx_supervision watched = {.locks = launch->locks,
                                      .timeout_ms = launch->request->timeout_ms,
                                      .attend = attend,
                                      .context = &session};
    if (!sbx_logon_folder(arena, &logon.folder, err) ||
        !sbx_runner_start(arena, &logon, &session.runner, err) ||
        !create_command(arena, launch, &session, &watched, err) ||
        !sbx_supervise(&watched, result, err))
        return false;
    sbx_runner_note_withdraw(&session.runner.note);
    /* Or the user could not delete a temp folder that has a DACL of its own. */
    bool finished = sbx_runner_finish(arena, &session.runner, launch->private_temp, err);
    sbx_relay_drain(session.relay);
    if (finished || !sbx_equal(err->check, "workspace.acls"))
        return finished;
    /* A leftover temp folder is no reason to hide the command's exit code. */
    if (launch->request->warn)
        launch->request->warn(err->message);
    return true;
}
