/* What `sbx run` does to its own process for the sake of a run: signals, limits and the terminal.
 * Per OS. */
#ifndef SBX_CLI_PROCESS_H
#define SBX_CLI_PROCESS_H

#include "sandbox/run.h"

/* Before the policy is resolved. It only saves time. */
void sbx_process_warm_up(struct sbx_arena *arena);

/* Before a step that must not be cut short. On Linux a signal then waits for the run; Windows
 * drops it. */
void sbx_process_hold_signals(void);

/* Before the start. Gives the request this process's streams, and what else it has to pass on. */
void sbx_process_lend(struct sbx_run_request *request);

/* From now on the user's signals go to the run, and do not end sbx. */
bool sbx_process_forward_to(struct sbx_run *run, struct sbx_error *err);

/* For SBX_EVENT_TERMINAL_RETURNED. */
void sbx_process_take_terminal(void);

/* After the wait, and before the run is closed. */
void sbx_process_take_back(const struct sbx_run_request *request, bool has_started);

#endif
