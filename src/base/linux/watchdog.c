#include "base/watchdog.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <time.h>
#include <unistd.h>

struct watchdog {
    void (*expire)(void *context);
    void *context;
    struct timespec deadline;
    sem_t stop;
    pthread_t thread;
};

static void *watch(void *argument)
{
    struct watchdog *dog = argument;
    if (TEMP_FAILURE_RETRY(sem_clockwait(&dog->stop, CLOCK_MONOTONIC, &dog->deadline)) != 0)
        dog->expire(dog->context);
    return NULL;
}

static void stop(void *argument)
{
    struct watchdog *dog = argument;
    sem_post(&dog->stop);
    pthread_join(dog->thread, NULL);
}

bool sbx_watchdog_start(struct sbx_arena *arena, uint64_t timeout_ms, void (*expire)(void *context),
                        void *context, struct sbx_error *err)
{
    struct watchdog *dog = sbx_alloc(arena, 1, sizeof *dog);
    *dog = (struct watchdog){expire, context};
    clock_gettime(CLOCK_MONOTONIC, &dog->deadline);
    uint64_t ms = timeout_ms + (uint64_t)dog->deadline.tv_nsec / 1000000;
    dog->deadline.tv_sec += (time_t)(ms / 1000);
    dog->deadline.tv_nsec = (long)(ms % 1000) * 1000000;
    sem_init(&dog->stop, 0, 0);
    int code = pthread_create(&dog->thread, NULL, watch, dog);
    if (code)
        return sbx_fail_native(err, (uint32_t)code, "cannot start a thread for the timeout");
    sbx_defer(arena, stop, dog);
    return true;
}
