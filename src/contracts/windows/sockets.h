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
};

struct trial_port {
    SOCKET socket;
    uint16_t number;
};

/* The others call it themselves, but it must come before this thread acts as another token. */
void trial_start_winsock(struct trial *trial);

/* A free port, or one of those that sbx reserves. Without IPv6, the trial is skipped. */
struct trial_port trial_bind(struct trial *trial, enum trial_route route, bool reserved);
struct trial_port trial_listen(struct trial *trial, enum trial_route route, bool reserved);
/* Connects, or sends a datagram. Returns the Winsock error. */
DWORD trial_send(struct trial *trial, enum trial_route route, uint16_t port);
/* Whether a connection or a datagram is waiting. It waits longer for one that is `expected`. */
bool trial_heard(struct trial_port port, bool expected);

#endif
