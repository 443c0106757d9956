#ifndef SBX_PROBES_NET_LINUX_SOCKETS_H
#define SBX_PROBES_NET_LINUX_SOCKETS_H

#include "common/linux/calls.h"

#include <netinet/in.h>
#include <sys/un.h>

struct endpoint {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    };
    socklen_t size;
};

/* Anything but a numeric loopback address breaks the probe. */
bool endpoint_on_loopback(struct probe *probe, const char *host, const char *port,
                          struct endpoint *endpoint);
/* A path, or "@NAME" for an abstract socket. Moves to the path's folder, for a short address. */
bool endpoint_by_name(struct probe *probe, const char *name, struct endpoint *endpoint);

bool endpoint_connect_and_send(struct probe *probe, const struct endpoint *to, int type,
                               int protocol, const char *text);
bool endpoint_send_datagram(struct probe *probe, const struct endpoint *to, const void *bytes,
                            size_t size);
/* Serves and calls itself there, and says what arrived. */
bool endpoint_round_trip(struct probe *probe, struct endpoint *at, int type);

/* Listens on a Unix socket whose name differs from args[0] in its last bit, and connects to that
 * while a second thread flips the bit. */
bool endpoint_race(struct probe *probe, const char *const *args);

/* decoy_network.c */
bool endpoint_ping(struct probe *probe, const char *const *args);
bool endpoint_offer(struct probe *probe, const char *const *args);
bool endpoint_collect(struct probe *probe, const char *const *args);

#endif
