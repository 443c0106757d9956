#include "base/watchdog.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

struct watchdog {
    struct sbx_watchdog wish;
    sem_t stop;
    pthread_t thread;
};

static bool is_stopped_in_time(struct watchdog *dog)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    uint64_t ms = dog->wish.wait_ms + (uint64_t)deadline.tv_nsec / 1000000;
    deadline.tv_sec += (time_t)(ms / 1000);
    deadline.tv_nsec = (long)(ms % 1000) * 1000000;
    return TEMP_FAILURE_RETRY(sem_clockwait(&dog->stop, CLOCK_MONOTONIC, &deadline)) == 0;
}

static void *watch(void *argument)
{
    struct watchdog *dog = argument;
    for (bool is_due = true; is_due && !is_stopped_in_time(dog); is_due = dog->wish.repeats)
        dog->wish.expire(dog->wish.context);
    return NULL;
}

static void stop(void *argument)
{
    struct watchdog *dog = argument;
    sem_post(&dog->stop);
    pthread_join(dog->thread, NULL);
}

bool sbx_watchdog_start(struct sbx_arena *arena, struct sbx_watchdog wish, struct sbx_error *err)
{
    struct watchdog *dog = sbx_alloc(arena, 1, sizeof *dog);
    *dog = (struct watchdog){wish};
    sem_init(&dog->stop, 0, 0);
    /* Signals are for the caller's thread. */
    sigset_t all, callers;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    int code = pthread_create(&dog->thread, NULL, watch, dog);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    if (code)
        return sbx_fail_native(err, (uint32_t)code, "cannot start a thread for a timer");
    sbx_defer(arena, stop, dog);
    return true;
}
