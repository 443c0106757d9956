/* The scheduler often queues a new thread or process behind its maker, and leaves it there for a
 * millisecond while another processor is idle. These move it, and bind it to nothing. */
#ifndef SBX_BASE_LINUX_SPREAD_H
#define SBX_BASE_LINUX_SPREAD_H

#include <pthread.h>
#include <sys/types.h>

/* Until this returns, what the process starts may inherit fewer processors. */
void sbx_spread_process(pid_t process);

/* The caller sets the first two, and keeps it until `thread` has been joined. */
struct sbx_side_job {
    void (*run)(void *argument);
    void *argument;
    pthread_t thread;
    pthread_mutex_t moving;
};

/* Returns what pthread_create does. */
int sbx_side_job_start(struct sbx_side_job *job);

#endif
