/* The verbs that every probe has, and the lines that it prints. */
#ifndef SBX_PROBES_VERBS_H
#define SBX_PROBES_VERBS_H

#include "common/probe.h"

extern const struct probe_verb probe_common_verbs[];

void probe_report(struct probe *probe, bool ok, bool paused);
/* If the probe is stepwise, lets the harness look before it goes on. */
void probe_hold(struct probe *probe);

/* Per OS. The next byte of standard input; negative at its end, or if none comes in time. */
int probe_read_input(uint32_t wait_ms);

#endif
