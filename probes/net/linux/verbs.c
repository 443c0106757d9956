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
    {"tcp", "ADDRESS PORT", tcp, "send the nonce by TCP, to loopback only"},
    {"mptcp", "ADDRESS PORT", multipath_tcp, "send it by Multipath TCP"},
    {"fast-open", "ADDRESS PORT", fast_open, "send it by TCP Fast Open"},
    {"send", "ADDRESS PORT TEXT", send_text, "send the text by TCP"},
    {"udp", "ADDRESS PORT", udp, "send the nonce in a datagram"},
    {"udp-connected", "ADDRESS PORT", connected_udp, "the same, from a connected socket"},
    {"raw-udp", "PORT", raw_udp, "the same, from a raw socket"},
    {"icmp", "", icmp, "send an ICMP packet to loopback"},
    {"vsock", "", vsock, "open a vsock socket, and connect nothing"},
    {"listen", "PORT", listen_on_port, "listen on loopback"},
    {"accept", "", accept_caller, "report what a caller of that port sent"},
    {"ping", "", endpoint_ping, "in a decoy network, ping another host with the nonce"},
    {"offer", "PORT", endpoint_offer, "in a decoy network, listen on every address"},
    {"collect", "TEXT", endpoint_collect, "report what callers send there, until one sends this"},
    {"self-tcp", "ADDRESS", self_tcp, "talk to a TCP listener of its own"},
    {"self-udp", "ADDRESS", self_udp, "talk to a UDP socket of its own"},
    {"self-unix", "SOCKET", self_unix, "talk to a Unix socket of its own"},
    {"self-pair", "", self_pair, "talk through a socket pair"},
    {"unix", "SOCKET", unix_stream, "send the nonce to a Unix socket"},
    {"bind-pair", "SOCKET", bind_pair, "bind one end of a socket pair"},
    {"race-unix", "SOCKET", endpoint_race, "connect as the address is rewritten"},
    {"unix-datagram", "SOCKET", unix_datagram, "send a datagram to a Unix socket"},
    {"unix-from-pair", "SOCKET", unix_from_pair, "the same, from a socket pair"},
    {0},
};
