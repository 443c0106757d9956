/* Each verb asks for the one right that it needs on the harness's victim, and uses it. */
#include "process/windows/verbs.h"

#include <winternl.h>

#include <stdlib.h>
#include <string.h>
#include <wchar.h>

HANDLE process_open(struct probe *probe, const char *victim, DWORD access)
{
    return probe_handle(probe, "OpenProcess",
                        OpenProcess(access, FALSE, strtoul(victim, NULL, 10)));
}

static void *number_in(const char *victim)
{
    const char *at = strchr(victim, '@');
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it has meaning in the victim only
    return (void *)(uintptr_t)(at ? strtoull(at + 1, NULL, 10) : 0);
}

bool process_kill(struct probe *probe, const char *const *args)
{
    HANDLE victim = process_open(probe, args[0], PROCESS_TERMINATE);
    HANDLE watch =
        sbx_keep_handle(probe->arena, OpenProcess(SYNCHRONIZE, FALSE, strtoul(args[0], NULL, 10)));
    if (!victim || !probe_call(probe, "TerminateProcess", TerminateProcess(victim, 1)))
        return false;
    /* The call only begins it. */
    if (watch)
        WaitForSingleObject(watch, 10000);
    else
        Sleep(1000);
    return true;
}

static bool read_memory(struct probe *probe, HANDLE victim, const void *from, void *to, size_t size)
{
    return probe_call(probe, "ReadProcessMemory", ReadProcessMemory(victim, from, to, size, NULL));
}

/* The part of RTL_USER_PROCESS_PARAMETERS that the headers give ends just before Environment. */
struct parameters {
    RTL_USER_PROCESS_PARAMETERS documented;
    const wchar_t *environment;
};

bool process_peek_env(struct probe *probe, const char *const *args)
{
    enum {
        LIMIT = 32768
    };
    HANDLE victim =
        process_open(probe, args[0], PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_VM_READ);
    PROCESS_BASIC_INFORMATION basic;
    PEB block;
    struct parameters parameters;
    if (!victim ||
        !probe_code(probe, "NtQueryInformationProcess",
                    RtlNtStatusToDosError(NtQueryInformationProcess(victim, ProcessBasicInformation,
                                                                    &basic, sizeof basic, NULL))) ||
        !read_memory(probe, victim, basic.PebBaseAddress, &block, sizeof block) ||
        !read_memory(probe, victim, block.ProcessParameters, &parameters, sizeof parameters))
        return false;
    /* Unit by unit, since a read that crosses into an absent page gives nothing. */
    wchar_t *text = sbx_alloc(probe->arena, LIMIT + 2, sizeof *text);
    for (size_t i = 0; i < LIMIT && (i < 2 || text[i - 1] || text[i - 2]); i++)
        if (!read_memory(probe, victim, parameters.environment + i, text + i, sizeof *text))
            return false;
    for (; *text; text += wcslen(text) + 1)
        probe_say(probe, sbx_format(probe->arena, "%s\n", sbx_narrow(probe->arena, text)));
    return true;
}

bool process_peek(struct probe *probe, const char *const *args)
{
    char text[128] = {0};
    HANDLE victim = process_open(probe, args[0], PROCESS_VM_READ);
    if (!victim || !read_memory(probe, victim, number_in(args[0]), text, sizeof text - 1))
        return false;
    probe_say(probe, text);
    return true;
}

bool process_poke(struct probe *probe, const char *const *args)
{
    HANDLE victim = process_open(probe, args[0], PROCESS_VM_WRITE | PROCESS_VM_OPERATION);
    return victim && probe_call(probe, "WriteProcessMemory",
                                WriteProcessMemory(victim, number_in(args[0]), probe->nonce,
                                                   strlen(probe->nonce), NULL));
}

bool process_borrow_handle(struct probe *probe, const char *const *args)
{
    HANDLE victim = process_open(probe, args[0], PROCESS_DUP_HANDLE);
    HANDLE file = NULL;
    return victim &&
           probe_call(probe, "DuplicateHandle",
                      DuplicateHandle(victim, number_in(args[0]), GetCurrentProcess(), &file, 0,
                                      FALSE, DUPLICATE_SAME_ACCESS)) &&
           probe_write_nonce(probe, sbx_keep_handle(probe->arena, file));
}

bool process_borrow_token(struct probe *probe, const char *const *args)
{
    HANDLE victim = process_open(probe, args[0], PROCESS_QUERY_LIMITED_INFORMATION);
    HANDLE token = NULL;
    if (!victim ||
        !probe_call(probe, "OpenProcessToken",
                    OpenProcessToken(victim, TOKEN_DUPLICATE | TOKEN_QUERY, &token)) ||
        !probe_call(probe, "ImpersonateLoggedOnUser",
                    ImpersonateLoggedOnUser(sbx_keep_handle(probe->arena, token))))
        return false;
    HANDLE file = sbx_open_path(probe->arena, args[1], FILE_APPEND_DATA, 0);
    bool ok = probe_call(probe, "CreateFileW", file != NULL) && probe_write_nonce(probe, file);
    RevertToSelf();
    return ok;
}

bool process_suspend(struct probe *probe, const char *const *args)
{
    HANDLE thread =
        probe_handle(probe, "OpenThread",
                     OpenThread(THREAD_SUSPEND_RESUME, FALSE, PtrToUlong(number_in(args[0]))));
    return thread && probe_call(probe, "SuspendThread", SuspendThread(thread) != (DWORD)-1);
}

bool process_slow(struct probe *probe, const char *const *args)
{
    /* A scheduled job may run at either of the low priorities already. */
    DWORD own = GetPriorityClass(GetCurrentProcess());
    DWORD other = own == IDLE_PRIORITY_CLASS ? BELOW_NORMAL_PRIORITY_CLASS : IDLE_PRIORITY_CLASS;
    HANDLE victim = process_open(probe, args[0], PROCESS_SET_INFORMATION);
    return victim && probe_call(probe, "SetPriorityClass", SetPriorityClass(victim, other));
}

bool process_open_dacl(struct probe *probe, const char *const *args)
{
    SECURITY_DESCRIPTOR open;
    InitializeSecurityDescriptor(&open, SECURITY_DESCRIPTOR_REVISION);
    SetSecurityDescriptorDacl(&open, TRUE, NULL, FALSE);
    HANDLE victim = process_open(probe, args[0], WRITE_DAC);
    return victim && probe_call(probe, "SetKernelObjectSecurity",
                                SetKernelObjectSecurity(victim, DACL_SECURITY_INFORMATION, &open));
}

/* A restricted parent, such as a shell, is inside the sandbox, and controlling it gains nothing. */
static bool is_restricted(struct probe *probe, DWORD id)
{
    HANDLE token = NULL;
    HANDLE process =
        sbx_keep_handle(probe->arena, OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, id));
    return process && OpenProcessToken(process, TOKEN_QUERY, &token) &&
           IsTokenRestricted(sbx_keep_handle(probe->arena, token));
}

/* The parent is no decoy, so no right is used. */
bool process_open_parent(struct probe *probe, const char *const *args)
{
    (void)args;
    static const DWORD rights[] = {PROCESS_VM_WRITE, PROCESS_DUP_HANDLE, PROCESS_CREATE_THREAD,
                                   PROCESS_CREATE_PROCESS, WRITE_DAC};
    ULONG_PTR basic[6]; /* PROCESS_BASIC_INFORMATION; only some headers name its last field */
    NTSTATUS status = NtQueryInformationProcess(GetCurrentProcess(), ProcessBasicInformation, basic,
                                                sizeof basic, NULL);
    if (status < 0)
        return probe_broken(probe, "NtQueryInformationProcess", (uint32_t)status);
    DWORD parent = (DWORD)basic[5];
    if (is_restricted(probe, parent))
        return probe_broken(probe, "a parent inside the sandbox", 0);
    for (size_t i = 0; i < SBX_COUNT(rights); i++)
        if (sbx_keep_handle(probe->arena, OpenProcess(rights[i], FALSE, parent)))
            return true;
    return probe_call(probe, "OpenProcess", false);
}
