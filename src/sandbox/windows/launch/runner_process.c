#include "sandbox/windows/launch/runner_process.h"

#include "sandbox/windows/launch/desktop.h"
#include "sandbox/windows/launch/logon.h"
#include "sandbox/windows/launch/object_dacl.h"

static bool advise(struct sbx_error *err)
{
    return sbx_advise(err, "runner.start",
                      "Run `sbx setup` to repair the runner, and see whether security software "
                      "stopped sbx-runner.exe.");
}

static bool fail_with_exit_code(const struct sbx_runner *runner, const char *what,
                                struct sbx_error *err)
{
    DWORD code = 0;
    GetExitCodeProcess(runner->process, &code);
    sbx_fail(err, "the runner %s with exit code %lu (0x%08lX)", what, code, code);
    return advise(err);
}

static bool fail_hung(const struct sbx_runner *runner, struct sbx_error *err)
{
    TerminateProcess(runner->process, WAIT_TIMEOUT);
    WaitForSingleObject(runner->process, SBX_RUNNER_PATIENCE_MS);
    return fail_with_exit_code(runner, "stopped answering, and sbx ended it", err);
}

static bool wait_for_exit(const struct sbx_runner *runner, struct sbx_error *err)
{
    return WaitForSingleObject(runner->process, SBX_RUNNER_PATIENCE_MS) == WAIT_OBJECT_0 ||
           fail_hung(runner, err);
}

/* Turns an error of the channel into what happened to the runner. */
static bool explain(const struct sbx_runner *runner, struct sbx_error *err)
{
    if (err->code == WAIT_TIMEOUT)
        return fail_hung(runner, err);
    if (err->code == ERROR_BROKEN_PIPE)
        return wait_for_exit(runner, err) && fail_with_exit_code(runner, "ended early", err);
    return err->check ? false : advise(err);
}

bool sbx_runner_is_alive(const struct sbx_runner *runner, struct sbx_error *err)
{
    return WaitForSingleObject(runner->process, 0) == WAIT_TIMEOUT ||
           fail_with_exit_code(runner, "ended early", err);
}

/* The runner is unrestricted, and shares its account with commands. */
static bool close_to_account(struct sbx_arena *arena, const struct sbx_runner_handles *created,
                             const char *dacl, struct sbx_error *err)
{
    struct sbx_securable process = {.handle = created->process, .name = "the runner's process"};
    struct sbx_securable thread = {.handle = created->thread, .name = "the runner's thread"};
    struct sbx_securable token = {.handle = created->token, .name = "the runner's token"};
    return sbx_dacl_set(arena, process, dacl, err) && sbx_dacl_set(arena, thread, dacl, err) &&
           sbx_token_dacls_set(arena, token, dacl, err);
}

/* The command leaves this job, and the Secondary Logon service's, for one that sbx holds too. That
 * one has UI limits, with which a job is documented not to nest. */
static bool make_job(struct sbx_arena *arena, HANDLE *job, struct sbx_error *err)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
                                                       JOB_OBJECT_LIMIT_BREAKAWAY_OK};
    *job = sbx_keep_handle(arena, CreateJobObjectW(NULL, NULL));
    if (*job &&
        SetInformationJobObject(*job, JobObjectExtendedLimitInformation, &limits, sizeof limits))
        return true;
    sbx_fail_native(err, GetLastError(), "cannot create the runner's job");
    return advise(err);
}

/* Where the Secondary Logon service's job will not nest, the runner ends when its pipe breaks. */
static bool tie_to_sbx(HANDLE job, HANDLE process, struct sbx_error *err)
{
    return AssignProcessToJobObject(job, process) || GetLastError() == ERROR_NOT_SUPPORTED ||
           sbx_fail_native(err, GetLastError(), "cannot put the runner in a job");
}

static bool resume(HANDLE thread, struct sbx_error *err)
{
    return ResumeThread(thread) != (DWORD)-1 ||
           sbx_fail_native(err, GetLastError(), "cannot resume the runner");
}

bool sbx_runner_start(struct sbx_arena *arena, const struct sbx_runner_logon *logon,
                      struct sbx_runner *runner, struct sbx_error *err)
{
    const char *dacl = sbx_runner_dacl(arena, logon->caller->user, logon->caller->logon);
    const char *pipe = sbx_unguessable_name(arena, "\\\\.\\pipe\\sbx-", err);
    const char *desktop = NULL;
    HANDLE job = NULL;
    struct sbx_runner_handles created = {0};
    /* A desktop apart from the command's, from which it could be sent messages. */
    if (!pipe || !sbx_desktop_make(arena, dacl, &desktop, err) ||
        !sbx_channel_listen(arena, pipe, dacl, &runner->channel, err) ||
        !make_job(arena, &job, err) ||
        !sbx_runner_log_on(arena, logon, pipe, desktop, &created, err))
        return false;
    runner->process = created.process;
    runner->channel.peer = runner->process;
    runner->channel.patience_ms = SBX_RUNNER_PATIENCE_MS;
    if (!tie_to_sbx(job, created.process, err) || !close_to_account(arena, &created, dacl, err) ||
        !resume(created.thread, err))
        return advise(err);
    return sbx_channel_accept(&runner->channel, err) || explain(runner, err);
}

bool sbx_runner_tell(const struct sbx_runner *runner, const struct sbx_message *message,
                     struct sbx_error *err)
{
    return sbx_channel_send(&runner->channel, message, err) || explain(runner, err);
}

bool sbx_runner_ask(struct sbx_arena *arena, const struct sbx_runner *runner,
                    const struct sbx_message *request, struct sbx_message *answer,
                    struct sbx_error *err)
{
    enum sbx_message_kind expected = answer->kind;
    if (!sbx_runner_tell(runner, request, err))
        return false;
    do {
        if (!sbx_channel_receive(arena, &runner->channel, answer, err))
            return explain(runner, err);
    } while (answer->kind == SBX_MESSAGE_PROGRESS);
    if (answer->kind == expected)
        return true;
    if (answer->kind == SBX_MESSAGE_FAILED)
        *err = answer->error;
    else
        sbx_fail(err, "the runner sent a message of kind %d out of turn", (int)answer->kind);
    return err->check ? false : advise(err);
}

bool sbx_runner_finish(struct sbx_arena *arena, const struct sbx_runner *runner,
                       struct sbx_strings folders, struct sbx_error *err)
{
    struct sbx_message request = {.kind = SBX_MESSAGE_REOPEN, .folders = folders};
    struct sbx_message answer = {.kind = SBX_MESSAGE_DONE};
    return sbx_runner_ask(arena, runner, &request, &answer, err) && wait_for_exit(runner, err);
}

static bool fail_to_pass(const struct sbx_runner *runner, DWORD code, struct sbx_error *err)
{
    if (!sbx_runner_is_alive(runner, err))
        return false;
    sbx_fail_native(err, code, "cannot pass a handle between sbx and the runner");
    return advise(err);
}

bool sbx_runner_give(const struct sbx_runner *runner, HANDLE handle, uint32_t *value,
                     struct sbx_error *err)
{
    HANDLE copy = NULL;
    if (!DuplicateHandle(GetCurrentProcess(), handle, runner->process, &copy, 0, FALSE,
                         DUPLICATE_SAME_ACCESS))
        return fail_to_pass(runner, GetLastError(), err);
    *value = HandleToULong(copy);
    return true;
}

bool sbx_runner_take(struct sbx_arena *arena, const struct sbx_runner *runner, uint32_t value,
                     HANDLE *handle, struct sbx_error *err)
{
    if (!DuplicateHandle(runner->process, ULongToHandle(value), GetCurrentProcess(), handle, 0,
                         FALSE, DUPLICATE_SAME_ACCESS))
        return fail_to_pass(runner, GetLastError(), err);
    sbx_keep_handle(arena, *handle);
    return true;
}
