#include "common/probe.h"

/* Beyond the common verbs, everything about processes is particular to a system. */
const struct probe_verb probe_shared_verbs[] = {{0}};
