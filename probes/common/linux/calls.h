/* What the Linux verbs share. A probe is short-lived, so its descriptors are left to its exit. */
#ifndef SBX_PROBES_LINUX_CALLS_H
#define SBX_PROBES_LINUX_CALLS_H

#include "common/probe.h"

/* True unless `result` is negative; then errno is the refusal. */
bool probe_call(struct probe *probe, const char *call, long result);
/* The same for a facility that a host may lack or forbid. */
bool probe_optional_call(struct probe *probe, const char *call, long result);

bool probe_write_nonce(struct probe *probe, int descriptor);
/* Says what one read gives, with spaces for NULs. */
bool probe_say_read(struct probe *probe, int descriptor);
void probe_say_bytes(struct probe *probe, char *bytes, size_t size);

int probe_number(const char *text);

#endif
