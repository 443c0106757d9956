#include "sandbox/linux/broker/wake_up.h"

#include <poll.h>
#include <sys/ioctl.h>

#define SET_FLAGS _IOW('!', 4, uint64_t)
#define QUICK_WAKE_UP 1UL
#define CALLS_PER_LOOK 8
#define QUEUES_OF_A_CROWD 4 /* in the last eight looks */

static void set_quick(struct sbx_wake_up *wake_up, bool is_quick)
{
    if (is_quick != wake_up->is_quick)
        ioctl(wake_up->listener, SET_FLAGS, is_quick ? QUICK_WAKE_UP : 0UL);
    wake_up->is_quick = is_quick;
}

struct sbx_wake_up sbx_wake_up_start(int listener)
{
    struct sbx_wake_up wake_up = {listener};
    set_quick(&wake_up, true);
    return wake_up;
}

void sbx_wake_up_adapt(struct sbx_wake_up *wake_up)
{
    if (++wake_up->calls % CALLS_PER_LOOK)
        return;
    struct pollfd listener = {wake_up->listener, POLLIN};
    bool has_queue = poll(&listener, 1, 0) > 0 && listener.revents & POLLIN;
    wake_up->queues = (uint8_t)(wake_up->queues << 1 | has_queue);
    set_quick(wake_up, __builtin_popcount(wake_up->queues) < QUEUES_OF_A_CROWD);
}
