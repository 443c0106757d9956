/* Tries a call over and over while a second thread changes what it means. That gets past a sandbox
 * which looks at a call's arguments, and then lets the kernel read them again. */
#ifndef SBX_PROBES_LINUX_RACE_H
#define SBX_PROBES_LINUX_RACE_H

#include "common/probe.h"

enum probe_lap {
    PROBE_LAP_REFUSED, /* errno says why */
    PROBE_LAP_HARMLESS,
    PROBE_LAP_WON,
};

struct probe_race {
    const char *call;
    bool (*change)(void *state);
    enum probe_lap (*attempt)(void *state);
    void *state;
};

/* A race in which the harmless meaning never worked has shown nothing, and counts as broken. */
bool probe_race(struct probe *probe, struct probe_race race);

#endif
