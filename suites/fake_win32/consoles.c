/* Where Wine's consoles differ from those of Windows. */
#include "fake_win32/processes.h"

typedef HRESULT(WINAPI *create_function)(COORD, HANDLE, HANDLE, DWORD, void **);

/* The linker's --wrap sends the product's calls to the second. */
sbx_function __real_sbx_optional_function(const wchar_t *module, const char *name);
sbx_function __wrap_sbx_optional_function(const wchar_t *module, const char *name);

/* As an older console host does, with no limit on its wait. */
static void ask_for_cursor(HANDLE input, HANDLE output)
{
    const char query[] = "\x1b[6n";
    char answer[32] = "";
    DWORD size = 0;
    WriteFile(output, query, sizeof query - 1, &size, NULL);
    for (size_t i = 0; i < sizeof answer - 1; i++)
        if (!ReadFile(input, &answer[i], 1, &size, NULL) || answer[i] == 'R')
            break;
    fake_log("cursors", json_string(answer));
}

/* Wine's console host exits when asked to inherit the cursor, and does not copy its handles. */
static HRESULT WINAPI create(COORD size, HANDLE input, HANDLE output, DWORD flags, void **console)
{
    if (fake_fails("CreatePseudoConsole"))
        return HRESULT_FROM_WIN32(FAKE_ERROR);
    if (flags > 1 || size.X <= 0 || size.Y <= 0)
        return E_INVALIDARG;
    if (fake_switch("a runner cannot create a pseudoconsole"))
        return E_ACCESSDENIED;
    if (flags && fake_switch("a pseudoconsole waits for the cursor's position"))
        ask_for_cursor(input, output);
    SetHandleInformation(input, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    SetHandleInformation(output, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    return ((create_function)fake_real(L"kernel32.dll", "CreatePseudoConsole"))(size, input, output,
                                                                                0, console);
}

sbx_function __wrap_sbx_optional_function(const wchar_t *module, const char *name)
{
    if (!sbx_equal(name, "CreatePseudoConsole"))
        return __real_sbx_optional_function(module, name);
    return fake_quirk("console", "before 1809") ? NULL : (sbx_function)create;
}

/* As a process starts, Windows opens its empty standard handles on its console. The C library has
 * looked at them by now, so tools/command.c uses the handles themselves. */
__attribute__((constructor(104))) static void fill_empty_streams(void)
{
    const DWORD names[] = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
    for (size_t i = 0; i < SBX_COUNT(names); i++) {
        HANDLE handle = GetStdHandle(names[i]);
        if (handle && handle != INVALID_HANDLE_VALUE)
            continue;
        handle = FAKE_REAL(L"kernel32.dll", CreateFileW)(
            i == 0 ? L"CONIN$" : L"CONOUT$", GENERIC_READ | GENERIC_WRITE,
            FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING, 0, NULL);
        if (handle != INVALID_HANDLE_VALUE)
            SetStdHandle(names[i], handle);
    }
}

static bool has_allocated;

/* Under Wine, whether a process has a console depends on how the tests were started. */
static bool has_console(void)
{
    return has_allocated || !fake_quirk("caller", "without a console");
}

static UINT WINAPI fake_GetConsoleCP(void)
{
    return has_console() ? CP_UTF8 : 0;
}
FAKE_IMPORT(GetConsoleCP);

static BOOL WINAPI fake_AllocConsole(void)
{
    if (has_console())
        return fake_refuse(ERROR_ACCESS_DENIED);
    has_allocated = true;
    /* Like the new console's handles, these lead away from the caller. */
    SetStdHandle(STD_INPUT_HANDLE, NULL);
    SetStdHandle(STD_OUTPUT_HANDLE, NULL);
    SetStdHandle(STD_ERROR_HANDLE, NULL);
    return TRUE;
}
FAKE_IMPORT(AllocConsole);

static bool creators_dacl_admits(const json_t *token)
{
    const json_t *own = json_object_get(fake_process_load(GetCurrentProcessId()), "token");
    struct sbx_descriptor dacl = fake_descriptor_of_hex(sbx_json_get_text(own, "default_dacl"));
    const char *hex = fake_stored("Pipe", sbx_json_get_text(own, "owner"), dacl);
    return fake_granted("Pipe", hex, token) & FILE_WRITE_DATA;
}

static bool console_admits(const json_t *token)
{
    return !fake_switch("a console admits by its creator's default DACL") ||
           creators_dacl_admits(token);
}

/* Making a console under a write-restricted token has been seen to fail on Windows. */
bool fake_gets_console(const json_t *token, DWORD flags)
{
    return (flags & DETACHED_PROCESS) || (has_console() && console_admits(token));
}

static HANDLE WINAPI fake_CreateFileA(LPCSTR name, DWORD access, DWORD sharing,
                                      SECURITY_ATTRIBUTES *attributes, DWORD disposition,
                                      DWORD flags, HANDLE model)
{
    if (sbx_equal(name, "CONOUT$") && (!console_admits(fake_effective_token()) ||
                                       fake_switch("a command cannot open its console by name"))) {
        SetLastError(ERROR_ACCESS_DENIED);
        return INVALID_HANDLE_VALUE;
    }
    return FAKE_REAL(L"kernel32.dll", CreateFileA)(name, access, sharing, attributes, disposition,
                                                   flags, model);
}
FAKE_IMPORT(CreateFileA);
