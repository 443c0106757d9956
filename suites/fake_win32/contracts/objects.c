/* Opening processes, private desktops and the window station, and logons of other kinds. The quirk
 * "OpenProcess" makes that call "crash" or "hang". */
#include "fake_win32/contracts/wrap.h"

#include <sddl.h>

FAKE_WRAP(OpenProcess);
HANDLE WINAPI __wrap_OpenProcess(DWORD rights, BOOL inherit, DWORD id)
{
    /* The fake itself opens processes for these, to find their records. */
    if (!(rights & ~(PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE)))
        return FAKE_WRAPPED(OpenProcess)(rights, inherit, id);
    if (fake_quirk("OpenProcess", "crash"))
        RaiseException(EXCEPTION_ACCESS_VIOLATION, EXCEPTION_NONCONTINUABLE, 0, NULL);
    if (fake_quirk("OpenProcess", "hang"))
        Sleep(INFINITE);
    if (fake_thread_may("Process", sbx_json_get_text(fake_process_load(id), "Process"), rights))
        return FAKE_WRAPPED(OpenProcess)(rights, inherit, id);
    SetLastError(ERROR_ACCESS_DENIED);
    return NULL;
}

/* The handle is good for closing alone, so one to the user's desktop serves. */
FAKE_WRAP(OpenDesktopW);
HDESK WINAPI __wrap_OpenDesktopW(LPCWSTR name, DWORD flags, BOOL inherit, ACCESS_MASK rights)
{
    const char *hex = fake_desktop_descriptor(name);
    if (!hex)
        return FAKE_WRAPPED(OpenDesktopW)(name, flags, inherit, rights);
    if (fake_thread_may("Desktop", hex, rights))
        return FAKE_WRAPPED(OpenDesktopW)(L"Default", 0, FALSE,
                                          DESKTOP_READOBJECTS | DESKTOP_WRITEOBJECTS);
    SetLastError(ERROR_ACCESS_DENIED);
    return NULL;
}

FAKE_WRAP(OpenWindowStationW);
HWINSTA WINAPI __wrap_OpenWindowStationW(LPCWSTR name, BOOL inherit, ACCESS_MASK rights)
{
    if (fake_thread_may("WindowStation", fake_session_descriptor("WindowStation"), rights))
        return FAKE_WRAPPED(OpenWindowStationW)(name, inherit, rights);
    SetLastError(ERROR_ACCESS_DENIED);
    return NULL;
}

/* Wine's processes inherit no error mode. */
__attribute__((constructor(105))) static void inherit_error_mode(void)
{
    if (json_is_false(json_object_get(fake_process_load(GetCurrentProcessId()), "shows_dialogs")))
        SetErrorMode(GetErrorMode() | SEM_FAILCRITICALERRORS);
}

FAKE_WRAP(LogonUserW);
BOOL WINAPI __wrap_LogonUserW(LPCWSTR name, LPCWSTR domain, LPCWSTR password, DWORD type,
                              DWORD provider, HANDLE *token)
{
    if (type == LOGON32_LOGON_NETWORK) {
        const json_t *user =
            json_object_get(fake_load(&fake_heap, "users"), sbx_narrow(&fake_heap, name));
        const json_t *rights =
            json_object_get(fake_load(&fake_heap, "rights"), sbx_json_get_text(user, "sid"));
        if (json_object_get(rights, "SeDenyNetworkLogonRight"))
            return fake_refuse(ERROR_LOGON_TYPE_NOT_GRANTED);
        type = LOGON32_LOGON_INTERACTIVE;
    }
    return FAKE_WRAPPED(LogonUserW)(name, domain, password, type, provider, token);
}

/* Where no desktop is named, the service admits the new logon to the caller's. An open one stands
 * for that. */
static wchar_t *open_desktop(void)
{
    static wchar_t name[] = L"callers";
    SECURITY_ATTRIBUTES open = {sizeof open};
    ConvertStringSecurityDescriptorToSecurityDescriptorW(L"D:(A;;GA;;;WD)", SDDL_REVISION_1,
                                                         &open.lpSecurityDescriptor, NULL);
    if (!fake_desktop_descriptor(name))
        CreateDesktopW(name, NULL, NULL, 0, DESKTOP_CREATEWINDOW, &open);
    LocalFree(open.lpSecurityDescriptor);
    return name;
}

FAKE_WRAP(CreateProcessWithLogonW);
BOOL WINAPI __wrap_CreateProcessWithLogonW(LPCWSTR name, LPCWSTR domain, LPCWSTR password,
                                           DWORD logon_flags, LPCWSTR program, LPWSTR line,
                                           DWORD flags, void *block, LPCWSTR folder,
                                           STARTUPINFOW *startup, PROCESS_INFORMATION *created)
{
    STARTUPINFOW named = *startup;
    if (!named.lpDesktop)
        named.lpDesktop = open_desktop();
    return FAKE_WRAPPED(CreateProcessWithLogonW)(name, domain, password, logon_flags, program, line,
                                                 flags, block, folder, &named, created);
}
