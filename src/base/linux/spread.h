/* The scheduler often puts a new thread or process on its maker's processor, where one waits for
 * the other while another processor is idle. These move it, and bind it to nothing. */
#ifndef SBX_BASE_LINUX_SPREAD_H
#define SBX_BASE_LINUX_SPREAD_H

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>

struct sbx_processors {
    int own; /* -1 if there is no other */
    cpu_set_t allowed;
    cpu_set_t others;
};

struct sbx_processors sbx_processors_read(void);

/* Both sides of a fork call it, with what the fork returned, since either may run first. Until both
 * have, what the child starts may inherit fewer processors. */
void sbx_spread_child(const struct sbx_processors *makers, pid_t child);

/* The caller sets the first two, and keeps it until `thread` has been joined. */
struct sbx_side_job {
    void (*run)(void *argument);
    void *argument;
    pthread_t thread;
    sem_t may_go_on;
};

/* Returns what pthread_create does. */
int sbx_side_job_start(struct sbx_side_job *job);

#endif
