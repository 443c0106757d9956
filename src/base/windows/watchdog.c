#include "base/watchdog.h"

#include "base/windows/win32.h"

struct watchdog {
    struct sbx_watchdog wish;
    HANDLE timer;
};

static void CALLBACK fire(void *argument, BOOLEAN has_fired)
{
    struct watchdog *dog = argument;
    (void)has_fired;
    dog->wish.expire(dog->wish.context);
}

static void stop(void *argument)
{
    /* This handle has the call wait for an expiry that is under way. */
    (void)DeleteTimerQueueTimer(NULL, ((struct watchdog *)argument)->timer, INVALID_HANDLE_VALUE);
}

bool sbx_watchdog_start(struct sbx_arena *arena, struct sbx_watchdog wish, struct sbx_error *err)
{
    struct watchdog *dog = sbx_alloc(arena, 1, sizeof *dog);
    *dog = (struct watchdog){wish};
    if (!CreateTimerQueueTimer(&dog->timer, NULL, fire, dog, (DWORD)dog->wish.wait_ms,
                               dog->wish.repeats ? (DWORD)dog->wish.wait_ms : 0,
                               dog->wish.repeats ? WT_EXECUTEINTIMERTHREAD : WT_EXECUTEONLYONCE))
        return sbx_fail_native(err, GetLastError(), "cannot start a timer");
    sbx_defer(arena, stop, dog);
    return true;
}
