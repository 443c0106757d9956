/* The verbs that every probe has, and the lines that it prints. */
#ifndef SBX_PROBES_VERBS_H
#define SBX_PROBES_VERBS_H

#include "common/probe.h"

extern const struct probe_verb probe_common_verbs[];

void probe_report(struct probe *probe, bool ok, bool paused);

#endif
