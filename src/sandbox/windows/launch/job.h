/* The job that holds a command and all its descendants, and the runner's. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_JOB_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_JOB_H

#include "base/windows/win32.h"
#include "policy/tree_limits.h"

/* Both kill on close, and the arena closes them. `name` and `dacl` may be NULL together. */

/* With every UI limit and no breakaway, all read back. */
bool sbx_command_job_make(struct sbx_arena *arena, const char *name, const char *dacl, HANDLE *job,
                          struct sbx_error *err);
bool sbx_runner_job_make(struct sbx_arena *arena, const char *name, const char *dacl, HANDLE *job,
                         struct sbx_error *err);

/* Adds --max-processes and --max-memory to a command's job that is still empty, and reads back. */
bool sbx_command_job_limit(HANDLE job, struct sbx_tree_limits most, struct sbx_error *err);

/* Ends every process in the job with that exit code, and waits until none is left. */
bool sbx_job_end(HANDLE job, uint32_t exit_code, struct sbx_error *err);

#endif
