#include "sandbox/windows/launch/runner_startup.h"

#include "base/path.h"
#include "base/windows/spawn.h"
#include "sandbox/run.h"

/* Nothing of the caller's: a variable could choose what an unrestricted process loads. */
static wchar_t *fixed_environment(struct sbx_arena *arena, const char *system)
{
    struct sbx_strings env = {0};
    const char *windows = sbx_path_parent(arena, system);
    sbx_strings_add(arena, &env, sbx_format(arena, "SystemRoot=%s", windows));
    sbx_strings_add(arena, &env, sbx_format(arena, "SystemDrive=%.2s", windows));
    sbx_strings_add(arena, &env, sbx_format(arena, "PATH=%s", system));
    return sbx_environment_block(arena, env);
}

bool sbx_runner_startup_fill(struct sbx_arena *arena, const char *pipe, const char *desktop,
                             struct sbx_runner_startup *startup, struct sbx_error *err)
{
    const char *system = NULL;
    if (!sbx_system_folder(arena, &system, err))
        return false;
    /* A runner that inherits this exits if it cannot load, and does not wait behind a dialog. One
     * from CreateProcessWithLogonW is documented not to: SBX_RUNNER_PATIENCE_MS ends its wait. */
    SetErrorMode(GetErrorMode() | SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    startup->program = sbx_wide(arena, startup->logon->setup->runner);
    startup->line =
        sbx_wide(arena, sbx_format(arena, "sbx-runner.exe %s %lu %s", pipe, GetCurrentProcessId(),
                                   startup->logon->caller->user));
    startup->environment = fixed_environment(arena, system);
    startup->folder = sbx_wide(arena, system);
    startup->flags = CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | CREATE_NO_WINDOW;
    startup->info = (STARTUPINFOW){.cb = sizeof startup->info,
                                   .lpDesktop = sbx_wide(arena, desktop),
                                   .dwFlags = STARTF_USESHOWWINDOW,
                                   .wShowWindow = SW_HIDE};
    return true;
}

bool sbx_runner_check_user(const struct sbx_runner_logon *logon, const struct sbx_logon_sids *found,
                           const char *name, struct sbx_error *err)
{
    const char *account = logon->setup->accounts[logon->role].sid;
    return sbx_equal(found->user, account) ||
           sbx_fail(err, "%s runs as %s, not as the account %s", name, found->user, account);
}

/* Until it has really ended, it holds its executable, which a removal is about to delete. */
static void end_runner(void *process)
{
    const DWORD longest_wait_ms = 5000;
    if (TerminateProcess(process, SBX_EXIT_REFUSED))
        WaitForSingleObject(process, longest_wait_ms);
}

void sbx_runner_keep(struct sbx_arena *arena, const PROCESS_INFORMATION *created,
                     struct sbx_runner_handles *runner)
{
    runner->thread = sbx_keep_handle(arena, created->hThread);
    runner->process = sbx_defer(arena, end_runner, sbx_keep_handle(arena, created->hProcess));
}
