#include "sandbox/windows/launch/supervise.h"

#include "base/windows/captured.h"
#include "sandbox/windows/launch/job.h"
#include "sandbox/windows/launch/run_locks.h"
#include "sandbox/windows/launch/stage.h"

enum {
    TICK_MS = 50,
    SETTLE_MS = 100,
};

void sbx_supervision_interrupt(struct sbx_supervision *watched, DWORD event)
{
    if (event < SBX_COUNT(watched->interrupts))
        InterlockedIncrement(&watched->interrupts[event]);
}

static DWORD take_interrupt(struct sbx_supervision *watched)
{
    for (DWORD event = 0; event < SBX_COUNT(watched->interrupts); event++) {
        if (watched->interrupts[event] > 0) {
            InterlockedDecrement(&watched->interrupts[event]);
            return event;
        }
    }
    return SBX_NO_INTERRUPT;
}

/* The command itself, and a console host that served it, leave the job a moment after its end. */
static size_t count_left_running(HANDLE job)
{
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION counts;
    if (sbx_job_empties(job, SETTLE_MS) ||
        !QueryInformationJobObject(job, JobObjectBasicAccountingInformation, &counts, sizeof counts,
                                   NULL))
        return 0;
    return counts.ActiveProcesses;
}

static bool wait_for_end(struct sbx_supervision *watched, struct sbx_run_result *result,
                         struct sbx_error *err)
{
    ULONGLONG start = GetTickCount64();
    DWORD waited = 0;
    while ((waited = WaitForSingleObject(watched->process, TICK_MS)) == WAIT_TIMEOUT) {
        if (watched->timeout_ms && GetTickCount64() - start >= watched->timeout_ms) {
            result->timed_out = true;
            result->exit_code = SBX_EXIT_TIMED_OUT;
            return true;
        }
        if (sbx_run_is_told_to_end(watched->locks))
            return sbx_fail(err, "`sbx setup --remove` ended the command");
        if (watched->attend && !watched->attend(watched->context, take_interrupt(watched), err))
            return false;
    }
    DWORD code = 0;
    if (waited != WAIT_OBJECT_0 || !GetExitCodeProcess(watched->process, &code))
        return sbx_fail_native(err, GetLastError(), "cannot wait for the command");
    result->exit_code = code;
    result->left_running = count_left_running(watched->job);
    return true;
}

bool sbx_supervise_job(struct sbx_supervision *watched, struct sbx_run_result *result,
                       struct sbx_error *err)
{
    if (ResumeThread(watched->thread) == (DWORD)-1)
        return sbx_stage("creating the command",
                         sbx_fail_native(err, GetLastError(), "cannot let the command run"), err);
    result->started = true;
    bool waited = wait_for_end(watched, result, err);
    struct sbx_error later;
    bool ended = sbx_job_end(watched->job, result->exit_code, waited ? err : &later);
    return sbx_stage("running the command", waited && ended, err) &&
           (!watched->finish || watched->finish(watched->context, err));
}
