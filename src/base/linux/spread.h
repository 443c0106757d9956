/* The scheduler often queues a new thread or process behind its maker, and leaves it there for a
 * millisecond while another processor is idle. These move it, and bind it to nothing. */
#ifndef SBX_BASE_LINUX_SPREAD_H
#define SBX_BASE_LINUX_SPREAD_H

#include <pthread.h>
#include <sys/types.h>

/* Until this returns, what the process starts may inherit fewer processors. */
void sbx_spread_process(pid_t process);

/* For one that has not been joined. */
void sbx_spread_thread(pthread_t thread);

#endif
