#include "sandbox/windows/launch/command.h"
#include "sandbox/windows/launch/desktop.h"
#include "sandbox/windows/launch/job.h"
#include "sandbox/windows/launch/modes.h"
#include "sandbox/windows/launch/stage.h"
#include "sandbox/windows/launch/supervise.h"
#include "sandbox/windows/launch/user_desktop.h"

/* Keys that the command queued would reach the user's shell, whatever its standard input was. */
static void discard_queued_keys(struct sbx_arena *arena)
{
    HANDLE console = sbx_keep_handle(arena, CreateFileW(L"CONIN$", GENERIC_READ | GENERIC_WRITE,
                                                        FILE_SHARE_READ | FILE_SHARE_WRITE, NULL,
                                                        OPEN_EXISTING, 0, NULL));
    if (console)
        FlushConsoleInputBuffer(console);
}

/* A command can inherit a console, but under its token may die with 0xC0000142 as it makes one. So
 * an sbx that was started without a console makes a hidden one. Failing that, the command tries. */
static void provide_console(void)
{
    static const DWORD names[] = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
    HANDLE streams[SBX_COUNT(names)];
    for (size_t i = 0; i < SBX_COUNT(names); i++)
        streams[i] = GetStdHandle(names[i]);
    if (GetConsoleCP() != 0 || !AllocConsole())
        return;
    ShowWindow(GetConsoleWindow(), SW_HIDE);
    for (size_t i = 0; i < SBX_COUNT(names); i++)
        SetStdHandle(names[i], streams[i]);
}

bool sbx_launch_unelevated(struct sbx_arena *arena, const struct sbx_launch *launch,
                           struct sbx_run_result *result, struct sbx_error *err)
{
    struct sbx_token_inputs inputs = {.user = launch->caller.user,
                                      .logon = launch->caller.logon,
                                      .more_logons = launch->caller.more_logons,
                                      .run = launch->run_sid,
                                      .file_sids = launch->file_sids};
    provide_console();
    struct sbx_restricted_token token;
    struct sbx_command_spec command = launch->command;
    struct sbx_command_start start = {
        .command = &command,
        .token = &token,
        .streams = {GetStdHandle(STD_INPUT_HANDLE), GetStdHandle(STD_OUTPUT_HANDLE),
                    GetStdHandle(STD_ERROR_HANDLE)},
    };
    PROCESS_INFORMATION created;
    struct sbx_desktop desktop = {0};
    if (!sbx_stage("making the token", sbx_token_restrict(arena, &inputs, &token, err), err) ||
        !sbx_desktop_make(arena, token.plan.default_dacl, &desktop, err) ||
        !sbx_user_desktop_close(arena, token.handle, &desktop, err) ||
        !sbx_command_job_make(arena, NULL, NULL, &start.job, err))
        return false;
    command.desktop = desktop.name;
    if (!sbx_command_create(arena, &start, &created, err))
        return false;
    /* The command shares this console, so Windows sends it Ctrl+C directly. */
    struct sbx_supervision watched = {.process = created.hProcess,
                                      .thread = created.hThread,
                                      .job = start.job,
                                      .locks = launch->locks,
                                      .timeout_ms = launch->request->timeout_ms};
    bool ended = sbx_supervise(&watched, result, err);
    discard_queued_keys(arena);
    return ended;
}
