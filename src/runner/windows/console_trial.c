#include "runner/windows/console_trial.h"

#include "base/system.h"
#include "sandbox/run.h"

enum {
    /* Two of these fit in the time for which sbx waits for the runner's answer. */
    TRIAL_PATIENCE_MS = 8000
};

/* Costs no process. A refusal alone settles nothing, since inheriting may need no such right. */
static bool ask_by_name(HANDLE token, bool *is_refused, struct sbx_error *err)
{
    if (!ImpersonateLoggedOnUser(token))
        return true;
    HANDLE screen = CreateFileA("CONOUT$", GENERIC_READ | GENERIC_WRITE,
                                FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING, 0, NULL);
    *is_refused = screen == INVALID_HANDLE_VALUE && GetLastError() == ERROR_ACCESS_DENIED;
    if (screen != INVALID_HANDLE_VALUE)
        CloseHandle(screen);
    return RevertToSelf() ||
           sbx_fail_native(err, GetLastError(), "the runner cannot return to its own token");
}

/* This program stands in for the command, confined as it is. With no arguments it only refuses. */
static bool try_to_load(struct sbx_arena *arena, const struct sbx_command_start *real,
                        bool is_detached, bool *has_loaded, struct sbx_error *err)
{
    struct sbx_command_spec stand_in = *real->command;
    struct sbx_command_start start = {.command = &stand_in,
                                      .token = real->token,
                                      .job = real->job,
                                      .breaks_away = real->breaks_away,
                                      .is_detached = is_detached};
    PROCESS_INFORMATION created = {0};
    DWORD code = 0;
    stand_in.line = "sbx-runner.exe";
    if (!sbx_own_path(arena, &stand_in.application, err) ||
        !sbx_command_create(arena, &start, &created, err))
        return false;
    ResumeThread(created.hThread);
    if (WaitForSingleObject(created.hProcess, TRIAL_PATIENCE_MS) == WAIT_OBJECT_0)
        GetExitCodeProcess(created.hProcess, &code);
    else
        TerminateProcess(created.hProcess, WAIT_TIMEOUT);
    *has_loaded = code == SBX_EXIT_REFUSED;
    return true;
}

bool sbx_console_trial(struct sbx_arena *arena, struct sbx_command_start *start,
                       struct sbx_error *err)
{
    bool is_refused = false;
    bool loads_attached = true;
    return ask_by_name(start->token->handle, &is_refused, err) &&
           (!is_refused || try_to_load(arena, start, false, &loads_attached, err)) &&
           (loads_attached || try_to_load(arena, start, true, &start->is_detached, err));
}
