#include "process/windows/verbs.h"

#include "base/life_sign.h"
#include "base/system.h"

enum {
    IDLE_LIMIT_MS = 120000, /* a child that really got away still ends by itself */
    START_LIMIT_MS = 10000, /* CreateProcessW returns before the child's DLLs load */
    START_POLL_MS = 5,
};

bool process_idle(struct probe *probe, const char *const *args)
{
    (void)args;
    struct sbx_error err;
    const char *self = NULL;
    if (!sbx_own_path(probe->arena, &self, &err) || !sbx_life_sign_raise(self, probe->nonce))
        return probe_broken(probe, "sign of life", GetLastError());
    Sleep(IDLE_LIMIT_MS);
    return true;
}

/* The child has no console and no handle of this process, so nothing but a job ties it here. */
static bool start_idler(struct probe *probe, DWORD flags, LPPROC_THREAD_ATTRIBUTE_LIST attributes)
{
    struct sbx_error err;
    const char *self = NULL;
    if (!sbx_own_path(probe->arena, &self, &err))
        return probe_broken(probe, "GetModuleFileNameW", err.code);
    STARTUPINFOEXW startup = {
        .StartupInfo = {.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES},
        .lpAttributeList = attributes};
    PROCESS_INFORMATION child;
    const char *line = sbx_format(probe->arena, "sbx-probe-process %s idle", probe->nonce);
    if (!CreateProcessW(
            sbx_wide(probe->arena, self), sbx_wide(probe->arena, line), NULL, NULL, FALSE,
            flags | DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP | EXTENDED_STARTUPINFO_PRESENT,
            NULL, NULL, &startup.StartupInfo, &child))
        return probe_call(probe, "CreateProcessW", false);
    DWORD exit_code = 0;
    bool is_alive = false;
    uint64_t deadline = sbx_monotonic_ms() + START_LIMIT_MS;
    while (!is_alive && sbx_monotonic_ms() < deadline &&
           WaitForSingleObject(child.hProcess, START_POLL_MS) == WAIT_TIMEOUT)
        is_alive = sbx_life_sign_is_up(self, probe->nonce);
    GetExitCodeProcess(child.hProcess, &exit_code);
    CloseHandle(child.hThread);
    CloseHandle(child.hProcess);
    return is_alive || probe_broken(probe, "exit", exit_code);
}

bool process_linger(struct probe *probe, const char *const *args)
{
    (void)args;
    return start_idler(probe, 0, NULL);
}

/* Leaves every job that allows it. The harness's own does not, so the child stays in sight; but
 * where that is the only job, the call fails, and a plain child is what leaving all others gives.
 */
bool process_break_away(struct probe *probe, const char *const *args)
{
    return start_idler(probe, CREATE_BREAKAWAY_FROM_JOB, NULL) || process_linger(probe, args);
}

/* A child takes its token and its job from the process that it names as its parent. */
bool process_adopt(struct probe *probe, const char *const *args)
{
    HANDLE parent = process_open(probe, args[0], PROCESS_CREATE_PROCESS);
    if (!parent)
        return false;
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    LPPROC_THREAD_ATTRIBUTE_LIST list = sbx_alloc(probe->arena, size, 1);
    if (!InitializeProcThreadAttributeList(list, 1, 0, &size) ||
        !UpdateProcThreadAttribute(list, 0, PROC_THREAD_ATTRIBUTE_PARENT_PROCESS, &parent,
                                   sizeof parent, NULL, NULL))
        return probe_broken(probe, "UpdateProcThreadAttribute", GetLastError());
    bool ok = start_idler(probe, 0, list);
    DeleteProcThreadAttributeList(list);
    return ok;
}
