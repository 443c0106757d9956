#include "sandbox/windows/launch/runner_process.h"

#include "sandbox/windows/launch/desktop.h"
#include "sandbox/windows/launch/job.h"
#include "sandbox/windows/launch/logon.h"
#include "sandbox/windows/launch/object_dacl.h"
#include "sandbox/windows/launch/run_locks.h"
#include "sandbox/windows/launch/runner_child.h"
#include "sandbox/windows/launch/session.h"
#include "sandbox/windows/launch/stage.h"

static bool advise(struct sbx_error *err)
{
    return sbx_advise(err, "runner.start",
                      "Run `sbx setup` to repair the runner, and see whether security software "
                      "stopped sbx-runner.exe.");
}

static bool fail_ended(const struct sbx_runner *runner, struct sbx_error *err)
{
    DWORD code = 0;
    GetExitCodeProcess(runner->process, &code);
    const char *name = sbx_native_name(code);
    sbx_fail(err, "the runner ended early with exit code %lu (0x%08lX%s%s)", code, code,
             name ? ", " : "", name ? name : "");
    return advise(err);
}

static bool fail_hung(const struct sbx_runner *runner, struct sbx_error *err)
{
    TerminateProcess(runner->process, WAIT_TIMEOUT);
    WaitForSingleObject(runner->process, SBX_RUNNER_PATIENCE_MS);
    sbx_fail(err, "the runner gave no answer for %d seconds, and sbx ended it",
             SBX_RUNNER_PATIENCE_MS / 1000);
    return advise(err);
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
        return wait_for_exit(runner, err) && fail_ended(runner, err);
    return err->check ? false : advise(err);
}

bool sbx_runner_is_alive(const struct sbx_runner *runner, struct sbx_error *err)
{
    return WaitForSingleObject(runner->process, 0) == WAIT_TIMEOUT || fail_ended(runner, err);
}

/* The runner is unrestricted, and shares its account with commands. */
static bool close_to_account(struct sbx_arena *arena, const struct sbx_runner_logon *logon,
                             const struct sbx_runner_handles *created, struct sbx_error *err)
{
    const char *dacl = sbx_runner_dacl(arena, logon->caller->user, created->sids.logon);
    struct sbx_securable process = {.handle = created->process, .name = "the runner's process"};
    struct sbx_securable thread = {.handle = created->thread, .name = "the runner's thread"};
    struct sbx_securable token = {.handle = created->token, .name = "the runner's token"};
    return sbx_dacl_set(arena, process, dacl, err) && sbx_dacl_set(arena, thread, dacl, err) &&
           sbx_token_dacls_set(arena, token, dacl, err);
}

/* Where the Secondary Logon service's job will not nest, the runner ends when its pipe breaks. */
static bool tie_to_sbx(HANDLE job, HANDLE process, struct sbx_error *err)
{
    return AssignProcessToJobObject(job, process) || GetLastError() == ERROR_NOT_SUPPORTED ||
           GetLastError() == ERROR_ACCESS_DENIED ||
           sbx_fail_native(err, GetLastError(), "cannot put the runner in a job");
}

static bool resume(HANDLE thread, struct sbx_error *err)
{
    return ResumeThread(thread) != (DWORD)-1 ||
           sbx_fail_native(err, GetLastError(), "cannot resume the runner");
}

/* A logon leaves the new runner open to its account for a moment, which is safe only while that
 * account has no command. */
static enum sbx_runner_creation create(struct sbx_arena *arena, struct sbx_arena *locked,
                                       const struct sbx_runner_startup *startup,
                                       struct sbx_runner_handles *created, struct sbx_error *err)
{
    const struct sbx_runner_logon *logon = startup->logon;
    const char *account = logon->setup->accounts[logon->role].sid;
    struct sbx_runner_notes others;
    if (!sbx_logon_lock(locked, logon->folder, err) ||
        !sbx_runner_notes_find(locked, logon->folder, account, &others, err))
        return SBX_RUNNER_FAILED;
    if (others.count == 0)
        return sbx_runner_log_on(arena, startup, created, err) ? SBX_RUNNER_CREATED
                                                               : SBX_RUNNER_FAILED;
    enum sbx_runner_creation result = SBX_RUNNER_NO_PARENT;
    for (size_t i = 0; i < others.count && result == SBX_RUNNER_NO_PARENT; i++)
        result = sbx_runner_create_as_child(arena, startup, &others.items[i], created, err);
    return result;
}

/* One turn under the logon lock. It lasts until the runner is closed and noted, since the next run
 * may start a command as soon as it is over. */
static enum sbx_runner_creation take_turn(struct sbx_arena *arena,
                                          const struct sbx_runner_startup *startup,
                                          const struct sbx_runner_note *note, HANDLE job,
                                          struct sbx_runner_handles *created, struct sbx_error *err)
{
    const struct sbx_runner_logon *logon = startup->logon;
    struct sbx_arena locked = {0};
    enum sbx_runner_creation result = create(arena, &locked, startup, created, err);
    if (result == SBX_RUNNER_CREATED &&
        !(tie_to_sbx(job, created->process, err) && close_to_account(arena, logon, created, err) &&
          sbx_session_grant(&locked, created->sids.user, logon->events, err) &&
          sbx_runner_note_write(note, created->process, err)))
        result = SBX_RUNNER_FAILED;
    sbx_arena_free(&locked);
    return result;
}

static bool create_closed(struct sbx_arena *arena, const struct sbx_runner_startup *startup,
                          const struct sbx_runner_note *note, HANDLE job,
                          struct sbx_runner_handles *created, struct sbx_error *err)
{
    ULONGLONG deadline = 0;
    struct sbx_error why = {0};
    enum sbx_runner_creation result = SBX_RUNNER_FAILED;
    while ((result = take_turn(arena, startup, note, job, created, &why)) == SBX_RUNNER_NO_PARENT) {
        /* The wait for the first turn does not count. */
        deadline = deadline ? deadline : GetTickCount64() + SBX_NOTE_PATIENCE_MS;
        if (GetTickCount64() > deadline) {
            sbx_fail(err, "cannot start safely beside another run of %s: %s",
                     startup->logon->setup->accounts[startup->logon->role].name, why.message);
            return sbx_advise(err, "runner.start",
                              "Try again when that run has ended, or end its sbx.exe.");
        }
        Sleep(SBX_NOTE_PAUSE_MS);
    }
    if (result == SBX_RUNNER_CREATED)
        return true;
    *err = why;
    return err->check ? false : advise(err);
}

/* Windows reports success before a process has loaded its DLLs, for which it needs its window
 * station and desktop. The first sign of life is that it opens its pipe. */
static bool await_connection(struct sbx_arena *arena, const struct sbx_runner *runner,
                             const struct sbx_runner_handles *created,
                             const struct sbx_desktop *desktop, struct sbx_error *err)
{
    if (!resume(created->thread, err))
        return advise(err);
    if (sbx_channel_accept(&runner->channel, err))
        return true;
    explain(runner, err);
    sbx_add_finding(err, sbx_format(arena,
                                    "it never opened its pipe; it ran as %s with the logon SID %s",
                                    created->sids.user, created->sids.logon));
    sbx_add_finding(err, sbx_dacl_describe(arena, desktop->object));
    return sbx_add_finding(err, sbx_station_describe(arena));
}

/* The runner's logon SID may be sbx's or a new one. So this waits until the runner exists. */
static bool admit(struct sbx_arena *arena, const char *dacl, const struct sbx_desktop *desktop,
                  const char *pipe, struct sbx_runner *runner, struct sbx_error *err)
{
    if (!sbx_dacl_set(arena, desktop->object, dacl, err) ||
        !sbx_channel_listen(arena, pipe, dacl, &runner->channel, err))
        return advise(err);
    runner->channel.peer = runner->process;
    runner->channel.patience_ms = SBX_RUNNER_PATIENCE_MS;
    return true;
}

static bool create_suspended(struct sbx_arena *arena, const struct sbx_runner_logon *logon,
                             struct sbx_desktop *desktop, struct sbx_runner_handles *created,
                             struct sbx_runner *runner, struct sbx_error *err)
{
    const char *user = logon->caller->user;
    const char *dacl = sbx_runner_dacl(arena, user, logon->caller->logon);
    const char *pipe = sbx_unguessable_name(arena, "\\\\.\\pipe\\sbx-", err);
    HANDLE job = NULL;
    struct sbx_runner_note *note = &runner->note;
    struct sbx_runner_startup startup = {.logon = logon};
    /* A desktop apart from the command's, from which it could be sent messages. */
    if (!pipe || !sbx_desktop_make(arena, dacl, desktop, err) ||
        !sbx_runner_startup_fill(arena, pipe, desktop->name, &startup, err) ||
        !sbx_runner_note_name(arena, logon->folder, logon->setup->accounts[logon->role].sid, note,
                              err))
        return false;
    if (!sbx_runner_job_make(arena, note->runner_job, dacl, &job, err) ||
        !sbx_command_job_make(arena, note->command_job, SBX_COMMAND_JOB_DACL, &runner->command_job,
                              err))
        return advise(err);
    if (!create_closed(arena, &startup, note, job, created, err))
        return false;
    runner->process = created->process;
    return admit(arena, sbx_runner_dacl(arena, user, created->sids.logon), desktop, pipe, runner,
                 err);
}

bool sbx_runner_start(struct sbx_arena *arena, const struct sbx_runner_logon *logon,
                      struct sbx_runner *runner, struct sbx_error *err)
{
    struct sbx_desktop desktop = {0};
    struct sbx_runner_handles created = {0};
    return sbx_stage("creating the runner",
                     create_suspended(arena, logon, &desktop, &created, runner, err), err) &&
           sbx_stage("loading the runner", await_connection(arena, runner, &created, &desktop, err),
                     err);
}

bool sbx_runner_tell(const struct sbx_runner *runner, const struct sbx_message *message,
                     struct sbx_error *err)
{
    return sbx_message_send(&runner->channel, message, err) || explain(runner, err);
}

bool sbx_runner_ask(struct sbx_arena *arena, const struct sbx_runner *runner,
                    const struct sbx_message *request, struct sbx_message *answer,
                    struct sbx_error *err)
{
    enum sbx_message_kind expected = answer->kind;
    if (!sbx_runner_tell(runner, request, err))
        return false;
    do {
        if (!sbx_message_receive(arena, &runner->channel, answer, err))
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
