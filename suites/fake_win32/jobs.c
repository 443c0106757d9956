/* Wine's jobs work, but do not give their limits back, and have no UI limits. */
#include "fake_win32/processes.h"

struct job {
    HANDLE handle;
    DWORD limits;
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

static BOOL WINAPI fake_SetInformationJobObject(HANDLE handle, JOBOBJECTINFOCLASS which,
                                                void *value, DWORD size)
{
    if (fake_fails("SetInformationJobObject") ||
        !FAKE_REAL(L"kernel32.dll", SetInformationJobObject)(handle, which, value, size))
        return FALSE;
    struct job *job = job_for(handle);
    if (which == JobObjectExtendedLimitInformation)
        *job = (struct job){handle, ((JOBOBJECT_BASIC_LIMIT_INFORMATION *)value)->LimitFlags, 0};
    if (which == JobObjectBasicUIRestrictions && !fake_quirk("ignores", "ui_limits")) {
        job->ui = ((JOBOBJECT_BASIC_UI_RESTRICTIONS *)value)->UIRestrictionsClass;
        fake_log("jobs", json_pack("{si si}", "limits", (int)job->limits, "ui", (int)job->ui));
    }
    return TRUE;
}
FAKE_IMPORT(SetInformationJobObject);

static HANDLE WINAPI fake_OpenJobObjectW(DWORD rights, BOOL inherit, LPCWSTR name)
{
    return fake_fails("OpenJobObjectW")
               ? NULL
               : FAKE_REAL(L"kernel32.dll", OpenJobObjectW)(rights, inherit, name);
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
        ((JOBOBJECT_BASIC_LIMIT_INFORMATION *)value)->LimitFlags = job_for(handle)->limits;
    return TRUE;
}
FAKE_IMPORT(QueryInformationJobObject);
