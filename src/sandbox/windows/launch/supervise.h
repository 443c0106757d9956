/* Lets a confined, suspended command run, and sees it to its end. Both modes use it. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_SUPERVISE_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_SUPERVISE_H

#include "base/windows/win32.h"
#include "sandbox/sandbox.h"

#define SBX_NO_INTERRUPT MAXDWORD

struct sbx_supervision {
    HANDLE process;
    HANDLE thread;
    HANDLE job;
    HANDLE locks;
    uint64_t timeout_ms; /* 0: none */
    /* May be NULL. Called many times a second, with CTRL_C_EVENT or CTRL_BREAK_EVENT once for each
     * that sbx got. Its failure ends the run. */
    bool (*attend)(void *context, DWORD interrupt, struct sbx_error *err);
    void *context;
};

/* The job is empty afterwards. From here on, Ctrl+C does not end sbx: the command decides. */
bool sbx_supervise(const struct sbx_supervision *watched, struct sbx_run_result *result,
                   struct sbx_error *err);

#endif
