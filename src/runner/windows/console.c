#include "runner/windows/console.h"

enum {
    INHERIT_CURSOR = 1 /* PSEUDOCONSOLE_INHERIT_CURSOR: go on below the prompt, and clear nothing */
};

/* Found at run time, since Windows before 1809 lacks them. */
typedef HRESULT(WINAPI *create_function)(COORD, HANDLE, HANDLE, DWORD, void **);
typedef HRESULT(WINAPI *resize_function)(void *, COORD);
typedef void(WINAPI *close_function)(void *);

static sbx_function kernel32(const char *name)
{
    return sbx_optional_function(L"kernel32.dll", name);
}

static COORD to_coord(struct sbx_terminal_size size)
{
    return (COORD){(SHORT)size.columns, (SHORT)size.rows};
}

static void close_pseudoconsole(void *pseudoconsole)
{
    ((close_function)kernel32("ClosePseudoConsole"))(pseudoconsole);
}

static BOOL WINAPI survive_interrupt(DWORD event)
{
    return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
}

bool sbx_console_open(struct sbx_arena *arena, const struct sbx_message *start,
                      struct sbx_runner_console *console, struct sbx_error *err)
{
    /* The logon switched Ctrl+C off for this process, and the command would inherit that. */
    if (!SetConsoleCtrlHandler(survive_interrupt, TRUE) || !SetConsoleCtrlHandler(NULL, FALSE))
        return sbx_fail_native(err, GetLastError(), "the runner cannot handle Ctrl+C");
    HANDLE input = ULongToHandle(start->start.terminal[0]);
    HANDLE output = ULongToHandle(start->start.terminal[1]);
    if (!input)
        return true;
    create_function create = (create_function)kernel32("CreatePseudoConsole");
    HRESULT result = create ? create(to_coord(start->size), input, output, INHERIT_CURSOR,
                                     &console->pseudoconsole)
                            : E_NOTIMPL;
    CloseHandle(input);
    CloseHandle(output);
    if (FAILED(result))
        return sbx_fail_native(err, (uint32_t)result, "cannot create the command's console");
    sbx_defer(arena, close_pseudoconsole, console->pseudoconsole);
    return true;
}

void sbx_console_interrupt(const struct sbx_runner_console *console, uint32_t event)
{
    /* No event reaches a process without a console. To a pseudoconsole, Ctrl+C travels as a key. */
    if (console->detached)
        TerminateProcess(console->detached, STATUS_CONTROL_C_EXIT);
    else if (!console->pseudoconsole)
        GenerateConsoleCtrlEvent(event, 0);
}

void sbx_console_resize(const struct sbx_runner_console *console, struct sbx_terminal_size size)
{
    if (console->pseudoconsole)
        ((resize_function)kernel32("ResizePseudoConsole"))(console->pseudoconsole, to_coord(size));
}
