#include "base/watchdog.h"

#include "base/windows/win32.h"

struct watchdog {
    void (*expire)(void *context);
    void *context;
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

bool sbx_watchdog_start(struct sbx_arena *arena, uint64_t timeout_ms, void (*expire)(void *context),
                        void *context, struct sbx_error *err)
{
    struct watchdog *dog = sbx_alloc(arena, 1, sizeof *dog);
    *dog = (struct watchdog){expire, context};
    if (!CreateTimerQueueTimer(&dog->timer, NULL, fire, dog, (DWORD)timeout_ms, 0,
                               WT_EXECUTEONLYONCE))
        return sbx_fail_native(err, GetLastError(), "cannot start a timer for the timeout");
    sbx_defer(arena, stop, dog);
    return true;
}
