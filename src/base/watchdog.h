/* Per OS. */
#ifndef SBX_BASE_WATCHDOG_H
#define SBX_BASE_WATCHDOG_H

#include "base/error.h"

/* Calls `expire` on another thread unless the arena is freed in time. That works even while this
 * thread is held in a call that no signal handler could interrupt. */
bool sbx_watchdog_start(struct sbx_arena *arena, uint64_t timeout_ms, void (*expire)(void *context),
                        void *context, struct sbx_error *err);

/* The same again and again, one call at a time, until the arena is freed. */
bool sbx_watchdog_repeat(struct sbx_arena *arena, uint64_t period_ms, void (*expire)(void *context),
                         void *context, struct sbx_error *err);

#endif
