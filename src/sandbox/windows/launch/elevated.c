#include "sandbox/windows/launch/desktop.h"
#include "sandbox/windows/launch/job.h"
#include "sandbox/windows/launch/modes.h"
#include "sandbox/windows/launch/network_check.h"
#include "sandbox/windows/launch/relay.h"
#include "sandbox/windows/launch/run_locks.h"
#include "sandbox/windows/launch/stage.h"
#include "sandbox/windows/launch/supervise.h"

struct session {
    struct sbx_arena *arena;
    const struct sbx_windows_launch *launch;
    struct sbx_runner_logon logon;
    struct sbx_runner runner;
    struct sbx_relay *relay;
    bool may_use_pseudoconsole;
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

static bool make_desktop(struct sbx_arena *arena, const struct sbx_windows_launch *launch,
                         struct sbx_start_request *start, struct sbx_error *err)
{
    struct sbx_token_inputs inputs = {.own_account = true,
                                      .user = start->account,
                                      .logon = launch->caller.logon,
                                      .run = start->run_sid};
    const char *dacl =
        sbx_format(arena, "%s(A;;GA;;;%s)", sbx_token_plan_make(arena, &inputs).default_dacl,
                   launch->caller.user);
    struct sbx_desktop desktop = {0};
    bool made = sbx_desktop_make(arena, dacl, &desktop, err);
    start->command.desktop = desktop.name;
    return made;
}

/* The reserved ports are few, so they are held for this exchange alone. */
static bool ask_to_create(const struct sbx_windows_launch *launch, const struct sbx_runner *runner,
                          struct sbx_message *request, struct sbx_message *answer,
                          struct sbx_error *err)
{
    struct sbx_arena brief = {0};
    bool created =
        (launch->role != SBX_ACCOUNT_OFFLINE ||
         sbx_stage("checking the network",
                   sbx_network_check_listen(&brief, request->start.blocked_ports, err), err)) &&
        sbx_runner_ask(&brief, runner, request, answer, err);
    sbx_arena_free(&brief);
    return created;
}

/* sbx holds the job and the command itself, so a timeout does not depend on the runner. */
static bool create_command(struct sbx_arena *arena, const struct sbx_windows_launch *launch,
                           struct session *session, struct sbx_supervision *watched,
                           struct sbx_error *err)
{
    const struct sbx_runner *runner = &session->runner;
    struct sbx_message answer = {.kind = SBX_MESSAGE_CREATED};
    struct sbx_message request = {
        .kind = SBX_MESSAGE_START,
        .start = {.command = launch->command,
                  .account = launch->setup.accounts[launch->role].sid,
                  .run_sid = launch->run_sid},
    };
    /* The session's objects name sbx's logon SID, which the runner may not have. */
    sbx_strings_add(arena, &request.start.file_sids, launch->caller.logon);
    sbx_strings_extend(arena, &request.start.file_sids, launch->file_sids);
    watched->job = runner->command_job;
    session->relay = sbx_relay_start(arena, runner, launch->request->streams,
                                     session->may_use_pseudoconsole, &request, err);
    return session->relay && make_desktop(arena, launch, &request.start, err) &&
           sbx_runner_give(runner, watched->job, &request.start.job, err) &&
           ask_to_create(launch, runner, &request, &answer, err) &&
           sbx_runner_take(arena, runner, answer.process, &watched->process, err) &&
           sbx_runner_take(arena, runner, answer.thread, &watched->thread, err) &&
           sbx_relay_read_keys(session->relay, err);
}

static bool finish(void *context, struct sbx_error *err)
{
    struct session *session = context;
    const struct sbx_windows_launch *launch = session->launch;
    sbx_runner_note_withdraw(&session->runner.note);
    /* The command may have closed folders in its temp folder to the user, who has to delete them.
     */
    bool finished = sbx_runner_finish(session->arena, &session->runner, launch->private_temp, err);
    sbx_relay_drain(session->relay);
    if (finished || err->kind != SBX_ERROR_LEFT_BEHIND)
        return sbx_stage("ending the runner", finished, err);
    /* A leftover temp folder is no reason to hide the command's exit code. */
    sbx_warn(launch->request->events, err->message);
    return true;
}

static bool create_in_runner(struct sbx_arena *arena, const struct sbx_windows_launch *launch,
                             bool may_use_pseudoconsole, struct sbx_supervision *watched,
                             struct sbx_error *err)
{
    struct session *session = sbx_alloc(arena, 1, sizeof *session);
    *session = (struct session){.arena = arena,
                                .launch = launch,
                                .logon = {.setup = &launch->setup,
                                          .role = launch->role,
                                          .caller = &launch->caller,
                                          .events = launch->request->events},
                                .may_use_pseudoconsole = may_use_pseudoconsole};
    watched->attend = attend;
    watched->finish = finish;
    watched->context = session;
    return sbx_logon_folder(arena, &session->logon.folder, err) &&
           sbx_runner_start(arena, &session->logon, &session->runner, err) &&
           sbx_command_job_limit(session->runner.command_job, launch->request->policy->limits,
                                 err) &&
           sbx_stage("creating the command", create_command(arena, launch, session, watched, err),
                     err);
}

bool sbx_launch_elevated(struct sbx_arena *arena, const struct sbx_windows_launch *launch,
                         struct sbx_supervision *watched, struct sbx_error *err)
{
    if (!launch->request->wants_plain_pipes) {
        bool created = create_in_runner(arena, launch, true, watched, err);
        if (created || err->kind != SBX_ERROR_NO_CONSOLE)
            return created;
        sbx_arena_free(arena);
        sbx_warn(launch->request->events,
                 sbx_format(arena, "%s. The command gets plain pipes.", err->message));
    }
    return create_in_runner(arena, launch, false, watched, err);
}
