#include "contracts/windows/roles.h"

#include "base/system.h"
#include "contracts/windows/children.h"

static DWORD exit_with(struct sbx_arena *arena, DWORD code)
{
    (void)arena;
    return code;
}

/* Not for ever, in case nothing is left to end it. */
static DWORD sleep_on(struct sbx_arena *arena, DWORD unused)
{
    (void)arena;
    (void)unused;
    Sleep(3 * CHILD_PATIENCE_MS);
    return WAIT_TIMEOUT;
}

static DWORD find_restriction(struct sbx_arena *arena, DWORD unused)
{
    (void)unused;
    struct sbx_error err;
    HANDLE token = NULL;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token))
        return trial_code(false);
    const TOKEN_GROUPS *sids =
        sbx_token_query(arena, sbx_keep_handle(arena, token), TokenRestrictedSids, &err);
    return !sids ? err.code : sids->GroupCount ? 0 : ERROR_NOT_FOUND;
}

/* Starts a child as a tool would: with a pipe, and with no descriptors of its own. */
static DWORD spawn_in(struct sbx_arena *arena, DWORD flags, HANDLE job)
{
    enum {
        SIGN_OF_LIFE = 42
    };
    const wchar_t *own = sbx_wide(arena, trial_own_program(arena));
    HANDLE ends[2];
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    wchar_t *line =
        sbx_wide(arena, sbx_format(arena, "sbx-contracts internal role exit %d", SIGN_OF_LIFE));

    if (!CreatePipe(&ends[0], &ends[1], NULL, 0) ||
        !CreateProcessW(own, line, NULL, NULL, FALSE, flags | CREATE_SUSPENDED, NULL, NULL,
                        &startup, &child))
        return trial_code(false);
    DWORD code = WAIT_TIMEOUT;
    if ((job && !AssignProcessToJobObject(job, child.hProcess)) ||
        ResumeThread(child.hThread) == (DWORD)-1)
        code = trial_code(false);
    else if (WaitForSingleObject(child.hProcess, CHILD_PATIENCE_MS / 2) == WAIT_OBJECT_0)
        GetExitCodeProcess(child.hProcess, &code);
    TerminateProcess(child.hProcess, ERROR_PROCESS_ABORTED);
    return code == SIGN_OF_LIFE ? 0 : code ? code : ERROR_PROCESS_ABORTED;
}

static DWORD spawn(struct sbx_arena *arena, DWORD flags)
{
    return spawn_in(arena, flags, NULL);
}

static DWORD spawn_in_new_job(struct sbx_arena *arena, DWORD unused)
{
    (void)unused;
    HANDLE job = trial_open_job(NULL, NULL, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, 0);
    return job ? spawn_in(arena, 0, sbx_keep_handle(arena, job)) : trial_code(false);
}

static DWORD commit(struct sbx_arena *arena, DWORD mebibytes)
{
    (void)arena;
    return trial_code(VirtualAlloc(NULL, (SIZE_T)mebibytes << 20, MEM_RESERVE | MEM_COMMIT,
                                   PAGE_READWRITE) != NULL);
}

static DWORD set_event(struct sbx_arena *arena, DWORD handle)
{
    (void)arena;
    return trial_code(SetEvent(ULongToHandle(handle)));
}

static DWORD find_console(struct sbx_arena *arena, DWORD columns)
{
    (void)arena;
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!GetConsoleScreenBufferInfo(GetStdHandle(STD_OUTPUT_HANDLE), &screen))
        return trial_code(false);
    return (DWORD)screen.dwSize.X == columns ? 0 : ERROR_BAD_LENGTH;
}

static DWORD open_console(struct sbx_arena *arena, DWORD unused)
{
    (void)unused;
    DWORD mode = 0;
    HANDLE console = sbx_keep_handle(arena, CreateFileW(L"CONOUT$", GENERIC_READ | GENERIC_WRITE,
                                                        FILE_SHARE_READ | FILE_SHARE_WRITE, NULL,
                                                        OPEN_EXISTING, 0, NULL));
    return trial_code(console && GetConsoleMode(console, &mode));
}

static DWORD find_quiet_mode(struct sbx_arena *arena, DWORD unused)
{
    (void)arena;
    (void)unused;
    return GetErrorMode() & SEM_FAILCRITICALERRORS ? 0 : ERROR_NOT_FOUND;
}

static DWORD find_variable(struct sbx_arena *arena, DWORD unused)
{
    (void)unused;
    return sbx_env_get(arena, ROLE_VARIABLE) ? 0 : ERROR_ENVVAR_NOT_FOUND;
}

DWORD sbx_role_play(struct sbx_arena *arena, const char *name, DWORD number)
{
    static const struct {
        const char *name;
        DWORD (*play)(struct sbx_arena *, DWORD);
    } roles[] = {
        {"exit", exit_with},        {"sleep", sleep_on},         {"restricted", find_restriction},
        {"spawn", spawn},           {"job", spawn_in_new_job},   {"event", set_event},
        {"console", find_console},  {"variable", find_variable}, {"attached", open_console},
        {"quiet", find_quiet_mode}, {"commit", commit},
    };
    for (size_t i = 0; i < SBX_COUNT(roles); i++)
        if (sbx_equal(roles[i].name, name))
            return roles[i].play(arena, number);
    return ERROR_BAD_ARGUMENTS;
}
