/* Lets a confined, suspended command run, and sees it to its end. Both modes use it. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_SUPERVISE_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_SUPERVISE_H

#include "base/windows/win32.h"
#include "sandbox/run.h"

#define SBX_NO_INTERRUPT MAXDWORD

struct sbx_supervision {
    HANDLE process;
    HANDLE thread;
    HANDLE job;
    HANDLE locks;
    uint64_t timeout_ms; /* 0: none */
    /* These may be NULL. `attend` is called many times a second, with CTRL_C_EVENT or
     * CTRL_BREAK_EVENT once for each that sbx got, and its failure ends the run. `finish` comes
     * once the job is empty. */
    bool (*attend)(void *context, DWORD interrupt, struct sbx_error *err);
    bool (*finish)(void *context, struct sbx_error *err);
    void *context;

    volatile LONG interrupts[2]; /* how many of each of those two events wait */
};

/* From any thread. */
void sbx_supervision_interrupt(struct sbx_supervision *watched, DWORD event);
/* The job is empty afterwards. */
bool sbx_supervise_job(struct sbx_supervision *watched, struct sbx_run_result *result,
                       struct sbx_error *err);

#endif
