/* The background stage runs to its end before the launch goes on, so that calls are counted in one
 * order and no process outlives a test. */
#include "fake_win32/processes.h"

#include "sandbox/windows/files/grants.h"

#include <wchar.h>

static BOOL WINAPI fake_CreateProcessW(LPCWSTR program, LPWSTR line,
                                       SECURITY_ATTRIBUTES *process_attributes,
                                       SECURITY_ATTRIBUTES *thread_attributes, BOOL inherit,
                                       DWORD flags, void *environment, LPCWSTR folder,
                                       STARTUPINFOW *startup, PROCESS_INFORMATION *process)
{
    if (fake_names_parent(flags, startup))
        return fake_create_runner_child(program, line, process_attributes, thread_attributes,
                                        inherit, flags, environment, folder, startup, process);
    bool is_stage = line && wcsstr(line, L" internal " SBX_GRANTS_STAGE " ");
    if (is_stage && fake_fails("CreateProcessW"))
        return FALSE;
    if (!FAKE_REAL(L"kernel32.dll", CreateProcessW)(program, line, process_attributes,
                                                    thread_attributes, inherit, flags, environment,
                                                    folder, startup, process))
        return FALSE;
    if (is_stage)
        WaitForSingleObject(process->hProcess, INFINITE);
    return TRUE;
}
FAKE_IMPORT(CreateProcessW);
