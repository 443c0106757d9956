#include "base/linux/spread.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

struct sbx_processors sbx_processors_read(void)
{
    struct sbx_processors found = {sched_getcpu()};
    if (found.own < 0 || sched_getaffinity(0, sizeof found.allowed, &found.allowed) != 0 ||
        CPU_COUNT(&found.allowed) < 2)
        return (struct sbx_processors){-1};
    found.others = found.allowed;
    CPU_CLR(found.own, &found.others);
    return found;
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

void sbx_spread_child(const struct sbx_processors *makers, pid_t child)
{
    bool may_share = makers->own >= 0 && makers->own == sched_getcpu();
    if (may_share && sched_setaffinity(child, sizeof makers->others, &makers->others) == 0)
        release(child, &makers->allowed);
}

/* It neither starts before it has been moved, nor ends before it is free again: for a thread that
 * has ended, the C library would change the maker's processors. */
static void *run_elsewhere(void *argument)
{
    struct sbx_side_job *job = argument;
    TEMP_FAILURE_RETRY(sem_wait(&job->may_go_on));
    job->run(job->argument);
    TEMP_FAILURE_RETRY(sem_wait(&job->may_go_on));
    return NULL;
}

int sbx_side_job_start(struct sbx_side_job *job)
{
    sem_init(&job->may_go_on, 0, 0);
    int code = pthread_create(&job->thread, NULL, run_elsewhere, job);
    if (code)
        return code;
    struct sbx_processors makers = sbx_processors_read();
    bool is_bound = makers.own >= 0 &&
                    pthread_setaffinity_np(job->thread, sizeof makers.others, &makers.others) == 0;
    sem_post(&job->may_go_on);
    if (is_bound)
        pthread_setaffinity_np(job->thread, sizeof makers.allowed, &makers.allowed);
    sem_post(&job->may_go_on);
    return 0;
}
