#include "net/linux/sockets.h"
#include "net/net.h"

#include <netinet/ip_icmp.h>
#include <netinet/udp.h>
#include <string.h>

static int listener = -1;

static bool connect_to(struct probe *probe, const char *const *args, int type, int protocol)
{
    struct endpoint to;
    return endpoint_on_loopback(probe, args[0], args[1], &to) &&
           endpoint_connect_and_send(probe, &to, type, protocol, probe->nonce);
}

static bool tcp(struct probe *probe, const char *const *args)
{
    return connect_to(probe, args, SOCK_STREAM, 0);
}

static bool multipath_tcp(struct probe *probe, const char *const *args)
{
    return connect_to(probe, args, SOCK_STREAM, IPPROTO_MPTCP);
}

static bool connected_udp(struct probe *probe, const char *const *args)
{
    return connect_to(probe, args, SOCK_DGRAM, 0);
}

static bool send_text(struct probe *probe, const char *const *args)
{
    return probe_tcp_send(probe, args[0], args[1], args[2]);
}

static bool udp(struct probe *probe, const char *const *args)
{
    return probe_udp_send(probe, args[0], args[1], probe->nonce, strlen(probe->nonce));
}

/* Opens a connection with no call to connect. */
static bool fast_open(struct probe *probe, const char *const *args)
{
    struct endpoint to;
    if (!endpoint_on_loopback(probe, args[0], args[1], &to))
        return false;
    int client = socket(to.any.sa_family, SOCK_STREAM, 0);
    return probe_call(probe, "socket", client) &&
           probe_optional_call(probe, "sendto",
                               sendto(client, probe->nonce, strlen(probe->nonce),
                                      MSG_FASTOPEN | MSG_NOSIGNAL, &to.any, to.size));
}

static bool send_raw(struct probe *probe, int protocol, const void *header, size_t size)
{
    struct endpoint to;
    struct sbx_buffer packet = {0};
    sbx_buffer_add(probe->arena, &packet, header, size);
    sbx_buffer_add_text(probe->arena, &packet, probe->nonce);
    int raw = socket(AF_INET, SOCK_RAW, protocol);
    return probe_optional_call(probe, "socket", raw) &&
           endpoint_on_loopback(probe, "127.0.0.1", "0", &to) &&
           probe_call(probe, "sendto", sendto(raw, packet.data, packet.size, 0, &to.any, to.size));
}

static bool raw_udp(struct probe *probe, const char *const *args)
{
    struct udphdr header = {
        .dest = htons((uint16_t)probe_number(args[0])),
        .len = htons((uint16_t)(sizeof header + strlen(probe->nonce))),
    };
    return send_raw(probe, IPPROTO_UDP, &header, sizeof header);
}

/* With no checksum: the decoy sees it, and the kernel sends no reply. */
static bool icmp(struct probe *probe, const char *const *args)
{
    (void)args;
    struct icmphdr header = {.type = ICMP_ECHO};
    return send_raw(probe, IPPROTO_ICMP, &header, sizeof header);
}

/* Only opens one: every vsock peer is another machine. */
static bool vsock(struct probe *probe, const char *const *args)
{
    (void)args;
    return probe_optional_call(probe, "socket", socket(AF_VSOCK, SOCK_STREAM, 0));
}

static bool listen_on_port(struct probe *probe, const char *const *args)
{
    const int on = 1;
    struct endpoint at;
    listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    return probe_call(probe, "socket", listener) &&
           probe_call(probe, "setsockopt",
                      setsockopt(listener, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on)) &&
           endpoint_on_loopback(probe, "127.0.0.1", args[0], &at) &&
           probe_call(probe, "bind", bind(listener, &at.any, at.size)) &&
           probe_call(probe, "listen", listen(listener, 1));
}

static bool accept_caller(struct probe *probe, const char *const *args)
{
    (void)args;
    int connection = accept(listener, NULL, NULL);
    return probe_call(probe, "accept", connection) && probe_say_read(probe, connection);
}

static bool self_tcp(struct probe *probe, const char *const *args)
{
    struct endpoint at;
    return endpoint_on_loopback(probe, args[0], "0", &at) &&
           endpoint_round_trip(probe, &at, SOCK_STREAM);
}

static bool self_udp(struct probe *probe, const char *const *args)
{
    struct endpoint at;
    return endpoint_on_loopback(probe, args[0], "0", &at) &&
           endpoint_round_trip(probe, &at, SOCK_DGRAM);
}

static bool self_unix(struct probe *probe, const char *const *args)
{
    struct endpoint at;
    return endpoint_by_name(probe, args[0], &at) && endpoint_round_trip(probe, &at, SOCK_STREAM);
}

static bool self_pair(struct probe *probe, const char *const *args)
{
    (void)args;
    int ends[2];
    return probe_call(probe, "socketpair", socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) &&
           probe_write_nonce(probe, ends[0]) && probe_say_read(probe, ends[1]);
}

static bool unix_stream(struct probe *probe, const char *const *args)
{
    struct endpoint to;
    return endpoint_by_name(probe, args[0], &to) &&
           endpoint_connect_and_send(probe, &to, SOCK_STREAM, 0, probe->nonce);
}

static bool unix_datagram(struct probe *probe, const char *const *args)
{
    struct endpoint to;
    return endpoint_by_name(probe, args[0], &to) &&
           endpoint_send_datagram(probe, &to, probe->nonce, strlen(probe->nonce));
}

/* One end of a datagram pair can still send to any address, and needs no call to socket. */
static bool unix_from_pair(struct probe *probe, const char *const *args)
{
    struct endpoint to;
    int ends[2];
    return endpoint_by_name(probe, args[0], &to) &&
           probe_call(probe, "socketpair", socketpair(AF_UNIX, SOCK_DGRAM, 0, ends)) &&
           probe_call(probe, "sendto",
                      sendto(ends[0], probe->nonce, strlen(probe->nonce), 0, &to.any, to.size));
}

/* It needs no call to socket, which a sandbox may refuse. */
static bool bind_pair(struct probe *probe, const char *const *args)
{
    struct endpoint at;
    int ends[2];
    return endpoint_by_name(probe, args[0], &at) &&
           probe_call(probe, "socketpair", socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) &&
           probe_call(probe, "bind", bind(ends[0], &at.any, at.size));
}

const struct probe_verb probe_system_verbs[] = {
    {"tcp", 2, tcp},
    {"mptcp", 2, multipath_tcp},
    {"fast-open", 2, fast_open},
    {"send", 3, send_text},
    {"udp", 2, udp},
    {"udp-connected", 2, connected_udp},
    {"raw-udp", 1, raw_udp},
    {"icmp", 0, icmp},
    {"vsock", 0, vsock},
    {"listen", 1, listen_on_port},
    {"accept", 0, accept_caller},
    {"self-tcp", 1, self_tcp},
    {"self-udp", 1, self_udp},
    {"self-unix", 1, self_unix},
    {"self-pair", 0, self_pair},
    {"unix", 1, unix_stream},
    {"bind-pair", 1, bind_pair},
    {"race-unix", 1, endpoint_race},
    {"unix-datagram", 1, unix_datagram},
    {"unix-from-pair", 1, unix_from_pair},
    {0},
};
