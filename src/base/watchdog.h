/* Per OS. */
#ifndef SBX_BASE_WATCHDOG_H
#define SBX_BASE_WATCHDOG_H

#include "base/error.h"

struct sbx_watchdog {
    void (*expire)(void *context);
    void *context;
    uint64_t wait_ms;
    bool repeats;
};

/* Calls `expire` on another thread unless the arena is freed in time. That works even while this
 * thread is held in a call that no signal handler could interrupt. */
bool sbx_watchdog_start(struct sbx_arena *arena, struct sbx_watchdog wish, struct sbx_error *err);

#endif
