/* A trial's sockets. They know no address but loopback, and the trial's arena closes them. */
#ifndef SBX_CONTRACTS_WINDOWS_SOCKETS_H
#define SBX_CONTRACTS_WINDOWS_SOCKETS_H

#include "contracts/windows/trial.h"

enum trial_route {
    TCP_IPV4,
    TCP_IPV6,
    TCP_MAPPED, /* from an IPv6 socket to an IPv4 listener */
    UDP_IPV4,
    UDP_IPV6,
    TCP_SECOND_LOOPBACK, /* 127.0.0.2 */
};

enum trial_range {
    ANY_PORT,
    RESERVED_PORT,
    PROXY_PORT,
};

struct trial_port {
    SOCKET socket;
    uint16_t number;
};

/* The others call it themselves, but it must come before this thread acts as another token. */
void trial_start_winsock(struct trial *trial);

/* A free port of that range. Without IPv6, the trial is skipped. */
struct trial_port trial_bind(struct trial *trial, enum trial_route route, enum trial_range range);
struct trial_port trial_listen(struct trial *trial, enum trial_route route, enum trial_range range);
/* Binds a socket with SO_REUSEADDR to that TCP port of 127.0.0.1. Returns the Winsock error. */
DWORD trial_share(struct trial *trial, uint16_t port);
/* Connects, or sends a datagram. Returns the Winsock error. */
DWORD trial_send(struct trial *trial, enum trial_route route, uint16_t port);
/* Whether a connection or a datagram is waiting. It waits longer for one that is `expected`. */
bool trial_heard(struct trial_port port, bool expected);

#endif
