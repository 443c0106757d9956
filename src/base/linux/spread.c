#include "base/linux/spread.h"

#include <sched.h>
#include <stdbool.h>
#include <string.h>

static bool read_processors(cpu_set_t *allowed, cpu_set_t *others)
{
    int own = sched_getcpu();
    if (own < 0 || sched_getaffinity(0, sizeof *allowed, allowed) != 0)
        return false;
    *others = *allowed;
    CPU_CLR(own, others);
    return CPU_COUNT(others) > 0;
}

/* The kernel remembers a list, and would keep out the processors that a container gains later. */
static void release(pid_t process, const cpu_set_t *allowed)
{
    cpu_set_t any;
    memset(&any, 0xFF, sizeof any);
    if (sched_setaffinity(process, sizeof any, &any) != 0 ||
        sched_getaffinity(process, sizeof any, &any) != 0 || !CPU_EQUAL(&any, allowed))
        sched_setaffinity(process, sizeof *allowed, allowed);
}

void sbx_spread_process(pid_t process)
{
    cpu_set_t allowed, others;
    if (read_processors(&allowed, &others) &&
        sched_setaffinity(process, sizeof others, &others) == 0)
        release(process, &allowed);
}

/* Once a thread has ended, the C library would move its maker instead. */
static void *run_and_stay_until_moved(void *argument)
{
    struct sbx_side_job *job = argument;
    job->run(job->argument);
    pthread_mutex_lock(&job->moving);
    pthread_mutex_unlock(&job->moving);
    return NULL;
}

int sbx_side_job_start(struct sbx_side_job *job)
{
    cpu_set_t allowed, others;
    pthread_mutex_init(&job->moving, NULL);
    pthread_mutex_lock(&job->moving);
    int code = pthread_create(&job->thread, NULL, run_and_stay_until_moved, job);
    if (code == 0 && read_processors(&allowed, &others) &&
        pthread_setaffinity_np(job->thread, sizeof others, &others) == 0)
        pthread_setaffinity_np(job->thread, sizeof allowed, &allowed);
    pthread_mutex_unlock(&job->moving);
    return code;
}
