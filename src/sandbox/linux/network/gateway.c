#include "sandbox/linux/network/gateway.h"

#include "base/environment.h"
#include "base/linux/exact_open.h"
#include "base/linux/fd.h"
#include "base/system.h"
#include "proxy/variables.h"
#include "sandbox/linux/network/listeners.h"
#include "sandbox/linux/support.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#define INIT_ANSWERS_WITHIN_S 30

void sbx_gateway_variables(struct sbx_arena *arena, const struct sbx_plan *plan,
                           struct sbx_strings env, struct sbx_strings *variables)
{
    const struct sbx_policy *policy = plan->policy;
    uint16_t port = sbx_proxy_port(&policy->openings);
    if (!port)
        return;
    sbx_environment_merge(arena, variables,
                          sbx_proxy_variables(arena, port, NULL, env, policy->variables.set));
    if (!sbx_environment_get(policy->variables.set, SBX_JAVA_OPTIONS))
        sbx_proxy_java_options(arena, port, !plan->has_broker, env, variables);
}

bool sbx_gateway_upstreams(struct sbx_arena *arena, const struct sbx_plan *plan,
                           struct sbx_upstreams *upstreams, struct sbx_error *err)
{
    return !sbx_proxy_port(&plan->policy->openings) ||
           sbx_upstreams_read(arena, sbx_env_all(arena), upstreams, err);
}

/* The open descriptor keeps another socket from getting the same number. */
static bool pin_socket(struct sbx_arena *arena, struct sbx_launch *launch, const char *path,
                       struct sbx_error *err)
{
    struct sbx_allowed_socket socket = {sbx_fd_keep(arena, sbx_open_exactly(path))};
    if (socket.fd < 0 || fstat(socket.fd, &socket.status) != 0)
        return sbx_fail_native(err, errno, "cannot open the socket %s", path);
    if (!S_ISSOCK(socket.status.st_mode))
        return sbx_fail(err, "cannot use %s (--allow-socket): it is no socket", path);
    if (!launch->plan.has_broker && launch->settings.landlock_abi < SBX_LANDLOCK_SOCKET_ABI) {
        sbx_fail(err, "--allow-socket needs the broker or Landlock ABI %d, and neither is there",
                 SBX_LANDLOCK_SOCKET_ABI);
        return sbx_advise(err, "linux.broker", "Use --allow-port, if the server has a port too.");
    }
    SBX_APPEND(arena, &launch->network.sockets, socket);
    return true;
}

static intptr_t inner_socket(void *gateway, bool is_v4)
{
    return sbx_inner_socket_ask(((struct sbx_gateway *)gateway)->hatch, is_v4);
}

bool sbx_gateway_prepare(struct sbx_arena *arena, struct sbx_launch *launch,
                         struct sbx_gateway *gateway, struct sbx_error *err)
{
    const struct sbx_openings *openings = &launch->plan.policy->openings;
    *gateway = (struct sbx_gateway){{openings->hosts, .limits = SBX_PROXY_LIMITS,
                                     .inner_socket = inner_socket, .context = gateway},
                                    -1};
    launch->network = (struct sbx_launch_network){-1, sbx_proxy_port(openings)};
    for (size_t i = 0; launch->denials && i < openings->ports.count; i++)
        sbx_denial_table_own_port(launch->denials, openings->ports.items[i].port);
    for (size_t i = 0; i < openings->sockets.count; i++)
        if (!pin_socket(arena, launch, openings->sockets.items[i], err))
            return false;
    if (!launch->network.proxy_port && !openings->ports.count && !openings->published.count)
        return true;
    if (!sbx_gateway_upstreams(arena, &launch->plan, &gateway->settings.upstreams, err))
        return false;
    int ends[2];
    struct timeval patience = {INIT_ANSWERS_WITHIN_S};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return sbx_fail_native(err, errno, "cannot make a channel for the proxy");
    gateway->hatch = sbx_fd_keep(arena, ends[0]);
    launch->network.hatch = ends[1];
    setsockopt(gateway->hatch, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    return true;
}

static bool publish(struct sbx_proxy *proxy, struct sbx_port_rule rule, bool is_v4,
                    struct sbx_error *err)
{
    int listener = sbx_listen_on_loopback(is_v4, rule.port);
    if (listener >= 0)
        return sbx_proxy_add_door(proxy, SBX_DOOR_INWARD, listener, err);
    if (!is_v4 && sbx_lacks_ipv6(errno))
        return true;
    sbx_fail_native(err, errno, "cannot publish port %u (%s) on %s", rule.port, rule.origin,
                    is_v4 ? "127.0.0.1" : "::1");
    return sbx_advise(err, "network.ports",
                      "Choose another port, or stop what listens on this one.");
}

/* Its thread takes no signal, and SIGPIPE least of all. */
static bool start_proxy(struct sbx_proxy *proxy, struct sbx_error *err)
{
    sigset_t all, callers;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    bool is_started = sbx_proxy_start(proxy, err);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    return is_started;
}

bool sbx_gateway_open(struct sbx_arena *arena, const struct sbx_launch *launch,
                      struct sbx_gateway *gateway, bool *is_ready, struct sbx_error *err)
{
    struct sbx_port_rules published = launch->plan.policy->openings.published;
    if ((*is_ready = gateway->hatch < 0))
        return true;
    struct sbx_proxy *proxy = gateway->proxy = sbx_proxy_make(arena, &gateway->settings, err);
    if (!proxy)
        return false;
    for (size_t i = 0; i < published.count; i++)
        if (!publish(proxy, published.items[i], true, err) ||
            !publish(proxy, published.items[i], false, err))
            return false;
    enum sbx_door_kind kind;
    for (int listener; sbx_listener_receive(gateway->hatch, &kind, &listener, is_ready);)
        if (!sbx_proxy_add_door(proxy, kind, listener, err))
            return false;
    if (!*is_ready && errno == EMFILE)
        return sbx_fail_native(err, errno, "cannot hold a listener for each allowed port");
    return start_proxy(proxy, err);
}
