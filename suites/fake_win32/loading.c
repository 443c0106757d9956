/* What a new process needs before it is of any use. Windows reports that it was created, and it
 * dies as it loads its DLLs or opens its pipe. */
#include "fake_win32/processes.h"

enum {
    STATION_RIGHTS = WINSTA_READATTRIBUTES | WINSTA_ACCESSGLOBALATOMS | READ_CONTROL,
    DESKTOP_RIGHTS = DESKTOP_CREATEWINDOW | DESKTOP_READOBJECTS | DESKTOP_WRITEOBJECTS,
    PIPE_RIGHTS = FILE_READ_DATA | FILE_WRITE_DATA | SYNCHRONIZE,
};

static bool grants(const char *type, const char *hex, const json_t *token, uint32_t rights)
{
    return hex && (fake_granted(type, hex, token) & rights) == rights;
}

bool fake_can_attach(const json_t *token, const char *desktop)
{
    return grants("WindowStation", fake_session_descriptor("WindowStation"), token,
                  STATION_RIGHTS) &&
           grants("Desktop", desktop, token, DESKTOP_RIGHTS);
}

void fake_check_runner_loads(const json_t *record)
{
    if (!json_object_get(record, "is_runner"))
        return;
    const json_t *token = json_object_get(record, "token");
    const wchar_t *desktop = sbx_wide(&fake_heap, sbx_json_get_text(record, "desktop"));
    if (!fake_can_attach(token, fake_desktop_descriptor(desktop)) ||
        fake_quirk("runner", "loses the window station")) {
        if (json_is_true(json_object_get(record, "shows_dialogs")))
            Sleep(INFINITE);
        TerminateProcess(GetCurrentProcess(), STATUS_DLL_INIT_FAILED);
    }
    DWORD creator = (DWORD)json_integer_value(json_object_get(record, "creator"));
    const char *pipe = sbx_json_get_text(fake_process_load(creator), "Pipe");
    if (pipe && !grants("Pipe", pipe, token, PIPE_RIGHTS))
        TerminateProcess(GetCurrentProcess(), ERROR_ACCESS_DENIED);
}

/* Wine would admit any process of its one user. This keeps the DACL of a process's latest pipe. */
static HANDLE WINAPI fake_CreateNamedPipeW(LPCWSTR name, DWORD open_mode, DWORD pipe_mode,
                                           DWORD instances, DWORD out_size, DWORD in_size,
                                           DWORD timeout, SECURITY_ATTRIBUTES *attributes)
{
    if (attributes && attributes->lpSecurityDescriptor) {
        json_t *record = fake_process_load(GetCurrentProcessId());
        const char *owner = sbx_json_get_text(fake_effective_token(), "owner");
        struct sbx_descriptor given = fake_descriptor_of(attributes->lpSecurityDescriptor);
        json_object_set_new(record, "Pipe", json_string(fake_stored("Pipe", owner, given)));
        fake_process_save(GetCurrentProcessId(), record);
    }
    return FAKE_REAL(L"kernel32.dll", CreateNamedPipeW)(name, open_mode, pipe_mode, instances,
                                                        out_size, in_size, timeout, attributes);
}
FAKE_IMPORT(CreateNamedPipeW);
