#include "sandbox/linux/broker/connections.h"

#include "proxy/dns.h"
#include "proxy/socket_address.h"
#include "proxy/socks.h"
#include "sandbox/linux/broker/caller.h"
#include "sandbox/linux/broker/notes.h"
#include "sandbox/linux/broker/spot.h"
#include "sandbox/linux/broker/waiting.h"
#include "sandbox/linux/network/stub.h"

#include <errno.h>
#include <poll.h>

struct detour {
    int socket;
    union sbx_socket_address proxy;
    socklen_t size;
};

/* Or -1. */
static int option_of(int socket, int name)
{
    int value;
    socklen_t size = sizeof value;
    return getsockopt(socket, SOL_SOCKET, name, &value, &size) == 0 ? value : -1;
}

/* Waits even for a socket that does not block, since the introduction must come first. */
static long reach_proxy(struct sbx_job *job, void *argument)
{
    (void)job;
    const struct detour *detour = argument;
    while (connect(detour->socket, &detour->proxy.any, detour->size) != 0)
        if ((errno != EINPROGRESS && errno != EALREADY) ||
            poll(&(struct pollfd){detour->socket, POLLOUT}, 1, -1) < 0)
            return -errno;
    return 0;
}

static long lead_to_proxy(struct sbx_job *job, int socket, const struct sbx_endpoint *target)
{
    uint16_t port = job->broker->launch->network.proxy_port;
    struct detour detour = {socket};
    detour.size = (socklen_t)sbx_socket_address_make(sbx_loopback(true), port, &detour.proxy);
    if (option_of(socket, SO_DOMAIN) == AF_INET6) {
        detour.proxy.v6 = (struct sockaddr_in6){AF_INET6, htons(port)};
        detour.size = sizeof detour.proxy.v6;
        inet_pton(AF_INET6, "::ffff:127.0.0.1", &detour.proxy.v6.sin6_addr);
        setsockopt(socket, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    }
    char introduction[SBX_LONGEST_INTRODUCTION];
    size_t size = sbx_introduction_write(sbx_caller_program(job), target, introduction);
    sbx_job_unlock(job);
    long result = sbx_wait_for(job, reach_proxy, &detour);
    if (result == 0 && send(socket, introduction, size, MSG_NOSIGNAL) != (ssize_t)size) {
        shutdown(socket, SHUT_RDWR);
        return -ECONNRESET;
    }
    return result;
}

/* The C library connects before it asks, and the port that it gets says whose the query is. */
static long lead_to_stub(struct sbx_job *job, int socket, const struct sockaddr *address,
                         socklen_t size)
{
    union sbx_socket_address own;
    struct sbx_endpoint source;
    socklen_t own_size = sizeof own;
    if (connect(socket, address, size) != 0)
        return -errno;
    if (getsockname(socket, &own.any, &own_size) == 0 && sbx_socket_address_read(&own.any, &source))
        sbx_stub_expect(job->broker->launch->network.stub, source.port, sbx_caller_program(job));
    return 0;
}

static bool is_sandboxes_own(const struct sbx_endpoint *target)
{
    return sbx_endpoint_is_loopback(target) || sbx_equal(target->name, "0.0.0.0") ||
           sbx_equal(target->name, "::");
}

/* The rest of 127/8 stays closed with that flag too. */
static bool would_allow_port_open(const struct sbx_endpoint *own)
{
    return !sbx_starts_with(own->name, "127.") || sbx_equal(own->name, "127.0.0.1");
}

long sbx_serve_ip_connect(struct sbx_job *job, const struct sockaddr *address, socklen_t size)
{
    const struct sbx_launch *launch = job->broker->launch;
    struct sbx_endpoint target;
    if (!launch->network.stub || !sbx_socket_address_read(address, &target) || !target.port ||
        size < (address->sa_family == AF_INET ? sizeof(struct sockaddr_in)
                                              : offsetof(struct sockaddr_in6, sin6_scope_id)))
        return SBX_LEAVE_TO_KERNEL;
    bool is_named = sbx_stub_recall(launch->network.stub, &target);
    bool is_own = !is_named && is_sandboxes_own(&target);
    bool is_proxy =
        target.port == launch->network.proxy_port && sbx_equal(target.name, "127.0.0.1");
    if (is_own && !is_proxy && target.port != SBX_DNS_PORT) {
        if (would_allow_port_open(&target) &&
            sbx_denial_table_count_port(launch->denials, target.port))
            sbx_denial_table_name_port(launch->denials, target.port, sbx_caller_program(job));
        return SBX_LEAVE_TO_KERNEL;
    }
    int socket = sbx_caller_file(job, job->call.paths[0].at);
    int type = option_of(socket, SO_TYPE), family = option_of(socket, SO_DOMAIN);
    if (family != AF_INET && family != AF_INET6)
        return SBX_LEAVE_TO_KERNEL;
    if (is_proxy)
        return type == SOCK_STREAM ? lead_to_proxy(job, socket, NULL) : SBX_LEAVE_TO_KERNEL;
    if (is_own)
        return type == SOCK_DGRAM ? lead_to_stub(job, socket, address, size) : SBX_LEAVE_TO_KERNEL;
    /* The stand-in for resolv.conf falls off when the host replaces that file. */
    if (type == SOCK_DGRAM && family == AF_INET && target.port == SBX_DNS_PORT &&
        launch->network.proxy_port) {
        union sbx_socket_address stub;
        size = (socklen_t)sbx_socket_address_make(sbx_loopback(true), SBX_DNS_PORT, &stub);
        return lead_to_stub(job, socket, &stub.any, size);
    }
    if (type == SOCK_STREAM &&
        sbx_host_judge(launch->plan.policy->openings.hosts, &target).ground == SBX_HOST_ALLOWED)
        return lead_to_proxy(job, socket, &target);
    char *text = sbx_endpoint_format(&target, sbx_alloc(job->arena, SBX_ENDPOINT_TEXT_SIZE, 1));
    sbx_broker_note(
        job, (struct sbx_denial){SBX_DENIED_NETWORK, text, .is_datagram = type != SOCK_STREAM});
    /* A name's address would lead to the command's own servers. */
    return is_named ? -ENETUNREACH : SBX_LEAVE_TO_KERNEL;
}

void sbx_note_ip_bind(struct sbx_job *job, const struct sockaddr *address)
{
    struct sbx_endpoint own;
    if (sbx_socket_address_read(address, &own) && own.port)
        sbx_denial_table_own_port(job->broker->launch->denials, own.port);
}
