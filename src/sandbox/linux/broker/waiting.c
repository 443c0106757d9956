#include "sandbox/linux/broker/waiting.h"

#include "sandbox/linux/broker/caller.h"

#include <errno.h>
#include <pthread.h>

static void interrupt(int number)
{
    (void)number;
}

long sbx_wait_for(struct sbx_job *job, long (*attempt)(struct sbx_job *, void *), void *argument)
{
    sigset_t nudge;
    sigemptyset(&nudge);
    sigaddset(&nudge, SBX_NUDGE);
    sigaction(SBX_NUDGE, &(struct sigaction){.sa_handler = interrupt}, NULL);
    pthread_sigmask(SIG_UNBLOCK, &nudge, NULL);
    *job->wants_nudges = true;
    long result;
    while ((result = attempt(job, argument)) == -EINTR &&
           (result = sbx_caller_interruption(job)) == 0)
        continue;
    *job->wants_nudges = false;
    pthread_sigmask(SIG_BLOCK, &nudge, NULL);
    return result;
}
