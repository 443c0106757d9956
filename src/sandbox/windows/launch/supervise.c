#include "sandbox/windows/launch/supervise.h"

#include "sandbox/windows/launch/job.h"
#include "sandbox/windows/launch/run_locks.h"
#include "sandbox/windows/launch/stage.h"

enum {
    TICK_MS = 50
};

/* Indexed by CTRL_C_EVENT and CTRL_BREAK_EVENT. Windows calls the handler on a thread of its own.
 */
static volatile LONG pending[2];

static BOOL WINAPI note_interrupt(DWORD event)
{
    if (event >= SBX_COUNT(pending))
        return FALSE;
    InterlockedIncrement(&pending[event]);
    return TRUE;
}

static DWORD take_interrupt(void)
{
    for (DWORD event = 0; event < SBX_COUNT(pending); event++) {
        if (pending[event] > 0) {
            InterlockedDecrement(&pending[event]);
            return event;
        }
    }
    return SBX_NO_INTERRUPT;
}

static bool wait_for_end(const struct sbx_supervision *watched, struct sbx_run_result *result,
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
        if (watched->attend && !watched->attend(watched->context, take_interrupt(), err))
            return false;
    }
    DWORD code = 0;
    if (waited != WAIT_OBJECT_0 || !GetExitCodeProcess(watched->process, &code))
        return sbx_fail_native(err, GetLastError(), "cannot wait for the command");
    result->exit_code = code;
    return true;
}

bool sbx_supervise(const struct sbx_supervision *watched, struct sbx_run_result *result,
                   struct sbx_error *err)
{
    if (!SetConsoleCtrlHandler(note_interrupt, TRUE) || ResumeThread(watched->thread) == (DWORD)-1)
        return sbx_fail_native(err, GetLastError(), "cannot let the command run");
    result->started = true;
    bool waited = wait_for_end(watched, result, err);
    struct sbx_error later;
    bool ended = sbx_job_end(watched->job, result->exit_code, waited ? err : &later);
    return sbx_stage("running the command", waited && ended, err);
}
