#ifndef SBX_PROBES_NET_WINDOWS_SOCKETS_H
#define SBX_PROBES_NET_WINDOWS_SOCKETS_H

#include "common/windows/outcome.h"

#include <ws2tcpip.h>

enum {
    NET_WAIT_MS = 2000
};

struct net_address {
    SOCKADDR_INET inet;
    int size;
};

/* Numeric, and on loopback: anything else breaks the probe before a packet leaves. */
bool net_address_parse(struct probe *probe, const char *host, const char *port,
                       struct net_address *address);
/* Overlapped and dual-stack; closed when the probe ends. INVALID_SOCKET if the call failed. */
SOCKET net_socket(struct probe *probe, int family, int type);
bool net_connect(struct probe *probe, SOCKET socket, const struct net_address *address);
bool net_send(struct probe *probe, SOCKET socket, const void *bytes, size_t size);
bool net_wait_readable(SOCKET socket, long milliseconds);

probe_attempt net_winhttp, net_wininet, net_schannel, net_as_token;

#endif
