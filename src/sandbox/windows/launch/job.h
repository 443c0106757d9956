/* The job that holds a command and all its descendants. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_JOB_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_JOB_H

#include "base/windows/win32.h"

/* Kill-on-close, with every UI limit and no breakaway, all read back. The arena closes it. */
bool sbx_command_job_make(struct sbx_arena *arena, HANDLE *job, struct sbx_error *err);

/* Ends every process in the job with that exit code, and waits until none is left. */
bool sbx_job_end(HANDLE job, uint32_t exit_code, struct sbx_error *err);

#endif
