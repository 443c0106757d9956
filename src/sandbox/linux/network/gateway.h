/* sbx's side of what a policy opens in a closed network. */
#ifndef SBX_SANDBOX_LINUX_NETWORK_GATEWAY_H
#define SBX_SANDBOX_LINUX_NETWORK_GATEWAY_H

#include "proxy/proxy.h"
#include "sandbox/linux/launch.h"

struct sbx_gateway {
    struct sbx_proxy_settings settings;
    int hatch;               /* to init; -1 if no proxy is needed */
    struct sbx_proxy *proxy; /* once it is open */
};

/* NAME=value. */
void sbx_gateway_variables(struct sbx_arena *arena, const struct sbx_plan *plan,
                           struct sbx_strings env, struct sbx_strings *variables);

/* Reads the proxies that sbx's own variables name, if the plan allows a host. */
bool sbx_gateway_upstreams(struct sbx_arena *arena, const struct sbx_plan *plan,
                           struct sbx_upstreams *upstreams, struct sbx_error *err);

/* Before init starts. Fills in launch->network, for a launch that has its plan. */
bool sbx_gateway_prepare(struct sbx_arena *arena, struct sbx_launch *launch,
                         struct sbx_gateway *gateway, struct sbx_error *err);

/* After that, and before init may start the command. If init has failed to make the listeners, this
 * succeeds with *is_ready false: its report says why. */
bool sbx_gateway_open(struct sbx_arena *arena, const struct sbx_launch *launch,
                      struct sbx_gateway *gateway, bool *is_ready, struct sbx_error *err);

#endif
