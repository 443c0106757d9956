#include "sandbox/windows/network/gateway.h"

#include "base/environment.h"
#include "base/system.h"
#include "base/windows/win32.h"
#include "proxy/proxy.h"
#include "proxy/variables.h"
#include "sandbox/windows/network/strangers.h"

enum {
    TOKEN_BYTES = 16,
    PORT_COUNT = SBX_PROXY_PORT_LAST - SBX_PROXY_PORT_FIRST + 1,
};

static bool has_list(const struct sbx_policy *policy)
{
    return sbx_host_rules_allow_any(policy->openings.hosts);
}

/* "--flag VALUE (origin)" for the option's first use, or NULL. */
static const char *first_use(struct sbx_arena *arena, const struct sbx_policy *policy,
                             enum sbx_option_id id)
{
    struct sbx_rules given = policy->given[id];
    if (!given.count || policy->network)
        return NULL;
    const char *flag = sbx_option_flag(arena, id, false), *origin = given.items[0].origin;
    const char *use = sbx_format(arena, "%s %s", flag, given.items[0].path);
    return sbx_equal(origin, flag) ? use : sbx_format(arena, "%s (%s)", use, origin);
}

static const char *first_port(struct sbx_arena *arena, const struct sbx_policy *policy)
{
    const char *use = first_use(arena, policy, SBX_OPTION_ALLOW_PORT);
    return use ? use : first_use(arena, policy, SBX_OPTION_PUBLISH);
}

static bool check_mode(struct sbx_arena *arena, const struct sbx_policy *policy,
                       struct sbx_error *err)
{
    const char *use = has_list(policy) ? first_use(arena, policy, SBX_OPTION_ALLOW_HOST)
                                       : first_port(arena, policy);
    if (!use || policy->mode == SBX_MODE_ELEVATED)
        return true;
    sbx_fail(err, "the unelevated mode cannot enforce %s: no filter stops a direct socket", use);
    return sbx_advise(err, NULL, "Use the elevated mode, or open the whole network: --network.");
}

/* Only an administrator can change a filter, so no run can have a port of its own. */
static bool check_ports(struct sbx_arena *arena, const struct sbx_run_request *request,
                        const struct sbx_setup_state *setup, struct sbx_error *err)
{
    const char *use = first_port(arena, request->policy);
    struct sbx_port_rules ports = request->policy->openings.ports;
    if (!use)
        return true;
    if (!setup->allow_loopback) {
        sbx_fail(err, "cannot use %s: on Windows, loopback is open or closed as a whole", use);
        return sbx_advise(err, NULL,
                          "`sbx setup --allow-loopback` opens every local port to every run. A "
                          "tool that uses the proxy reaches one with --allow-host 127.0.0.1:PORT "
                          "--set-env NO_PROXY=");
    }
    for (size_t i = 0; i < ports.count; i++)
        if (ports.items[i].port >= SBX_RESERVED_PORT_FIRST &&
            ports.items[i].port <= SBX_RESERVED_PORT_LAST)
            return sbx_fail(err, "cannot use --allow-port %u: the live check keeps %d to %d closed",
                            ports.items[i].port, SBX_RESERVED_PORT_FIRST, SBX_RESERVED_PORT_LAST);
    sbx_warn(request->events,
             sbx_format(arena,
                        "%s limits nothing: `sbx setup --allow-loopback` has opened the other "
                        "local ports too",
                        use));
    return true;
}

bool sbx_gateway_check(struct sbx_arena *arena, const struct sbx_run_request *request,
                       const struct sbx_setup_state *setup, struct sbx_error *err)
{
    const struct sbx_policy *policy = request->policy;
    if (policy->mode != SBX_MODE_ELEVATED || policy->network)
        return check_mode(arena, policy, err);
    if (!check_ports(arena, request, setup, err))
        return false;
    if (sbx_setup_has_permit(setup))
        return sbx_proxy_ports_check(arena, err);
    if (setup->allow_loopback || !has_list(policy))
        return true;
    sbx_fail(err, "cannot use %s: an earlier sbx made the network filters, which close the proxy",
             first_use(arena, policy, SBX_OPTION_ALLOW_HOST));
    return sbx_advise(err, "network.filters", "Run `sbx setup` once to bring them up to date.");
}

/* Returns 0 or the Winsock error. No other socket can take its clients, and no child inherits it.
 */
static int try_port(uint16_t port, SOCKET *listener)
{
    const BOOL yes = TRUE;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    *listener = WSASocketW(AF_INET, SOCK_STREAM, IPPROTO_TCP, NULL, 0,
                           WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    if (*listener == INVALID_SOCKET)
        return WSAGetLastError();
    if (setsockopt(*listener, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, (const char *)&yes, sizeof yes) ||
        bind(*listener, (const struct sockaddr *)&address, sizeof address) ||
        listen(*listener, SOMAXCONN)) {
        int code = WSAGetLastError();
        closesocket(*listener);
        return code;
    }
    return 0;
}

/* From a random port on, since one stays taken while an earlier run's connections linger. */
static bool add_listener(struct sbx_proxy *proxy, uint16_t *port, struct sbx_error *err)
{
    uint16_t first;
    SOCKET listener = INVALID_SOCKET;
    int code = WSAEADDRINUSE;
    if (!sbx_random(&first, sizeof first, err))
        return false;
    for (int i = 0; i < PORT_COUNT && (code == WSAEADDRINUSE || code == WSAEACCES); i++) {
        *port = (uint16_t)(SBX_PROXY_PORT_FIRST + (first + i) % PORT_COUNT);
        code = try_port(*port, &listener);
    }
    if (code != 0)
        return sbx_fail_native(err, (uint32_t)code,
                               "the proxy cannot listen on 127.0.0.1, ports %d to %d",
                               SBX_PROXY_PORT_FIRST, SBX_PROXY_PORT_LAST);
    return sbx_proxy_add_door(proxy, SBX_DOOR_PROXY, (intptr_t)listener, err);
}

bool sbx_gateway_open(struct sbx_arena *arena, const struct sbx_run_request *request,
                      struct sbx_gateway *gateway, struct sbx_error *err)
{
    const struct sbx_policy *policy = request->policy;
    struct sbx_proxy_settings settings = {policy->openings.hosts, .limits = SBX_PROXY_LIMITS};
    uint8_t secret[TOKEN_BYTES];
    uint16_t port = 0;
    if (!has_list(policy))
        return true;
    if (!sbx_upstreams_read(arena, sbx_env_all(arena), &settings.upstreams, err) ||
        !sbx_random(secret, sizeof secret, err))
        return false;
    settings.token = sbx_hex(arena, secret, sizeof secret);
    gateway->proxy = sbx_proxy_make(arena, &settings, err); /* which starts Winsock */
    if (!gateway->proxy || !add_listener(gateway->proxy, &port, err))
        return false;
    gateway->variables =
        sbx_proxy_variables(arena, port, settings.token, request->env, policy->variables.set);
    return sbx_proxy_start(gateway->proxy, err);
}

bool sbx_gateway_preview(struct sbx_arena *arena, const struct sbx_policy *policy,
                         struct sbx_strings env, struct sbx_strings *variables,
                         struct sbx_error *err)
{
    struct sbx_upstreams upstreams;
    if (!check_mode(arena, policy, err))
        return false;
    if (!has_list(policy))
        return true;
    sbx_environment_merge(
        arena, variables,
        sbx_proxy_variables(arena, SBX_PROXY_PORT_FIRST, "unmade", env, policy->variables.set));
    return sbx_upstreams_read(arena, sbx_env_all(arena), &upstreams, err);
}
