#include "runner/windows/serve.h"

#include "runner/windows/console.h"
#include "runner/windows/console_trial.h"
#include "runner/windows/reopen.h"
#include "sandbox/windows/launch/channel.h"
#include "sandbox/windows/launch/command.h"
#include "sandbox/windows/launch/network_check.h"
#include "sandbox/windows/launch/object_dacl.h"
#include "sandbox/windows/launch/stage.h"

struct service {
    struct sbx_arena *arena;
    struct sbx_channel channel;
    const char *real_user;
    struct sbx_runner_console console;
    bool has_started;
    bool is_done;
};

static bool check_self(const struct service *service, const struct sbx_logon_sids *own,
                       const char *account, struct sbx_error *err)
{
    struct sbx_securable process = {.handle = GetCurrentProcess(), .name = "the runner's process"};
    if (!sbx_equal(own->user, account))
        return sbx_fail(err, "the runner runs as %s, not as the account %s", own->user, account);
    /* This also shows that the logon SID, which commands will lack, is the one in the DACL. */
    return sbx_dacl_check(service->arena, process,
                          sbx_runner_dacl(service->arena, service->real_user, own->logon), err);
}

static bool make_token(const struct service *service, const struct sbx_start_request *request,
                       struct sbx_restricted_token *token, struct sbx_error *err)
{
    struct sbx_logon_sids own;
    if (!sbx_own_sids(service->arena, &own, err) ||
        !check_self(service, &own, request->account, err))
        return false;
    struct sbx_token_inputs inputs = {.own_account = true,
                                      .user = own.user,
                                      .logon = own.logon,
                                      .more_logons = own.more_logons,
                                      .run = request->run_sid,
                                      .file_sids = request->file_sids};
    return sbx_token_restrict(service->arena, &inputs, token, err);
}

static bool choose_console(struct service *service, const struct sbx_message *message,
                           struct sbx_command_start *start, struct sbx_error *err)
{
    if (!sbx_console_trial(service->arena, start, err))
        return false;
    if (start->is_detached && message->start.terminal[0])
        return sbx_fail(err, "the command cannot attach to a console of the runner's");
    if (!sbx_console_open(service->arena, message, &service->console, err))
        return false;
    start->pseudoconsole = service->console.pseudoconsole;
    return true;
}

/* After a failure here, sbx asks a new runner for pipes in place of a pseudoconsole. */
static bool open_console(struct service *service, const struct sbx_message *message,
                         struct sbx_command_start *start, struct sbx_error *err)
{
    if (choose_console(service, message, start, err))
        return true;
    err->kind = SBX_ERROR_NO_CONSOLE;
    return false;
}

/* `given` gets the handles from sbx. While this process held them, a pipe would not reach its end,
 * and the job would not close with sbx. */
static bool create_command(struct service *service, struct sbx_arena *given,
                           const struct sbx_message *message, PROCESS_INFORMATION *created,
                           struct sbx_error *err)
{
    const struct sbx_start_request *request = &message->start;
    struct sbx_restricted_token token;
    struct sbx_command_start start = {.command = &request->command,
                                      .token = &token,
                                      .breaks_away = true,
                                      .job = sbx_keep_handle(given, ULongToHandle(request->job))};
    for (size_t i = 0; i < SBX_COUNT(start.streams); i++) {
        start.streams[i] = ULongToHandle(request->streams[i]);
        if (i == 0 || request->streams[i] != request->streams[i - 1])
            sbx_keep_handle(given, start.streams[i]);
    }
    if (!start.job)
        return sbx_fail(err, "the runner was given no job for the command");
    if (!sbx_stage("making the token", make_token(service, request, &token, err), err) ||
        (request->blocked_ports[0] &&
         !sbx_stage("checking the network",
                    sbx_network_check_connect(given, token.handle, request->blocked_ports, err),
                    err)) ||
        !sbx_stage("opening the console", open_console(service, message, &start, err), err) ||
        !sbx_command_create(service->arena, &start, created, err))
        return false;
    service->console.detached = start.is_detached ? created->hProcess : NULL;
    return true;
}

static bool start_command(struct service *service, const struct sbx_message *message,
                          struct sbx_error *err)
{
    struct sbx_arena given = {0};
    PROCESS_INFORMATION created = {0};
    bool exists = create_command(service, &given, message, &created, err);
    sbx_arena_free(&given);
    service->has_started = true;
    struct sbx_message answer = {.kind = SBX_MESSAGE_CREATED,
                                 .process = HandleToULong(created.hProcess),
                                 .thread = HandleToULong(created.hThread)};
    return exists && sbx_message_send(&service->channel, &answer, err);
}

static bool finish(struct service *service, struct sbx_strings folders, struct sbx_error *err)
{
    struct sbx_message answer = {.kind = SBX_MESSAGE_DONE};
    service->is_done = true;
    return sbx_reopen_folders(&service->channel, folders, service->real_user, err) &&
           sbx_message_send(&service->channel, &answer, err);
}

static bool obey(struct service *service, const struct sbx_message *message, struct sbx_error *err)
{
    if (message->kind == SBX_MESSAGE_START && !service->has_started)
        return start_command(service, message, err);
    if (message->kind == SBX_MESSAGE_REOPEN)
        return finish(service, message->folders, err);
    if (message->kind == SBX_MESSAGE_INTERRUPT && service->has_started)
        sbx_console_interrupt(&service->console, message->event);
    else if (message->kind == SBX_MESSAGE_RESIZE && service->has_started)
        sbx_console_resize(&service->console, message->size);
    else
        return sbx_fail(err, "the runner got a message of kind %d out of turn", (int)message->kind);
    return true;
}

bool sbx_runner_serve(struct sbx_arena *arena, const char *pipe, uint32_t server_id,
                      const char *real_user, struct sbx_error *err)
{
    struct service service = {.arena = arena, .real_user = real_user};
    struct sbx_message message;
    if (!sbx_channel_connect(arena, pipe, server_id, &service.channel, err))
        return false;
    while (sbx_message_receive(arena, &service.channel, &message, err) &&
           obey(&service, &message, err))
        if (service.is_done)
            return true;
    struct sbx_error unsent;
    message = (struct sbx_message){.kind = SBX_MESSAGE_FAILED, .error = *err};
    sbx_message_send(&service.channel, &message, &unsent);
    return false;
}
