#include "sandbox/windows/launch/job.h"

#include "base/windows/captured.h"
#include "sandbox/windows/launch/object_dacl.h"

enum {
    /* A crash dialog on a desktop that nobody sees would hang the run. */
    LIMITS = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    UI_LIMITS = JOB_OBJECT_UILIMIT_HANDLES | JOB_OBJECT_UILIMIT_READCLIPBOARD |
                JOB_OBJECT_UILIMIT_WRITECLIPBOARD | JOB_OBJECT_UILIMIT_SYSTEMPARAMETERS |
                JOB_OBJECT_UILIMIT_DISPLAYSETTINGS | JOB_OBJECT_UILIMIT_GLOBALATOMS |
                JOB_OBJECT_UILIMIT_DESKTOP | JOB_OBJECT_UILIMIT_EXITWINDOWS,
    END_PATIENCE_MS = 30000,
};

static bool read_back(HANDLE job, struct sbx_error *err)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {0};
    JOBOBJECT_BASIC_UI_RESTRICTIONS ui = {0};
    if (!QueryInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits,
                                   NULL) ||
        !QueryInformationJobObject(job, JobObjectBasicUIRestrictions, &ui, sizeof ui, NULL))
        return sbx_fail_native(err, GetLastError(), "the read-back of the command's job failed");
    if (limits.BasicLimitInformation.LimitFlags != LIMITS ||
        (ui.UIRestrictionsClass & UI_LIMITS) != UI_LIMITS)
        return sbx_fail(err, "the read-back of the command's job failed: it lacks its limits");
    return true;
}

static bool create(struct sbx_arena *arena, const char *name, const char *dacl, HANDLE *job,
                   struct sbx_error *err)
{
    SECURITY_ATTRIBUTES *attributes = dacl ? sbx_attributes_make(arena, dacl, err) : NULL;
    const wchar_t *wide_name = sbx_wide(arena, name);
    if (dacl && !attributes)
        return false;
    SetLastError(ERROR_SUCCESS);
    HANDLE created = CreateJobObjectW(attributes, wide_name);
    DWORD code = GetLastError();
    *job = sbx_keep_handle(arena, created);
    /* One that existed would be somebody else's. */
    return (*job && code != ERROR_ALREADY_EXISTS) ||
           sbx_fail_native(err, code, "cannot create a job");
}

/* It allows breakaway, so that neither a command nor a later run's runner has to stay in it. */
bool sbx_runner_job_make(struct sbx_arena *arena, const char *name, const char *dacl, HANDLE *job,
                         struct sbx_error *err)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
                                                       JOB_OBJECT_LIMIT_BREAKAWAY_OK};
    if (!create(arena, name, dacl, job, err))
        return false;
    if (!SetInformationJobObject(*job, JobObjectExtendedLimitInformation, &limits, sizeof limits))
        return sbx_fail_native(err, GetLastError(), "cannot limit the runner's job");
    return true;
}

bool sbx_command_job_make(struct sbx_arena *arena, const char *name, const char *dacl, HANDLE *job,
                          struct sbx_error *err)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags = LIMITS};
    JOBOBJECT_BASIC_UI_RESTRICTIONS ui = {.UIRestrictionsClass = UI_LIMITS};
    if (!create(arena, name, dacl, job, err))
        return false;
    if (!SetInformationJobObject(*job, JobObjectExtendedLimitInformation, &limits, sizeof limits) ||
        !SetInformationJobObject(*job, JobObjectBasicUIRestrictions, &ui, sizeof ui))
        return sbx_fail_native(err, GetLastError(), "cannot limit the command's job");
    return read_back(*job, err);
}

bool sbx_command_job_limit(HANDLE job, struct sbx_tree_limits most, struct sbx_error *err)
{
    if (!most.processes && !most.memory)
        return true;
    const char *flags = !most.memory     ? "--max-processes"
                        : most.processes ? "--max-processes and --max-memory"
                                         : "--max-memory";
    DWORD kinds = LIMITS | (most.processes ? JOB_OBJECT_LIMIT_ACTIVE_PROCESS : 0) |
                  (most.memory ? JOB_OBJECT_LIMIT_JOB_MEMORY : 0);
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION found = {0};
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION wanted = {
        .BasicLimitInformation = {.LimitFlags = kinds, .ActiveProcessLimit = (DWORD)most.processes},
        .JobMemoryLimit = (SIZE_T)most.memory};
    if (!SetInformationJobObject(job, JobObjectExtendedLimitInformation, &wanted, sizeof wanted) ||
        !QueryInformationJobObject(job, JobObjectExtendedLimitInformation, &found, sizeof found,
                                   NULL))
        sbx_fail_native(err, GetLastError(), "%s cannot be enforced by the command's job", flags);
    else if (found.BasicLimitInformation.LimitFlags != kinds ||
             found.BasicLimitInformation.ActiveProcessLimit != most.processes ||
             found.JobMemoryLimit != most.memory)
        sbx_fail(err, "%s cannot be enforced: the command's job had other limits when read back",
                 flags);
    else
        return true;
    return sbx_advise(err, NULL, "Run without the limit. `sbx-contracts job.*` tests Windows.");
}

bool sbx_job_end(HANDLE job, uint32_t exit_code, struct sbx_error *err)
{
    if (!TerminateJobObject(job, exit_code))
        return sbx_fail_native(err, GetLastError(), "cannot end the command's job");
    return sbx_job_empties(job, END_PATIENCE_MS) ||
           sbx_fail(err, "some of the command's processes did not end");
}
