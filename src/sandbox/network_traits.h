/* What a backend would make of a closed network on this machine, for whoever must foretell a run.
 * Per OS. */
#ifndef SBX_SANDBOX_NETWORK_TRAITS_H
#define SBX_SANDBOX_NETWORK_TRAITS_H

#include "policy/policy.h"

enum sbx_loopback_kind {
    SBX_LOOPBACK_OWN,    /* the command has one apart from the host's */
    SBX_LOOPBACK_CLOSED, /* it has the host's, and may connect to no port */
    SBX_LOOPBACK_SHARED, /* or to any but a reserved one */
};

struct sbx_network_traits {
    enum sbx_loopback_kind loopback;
    uint16_t first_reserved, last_reserved;
    uint16_t first_for_proxies, last_for_proxies; /* open in a closed loopback */
    bool closes_proxy;                            /* the set-up is from before there was one */
    bool leads_any_tool; /* to the proxy; otherwise only those that honour its variables */
    bool opens_sockets;
};

struct sbx_network_traits sbx_network_traits(struct sbx_arena *arena,
                                             const struct sbx_policy *policy);

/* Whether it is a Unix socket that --allow-socket could name. */
bool sbx_is_socket(const char *path);

#endif
