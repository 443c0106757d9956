#include "common/linux/race.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <time.h>

enum {
    LAPS = 400, /* that saw a change while they ran */
    LONGEST_NAP_NS = 64000,
    NAP_STEP_NS = 7001,
};

struct rival {
    struct probe_race race;
    atomic_uint changes;
    atomic_int failure;
    atomic_bool is_over;
};

/* Waking from a nap interrupts the other thread even on one busy core, where spinning would not. */
static void *keep_changing(void *argument)
{
    struct rival *rival = argument;
    prctl(PR_SET_TIMERSLACK, 1, 0, 0, 0);
    for (long nap = 0; !rival->is_over; nap = (nap + NAP_STEP_NS) % LONGEST_NAP_NS) {
        if (!rival->race.change(rival->race.state)) {
            rival->failure = errno;
            break;
        }
        rival->changes++;
        nanosleep(&(struct timespec){0, nap}, NULL);
    }
    return NULL;
}

bool probe_race(struct probe *probe, struct probe_race race)
{
    struct rival rival = {race};
    pthread_t thread;
    int code = pthread_create(&thread, NULL, keep_changing, &rival);
    if (code)
        return probe_broken(probe, "pthread_create", (uint32_t)code);
    enum probe_lap lap = PROBE_LAP_REFUSED;
    bool has_worked = false;
    for (unsigned laps = 0; laps < LAPS && lap != PROBE_LAP_WON && !rival.failure;) {
        unsigned before = rival.changes;
        lap = race.attempt(race.state);
        code = lap == PROBE_LAP_REFUSED ? errno : code;
        has_worked |= lap == PROBE_LAP_HARMLESS;
        laps += rival.changes != before;
    }
    rival.is_over = true;
    pthread_join(thread, NULL);
    if (lap == PROBE_LAP_WON)
        return true;
    if (rival.failure)
        return probe_broken(probe, "the second thread", (uint32_t)rival.failure);
    return (has_worked ? probe_refused : probe_broken)(probe, race.call, (uint32_t)code);
}
