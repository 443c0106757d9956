/* What the shared verbs need from each OS. `host` is a numeric address. */
#ifndef SBX_PROBES_NET_NET_H
#define SBX_PROBES_NET_NET_H

#include "common/probe.h"

/* Connects and sends; awaits no reply. */
bool probe_tcp_send(struct probe *probe, const char *host, const char *port, const char *text);
bool probe_udp_send(struct probe *probe, const char *host, const char *port, const void *bytes,
                    size_t size);

#endif
