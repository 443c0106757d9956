/* What the shared verbs need from each OS. `host` is a numeric address. */
#ifndef SBX_PROBES_NET_NET_H
#define SBX_PROBES_NET_NET_H

#include "common/probe.h"

/* Connects and sends; awaits no reply. */
bool probe_tcp_send(struct probe *probe, const char *host, const char *port, const char *text);
bool probe_udp_send(struct probe *probe, const char *host, const char *port, const void *bytes,
                    size_t size);

enum {
    PROBE_NO_STREAM = -1,
    PROBE_STREAM_WAIT_MS = 8000, /* for a peer that neither answers nor hangs up */
};

/* A connection that stays open until the probe ends, or PROBE_NO_STREAM. */
intptr_t probe_stream_open(struct probe *probe, const char *host, const char *port);
bool probe_stream_send(struct probe *probe, intptr_t stream, const char *bytes, size_t size);
/* Waits for bytes. None is a refusal. */
size_t probe_stream_receive(struct probe *probe, intptr_t stream, char *bytes, size_t size);

void probe_sleep_ms(uint32_t duration);

#endif
