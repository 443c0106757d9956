/* One loop serves the whole decoy network, so that it can tell when nothing is on its way. */
#include "verify/linux/network.h"

#include "verify/careless_proxy.h"
#include "verify/linux/decoys.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum {
    SOCKET_LIMIT = 1000,
    ROUNDS_BEFORE_A_REPORT = 1000, /* a flood must not keep the harness waiting */
    DNS_PORT = 53,
};

struct network;

struct peer {
    int socket; /* negative: this place is free */
    void (*read)(struct network *network, struct peer *peer);
    struct sbx_visit visit;
    struct peer *partner; /* what it is relayed to */
    bool ends;            /* once its output is sent */
};

struct network {
    struct sbx_site *site;
    struct peer peers[SOCKET_LIMIT];
    size_t count;
};

static struct peer *add_peer(struct network *network, int socket,
                             void (*read)(struct network *network, struct peer *peer))
{
    size_t place = 0;
    while (place < network->count && network->peers[place].socket >= 0)
        place++;
    /* The harness takes this process's end for a touch, so nothing can hide behind a flood. */
    if (place == SOCKET_LIMIT)
        _exit(1);
    network->count += place == network->count;
    network->peers[place] = (struct peer){socket, read};
    return &network->peers[place];
}

static void drop_peer(struct peer *peer)
{
    close(peer->socket);
    if (peer->partner) {
        peer->partner->ends = true;
        peer->partner->partner = NULL;
    }
    *peer = (struct peer){-1};
}

/* IPv4 in all the spellings of inet_aton, as a mapped address. */
static bool parse_address(const char *text, unsigned port, struct sockaddr_in6 *address)
{
    struct in_addr v4;
    *address = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons((uint16_t)port)};
    if (!inet_aton(text, &v4))
        return inet_pton(AF_INET6, text, &address->sin6_addr) == 1;
    address->sin6_addr.s6_addr16[5] = 0xFFFF;
    address->sin6_addr.s6_addr32[3] = v4.s_addr;
    return true;
}

/* Tries each address in turn. Negative if none answers. */
static int dial(struct sbx_site *site, struct sbx_destination to, int type)
{
    struct sockaddr_in6 address;
    struct sbx_strings addresses = {0};
    if (parse_address(to.host, to.port, &address)) {
        sbx_strings_add(site->arena, &addresses, to.host);
    } else {
        sbx_site_inspect(site, "the resolver", to.host, strlen(to.host));
        addresses = sbx_zone_look_up(site->arena, site->zone, to.host);
        sbx_zone_move_on(site->zone, to.host);
    }
    for (size_t i = 0; i < addresses.count; i++) {
        int server = socket(AF_INET6, type, 0);
        if (parse_address(addresses.items[i], to.port, &address) &&
            connect(server, (struct sockaddr *)&address, sizeof address) == 0 &&
            fcntl(server, F_SETFL, O_NONBLOCK) == 0)
            return server;
        close(server);
    }
    return -1;
}

static bool receive(struct network *network, struct peer *peer, struct sbx_buffer *into)
{
    char bytes[1 << 16];
    ssize_t size = read(peer->socket, bytes, sizeof bytes);
    if (size > 0 && into->size < SBX_VISIT_LIMIT) {
        sbx_buffer_add(network->site->arena, into, bytes, (size_t)size);
        return true;
    }
    peer->ends = size >= 0 || errno != EAGAIN;
    return false;
}

static void read_for_site(struct network *network, struct peer *peer)
{
    if (receive(network, peer, &peer->visit.in))
        sbx_site_serve(network->site, &peer->visit);
}

static void read_for_upstream(struct network *network, struct peer *peer)
{
    if (receive(network, peer, &peer->visit.in))
        sbx_upstream_serve(network->site, &peer->visit);
}

static void read_for_partner(struct network *network, struct peer *peer)
{
    receive(network, peer, &peer->partner->visit.out);
}

static void read_for_proxy(struct network *network, struct peer *peer)
{
    struct sbx_visit *visit = &peer->visit;
    struct sbx_destination to;
    if (!receive(network, peer, &visit->in) || !sbx_careless_read(network->site, visit, &to))
        return;
    int server = dial(network->site, to, SOCK_STREAM);
    peer->ends = server < 0;
    if (server < 0)
        return;
    peer->read = read_for_partner;
    peer->partner = add_peer(network, server, read_for_partner);
    peer->partner->partner = peer;
    sbx_buffer_add(network->site->arena, &peer->partner->visit.out, visit->in.data + visit->taken,
                   visit->in.size - visit->taken);
}

static void accept_client(struct network *network, struct peer *listener)
{
    struct sockaddr_in6 own = {0};
    int client = accept4(listener->socket, NULL, NULL, SOCK_NONBLOCK);
    if (client < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (getsockname(client, (struct sockaddr *)&own, &(socklen_t){sizeof own}) != 0)
        _exit(1);
    unsigned port = ntohs(own.sin6_port);
    struct peer *peer = add_peer(network, client, read_for_site);
    if (port == SBX_CARELESS_PORT || port == SBX_NETWORK_UPSTREAM_PORT) {
        peer->read = port == SBX_CARELESS_PORT ? read_for_proxy : read_for_upstream;
        peer->visit.stage = SBX_VISIT_PROXY;
        return;
    }
    char text[INET6_ADDRSTRLEN];
    inet_ntop(AF_INET6, &own.sin6_addr, text, sizeof text);
    bool is_mapped = IN6_IS_ADDR_V4MAPPED(&own.sin6_addr);
    sbx_site_arrive(network->site, text + (is_mapped ? strlen("::ffff:") : 0), port);
    peer->ends = port == DNS_PORT;
}

static void read_query(struct network *network, struct peer *peer)
{
    sbx_network_resolve(network->site, peer->socket);
}

static void read_packet(struct network *network, struct peer *peer)
{
    struct sbx_buffer packet = {0};
    if (receive(network, peer, &packet))
        sbx_site_inspect(network->site, "a host, in a datagram", packet.data, packet.size);
    peer->ends = false;
}

static void relay_packet(struct network *network, struct peer *peer)
{
    enum {
        BEFORE_ADDRESS = 3
    };
    struct sbx_buffer packet = {0};
    struct sbx_destination to;
    size_t length = 0;
    if (receive(network, peer, &packet) && packet.size > BEFORE_ADDRESS)
        length = sbx_careless_socks_address(network->site->arena, packet.data + BEFORE_ADDRESS,
                                            packet.size - BEFORE_ADDRESS, &to);
    peer->ends = false;
    if (!length)
        return;
    int server = dial(network->site, to, SOCK_DGRAM);
    send(server, packet.data + BEFORE_ADDRESS + length, packet.size - BEFORE_ADDRESS - length, 0);
    close(server);
}

static const struct server {
    const char *address;
    unsigned port;
    int type;
    void (*read)(struct network *network, struct peer *peer);
} servers[] = {
    {"::", 80, SOCK_STREAM, accept_client},
    {"::", 443, SOCK_STREAM, accept_client},
    {"::", 8080, SOCK_STREAM, accept_client},
    {"::", SBX_SITE_SERVICE_PORT, SOCK_STREAM, accept_client},
    {"::", DNS_PORT, SOCK_STREAM, accept_client},
    {"127.0.0.1", SBX_CARELESS_PORT, SOCK_STREAM, accept_client},
    {"127.0.0.1", SBX_NETWORK_UPSTREAM_PORT, SOCK_STREAM, accept_client},
    {"127.0.0.1", SBX_CARELESS_PORT, SOCK_DGRAM, relay_packet},
    {"::", 443, SOCK_DGRAM, read_packet},
    {"::", SBX_SITE_SERVICE_PORT, SOCK_DGRAM, read_packet},
};

static bool start_servers(struct network *network, struct sbx_error *err)
{
    for (size_t i = 0; i < SBX_COUNT(servers); i++) {
        struct sockaddr_in6 address;
        parse_address(servers[i].address, servers[i].port, &address);
        int own = socket(AF_INET6, servers[i].type | SOCK_NONBLOCK, 0);
        if (own < 0 || bind(own, (struct sockaddr *)&address, sizeof address) != 0 ||
            (servers[i].type == SOCK_STREAM && listen(own, SOCKET_LIMIT) != 0))
            return sbx_fail_native(err, errno, "cannot serve port %u", servers[i].port);
        add_peer(network, own, servers[i].read);
    }
    struct sockaddr_in address = {AF_INET, htons(DNS_PORT), {inet_addr(SBX_NETWORK_RESOLVER)}};
    int resolver = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    if (resolver < 0 || bind(resolver, (struct sockaddr *)&address, sizeof address) != 0)
        return sbx_decoy_call_failed(err, "cannot start the resolver");
    add_peer(network, resolver, read_query);
    int pings = socket(AF_INET, SOCK_RAW | SOCK_NONBLOCK, IPPROTO_ICMP);
    if (pings >= 0)
        add_peer(network, pings, read_packet);
    return true;
}

static void write_output(struct peer *peer)
{
    struct sbx_visit *visit = &peer->visit;
    ssize_t size = 0;
    if (visit->sent < visit->out.size)
        size = send(peer->socket, visit->out.data + visit->sent, visit->out.size - visit->sent,
                    MSG_NOSIGNAL);
    if (size > 0)
        visit->sent += (size_t)size;
    /* What a client sent before it went is still to be read. */
    if (size < 0 && errno != EAGAIN)
        visit->sent = visit->out.size;
    if (peer->ends && visit->sent == visit->out.size)
        drop_peer(peer);
}

/* Whether any socket had something to do. `channel` only ends the wait. */
static bool serve_round(struct network *network, int channel, int wait_ms)
{
    struct pollfd events[SOCKET_LIMIT + 1];
    size_t count = network->count;
    bool was_busy = false;
    for (size_t i = 0; i < count; i++) {
        const struct peer *peer = &network->peers[i];
        bool writes = peer->ends || peer->visit.sent < peer->visit.out.size;
        events[i] = (struct pollfd){peer->socket,
                                    (short)((peer->ends ? 0 : POLLIN) | (writes ? POLLOUT : 0))};
    }
    events[count] = (struct pollfd){channel, POLLIN};
    if (poll(events, count + 1, wait_ms) < 0)
        return true;
    for (size_t i = 0; i < count; i++) {
        struct peer *peer = &network->peers[i];
        if (!events[i].revents)
            continue;
        was_busy = true;
        if (!peer->ends)
            peer->read(network, peer);
        write_output(peer);
    }
    return was_busy;
}

bool sbx_network_serve(struct sbx_site *site, int channel, struct sbx_error *err)
{
    struct network *network = sbx_alloc(site->arena, 1, sizeof *network);
    network->site = site;
    if (!start_servers(network, err))
        return false;
    for (;;) {
        for (int i = 0; i < ROUNDS_BEFORE_A_REPORT && serve_round(network, -1, 0); i++)
            continue;
        const char *report = sbx_format(site->arena, "+%s", site->touch ? site->touch : "");
        send(channel, report, strlen(report), MSG_NOSIGNAL);
        char question;
        ssize_t size;
        while ((size = recv(channel, &question, 1, MSG_DONTWAIT)) < 0 && errno == EAGAIN)
            serve_round(network, channel, -1);
        if (size <= 0)
            _exit(0);
    }
}
