#include "base/watchdog.h"

#include "base/windows/win32.h"

struct watchdog {
    void (*expire)(void *context);
    void *context;
    uint64_t wait_ms;
    bool repeats;
    HANDLE timer;
};

static void CALLBACK fire(void *argument, BOOLEAN has_fired)
{
    struct watchdog *dog = argument;
    (void)has_fired;
    dog->expire(dog->context);
}

static void stop(void *argument)
{
    /* This handle has the call wait for an expiry that is under way. */
    (void)DeleteTimerQueueTimer(NULL, ((struct watchdog *)argument)->timer, INVALID_HANDLE_VALUE);
}

static bool start(struct sbx_arena *arena, struct watchdog wish, struct sbx_error *err)
{
    struct watchdog *dog = sbx_alloc(arena, 1, sizeof *dog);
    *dog = wish;
    if (!CreateTimerQueueTimer(&dog->timer, NULL, fire, dog, (DWORD)dog->wait_ms,
                               dog->repeats ? (DWORD)dog->wait_ms : 0,
                               dog->repeats ? WT_EXECUTEINTIMERTHREAD : WT_EXECUTEONLYONCE))
        return sbx_fail_native(err, GetLastError(), "cannot start a timer");
    sbx_defer(arena, stop, dog);
    return true;
}

bool sbx_watchdog_start(struct sbx_arena *arena, uint64_t timeout_ms, void (*expire)(void *context),
                        void *context, struct sbx_error *err)
{
    return start(arena, (struct watchdog){expire, context, timeout_ms, false}, err);
}

bool sbx_watchdog_repeat(struct sbx_arena *arena, uint64_t period_ms, void (*expire)(void *context),
                         void *context, struct sbx_error *err)
{
    return start(arena, (struct watchdog){expire, context, period_ms, true}, err);
}
