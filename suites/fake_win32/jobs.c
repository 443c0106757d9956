/* Wine's jobs work, but do not give their limits back, and have no UI limits. Their
 * DACLs would be checked against Wine's one user. */
#include "fake_win32/processes.h"

#include "base/path.h"

#include <string.h>

struct job {
    HANDLE handle;
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits;
    DWORD ui;
};

static struct {
    struct job *items;
    size_t count;
} jobs;

static struct job *job_for(HANDLE handle)
{
    for (size_t i = 0; i < jobs.count; i++)
        if (jobs.items[i].handle == handle)
            return &jobs.items[i];
    SBX_APPEND(&fake_heap, &jobs, (struct job){.handle = handle});
    return &jobs.items[jobs.count - 1];
}

static json_t *describe(const JOBOBJECT_EXTENDED_LIMIT_INFORMATION *limits)
{
    return json_pack("{si si sI}", "limits", (int)limits->BasicLimitInformation.LimitFlags,
                     "processes", (int)limits->BasicLimitInformation.ActiveProcessLimit, "memory",
                     (json_int_t)limits->JobMemoryLimit);
}

static bool limits_tree(const JOBOBJECT_EXTENDED_LIMIT_INFORMATION *limits)
{
    return limits->BasicLimitInformation.LimitFlags &
           (JOB_OBJECT_LIMIT_ACTIVE_PROCESS | JOB_OBJECT_LIMIT_JOB_MEMORY);
}

json_t *fake_tree_limits_of(DWORD id)
{
    BOOL is_inside = FALSE;
    for (size_t i = 0; i < jobs.count; i++) {
        if (!limits_tree(&jobs.items[i].limits))
            continue;
        HANDLE process =
            FAKE_REAL(L"kernel32.dll", OpenProcess)(PROCESS_QUERY_INFORMATION, FALSE, id);
        IsProcessInJob(process, jobs.items[i].handle, &is_inside);
        CloseHandle(process);
        if (is_inside)
            return describe(&jobs.items[i].limits);
    }
    return NULL;
}

static BOOL WINAPI fake_SetInformationJobObject(HANDLE handle, JOBOBJECTINFOCLASS which,
                                                void *value, DWORD size)
{
    if (fake_fails("SetInformationJobObject") ||
        !FAKE_REAL(L"kernel32.dll", SetInformationJobObject)(handle, which, value, size))
        return FALSE;
    struct job *job = job_for(handle);
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION *limits = value;
    if (which == JobObjectExtendedLimitInformation && limits_tree(limits)) {
        if (!fake_quirk("ignores", "tree_limits"))
            job->limits = *limits;
        fake_log("tree_limits", describe(limits));
    } else if (which == JobObjectExtendedLimitInformation) {
        *job = (struct job){handle, *limits, 0};
    }
    if (which == JobObjectBasicUIRestrictions && !fake_quirk("ignores", "ui_limits")) {
        job->ui = ((JOBOBJECT_BASIC_UI_RESTRICTIONS *)value)->UIRestrictionsClass;
        fake_log("jobs",
                 json_pack("{si si}", "limits", (int)job->limits.BasicLimitInformation.LimitFlags,
                           "ui", (int)job->ui));
    }
    return TRUE;
}
FAKE_IMPORT(SetInformationJobObject);

static const char *descriptor_path(const wchar_t *name)
{
    const char *bare = sbx_path_name(sbx_narrow(&fake_heap, name));
    return fake_path(&fake_heap, sbx_format(&fake_heap, "process-job-%s", bare));
}

static HANDLE WINAPI fake_CreateJobObjectW(SECURITY_ATTRIBUTES *attributes, LPCWSTR name)
{
    if (name && attributes && attributes->lpSecurityDescriptor) {
        const char *hex = fake_stored("Job", sbx_json_get_text(fake_effective_token(), "owner"),
                                      fake_descriptor_of(attributes->lpSecurityDescriptor));
        fake_write(descriptor_path(name), hex, strlen(hex));
        SetLastError(ERROR_SUCCESS);
    }
    return FAKE_REAL(L"kernel32.dll", CreateJobObjectW)(NULL, name);
}
FAKE_IMPORT(CreateJobObjectW);

static BOOL WINAPI fake_AssignProcessToJobObject(HANDLE job, HANDLE process)
{
    if (json_object_get(fake_process_load(GetProcessId(process)), "is_runner") &&
        fake_switch("a runner cannot join a second job"))
        return fake_refuse(ERROR_ACCESS_DENIED);
    return FAKE_REAL(L"kernel32.dll", AssignProcessToJobObject)(job, process);
}
FAKE_IMPORT(AssignProcessToJobObject);

static HANDLE WINAPI fake_OpenJobObjectW(DWORD rights, BOOL inherit, LPCWSTR name)
{
    if (fake_fails("OpenJobObjectW"))
        return NULL;
    HANDLE job = FAKE_REAL(L"kernel32.dll", OpenJobObjectW)(rights, inherit, name);
    struct sbx_buffer hex;
    if (!job || !fake_read(&fake_heap, descriptor_path(name), &hex) ||
        !(rights & ~fake_granted("Job", hex.data, fake_effective_token())))
        return job;
    CloseHandle(job);
    SetLastError(ERROR_ACCESS_DENIED);
    return NULL;
}
FAKE_IMPORT(OpenJobObjectW);

static BOOL WINAPI fake_QueryInformationJobObject(HANDLE handle, JOBOBJECTINFOCLASS which,
                                                  void *value, DWORD size, DWORD *written)
{
    bool is_ui = which == JobObjectBasicUIRestrictions;
    if (!handle || (!is_ui && which != JobObjectExtendedLimitInformation))
        return FAKE_REAL(L"kernel32.dll", QueryInformationJobObject)(handle, which, value, size,
                                                                     written);
    if (fake_fails("QueryInformationJobObject"))
        return FALSE;
    if (size != (is_ui ? sizeof(JOBOBJECT_BASIC_UI_RESTRICTIONS)
                       : sizeof(JOBOBJECT_EXTENDED_LIMIT_INFORMATION)))
        return fake_refuse(ERROR_BAD_LENGTH);
    if (is_ui)
        ((JOBOBJECT_BASIC_UI_RESTRICTIONS *)value)->UIRestrictionsClass = job_for(handle)->ui;
    else
        *(JOBOBJECT_EXTENDED_LIMIT_INFORMATION *)value = job_for(handle)->limits;
    return TRUE;
}
FAKE_IMPORT(QueryInformationJobObject);
