/* A job's limits on processes and memory, which Wine does not enforce. A process learns of them
 * when it is resumed, and counts only itself and the one allocation. */
#include "fake_win32/contracts/wrap.h"

static json_int_t own_limit(const char *kind)
{
    return json_integer_value(json_object_get(fake_process_load(GetCurrentProcessId()), kind));
}

FAKE_WRAP(ResumeThread);
DWORD WINAPI __wrap_ResumeThread(HANDLE thread)
{
    DWORD id = GetProcessIdOfThread(thread);
    json_t *limits = fake_tree_limits_of(id);
    if (limits) {
        json_object_update(limits, fake_process_load(id));
        fake_process_save(id, limits);
    }
    return FAKE_WRAPPED(ResumeThread)(thread);
}

FAKE_WRAP(CreateProcessW);
BOOL WINAPI __wrap_CreateProcessW(LPCWSTR program, LPWSTR line, SECURITY_ATTRIBUTES *process,
                                  SECURITY_ATTRIBUTES *thread, BOOL inherit, DWORD flags,
                                  void *block, LPCWSTR folder, STARTUPINFOW *startup,
                                  PROCESS_INFORMATION *created)
{
    if (own_limit("processes") == 1)
        return fake_refuse(ERROR_NOT_ENOUGH_QUOTA);
    return FAKE_WRAPPED(CreateProcessW)(program, line, process, thread, inherit, flags, block,
                                        folder, startup, created);
}

FAKE_WRAP(VirtualAlloc);
void *WINAPI __wrap_VirtualAlloc(void *address, SIZE_T size, DWORD type, DWORD protection)
{
    json_int_t most = own_limit("memory");
    if (!most || !(type & MEM_COMMIT) || size <= (SIZE_T)most)
        return FAKE_WRAPPED(VirtualAlloc)(address, size, type, protection);
    SetLastError(ERROR_COMMITMENT_LIMIT);
    return NULL;
}
