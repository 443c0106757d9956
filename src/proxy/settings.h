#ifndef SBX_PROXY_SETTINGS_H
#define SBX_PROXY_SETTINGS_H

#include "policy/hosts.h"
#include "proxy/upstream.h"

#define SBX_PROXY_USER "sbx"

struct sbx_proxy_limits {
    size_t most_connections;
    uint64_t patience_ms; /* for a request, a TLS hello, a lookup, a connection */
    uint64_t idle_ms;     /* with no byte either way. A forwarded port has no such limit. */
};

#define SBX_PROXY_LIMITS ((struct sbx_proxy_limits){2048, 30000, 1800000})

struct sbx_proxy_settings {
    struct sbx_host_rules rules;
    struct sbx_upstreams upstreams;
    struct sbx_proxy_limits limits;
    /* The password of SBX_PROXY_USER. NULL where only the command can reach the proxy. */
    const char *token;
    /* For an inward door: a new TCP socket in the sandbox's network, or -1. */
    intptr_t (*inner_socket)(void *context, bool is_v4);
    void *context;
};

#endif
