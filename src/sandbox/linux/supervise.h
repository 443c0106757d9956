#ifndef SBX_SANDBOX_LINUX_SUPERVISE_H
#define SBX_SANDBOX_LINUX_SUPERVISE_H

#include "sandbox/linux/init.h"
#include "sandbox/sandbox.h"

/* Waits for init's last report, passing signals on and keeping the timeout. The forwarded
 * signals must be blocked. */
bool sbx_supervise(struct sbx_arena *arena, const struct sbx_init *init, uint64_t timeout_ms,
                   struct sbx_run_result *result, struct sbx_error *err);

#endif
