/* Linux 6.6 can have a caller and the broker take turns on one processor. That is quickest for one
 * caller. But it draws all callers onto that processor, so it is off while they queue. */
#ifndef SBX_SANDBOX_LINUX_BROKER_WAKE_UP_H
#define SBX_SANDBOX_LINUX_BROKER_WAKE_UP_H

#include <stdbool.h>
#include <stdint.h>

struct sbx_wake_up {
    int listener;
    bool is_quick;
    unsigned calls;
    uint8_t queues; /* a bit for each of the last looks: whether another call was waiting */
};

struct sbx_wake_up sbx_wake_up_start(int listener);
/* For each call that has been taken, by one thread at a time. */
void sbx_wake_up_adapt(struct sbx_wake_up *wake_up);

#endif
