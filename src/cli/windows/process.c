#include "cli/process.h"

#include "base/system.h"
#include "base/windows/win32.h"

static const DWORD stream_names[] = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};

/* Windows calls the handler on a thread of its own, which must not find a run that is closed. */
static SRWLOCK receiver_lock = SRWLOCK_INIT;
static struct sbx_run *receiver;

static BOOL WINAPI forward(DWORD event)
{
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
        return FALSE;
    AcquireSRWLockShared(&receiver_lock);
    if (receiver)
        sbx_run_signal(receiver, (int)event);
    ReleaseSRWLockShared(&receiver_lock);
    return TRUE;
}

static bool shares_console(const struct sbx_run_request *request)
{
    return request->policy->mode == SBX_MODE_UNELEVATED;
}

/* A command can inherit a console, but under its token may die with 0xC0000142 as it makes one. So
 * an sbx that was started without a console makes a hidden one. Failing that, the command tries. */
static void provide_console(const struct sbx_run_request *request)
{
    if (GetConsoleCP() != 0 || !AllocConsole())
        return;
    ShowWindow(GetConsoleWindow(), SW_HIDE);
    for (size_t i = 0; i < SBX_COUNT(stream_names); i++)
        SetStdHandle(stream_names[i], (HANDLE)request->streams[i]);
}

void sbx_process_warm_up(struct sbx_arena *arena)
{
    (void)arena; /* Nothing has been measured on Windows that would be worth it. */
}

void sbx_process_hold_signals(void)
{
    SetConsoleCtrlHandler(forward, TRUE);
}

void sbx_process_lend(struct sbx_run_request *request)
{
    struct sbx_arena scratch = {0};
    const char *choice = sbx_env_get(&scratch, "SBX_NO_PSEUDOCONSOLE");
    request->wants_plain_pipes = choice && *choice;
    sbx_arena_free(&scratch);
    for (size_t i = 0; i < SBX_COUNT(stream_names); i++)
        request->streams[i] = (intptr_t)GetStdHandle(stream_names[i]);
    if (shares_console(request))
        provide_console(request);
}

static void set_receiver(struct sbx_run *run)
{
    AcquireSRWLockExclusive(&receiver_lock);
    receiver = run;
    ReleaseSRWLockExclusive(&receiver_lock);
}

bool sbx_process_forward_to(struct sbx_run *run, struct sbx_error *err)
{
    set_receiver(run);
    return SetConsoleCtrlHandler(forward, TRUE) ||
           sbx_fail_native(err, GetLastError(), "cannot handle Ctrl+C");
}

/* Keys that the command queued would reach the user's shell, whatever its standard input was. */
void sbx_process_take_terminal(void)
{
    HANDLE console = CreateFileW(L"CONIN$", GENERIC_READ | GENERIC_WRITE,
                                 FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING, 0, NULL);
    if (console == INVALID_HANDLE_VALUE)
        return;
    FlushConsoleInputBuffer(console);
    CloseHandle(console);
}

void sbx_process_take_back(const struct sbx_run_request *request, bool has_started)
{
    set_receiver(NULL);
    if (has_started && shares_console(request))
        sbx_process_take_terminal();
}
