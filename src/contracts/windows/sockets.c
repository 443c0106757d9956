#include "contracts/windows/sockets.h"

#include "sandbox/windows/setup/state.h"

#include <string.h>
#include <ws2tcpip.h>

enum {
    PATIENCE_MS = 3000,
    SILENCE_MS = 200,
};

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static bool is_datagram(enum trial_route route)
{
    return route == UDP_IPV4 || route == UDP_IPV6;
}

/* Returns its size. */
static int loopback(enum trial_route route, uint16_t port, union address *address)
{
    static const BYTE mapped[16] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF, 127, 0, 0, 1};
    static const BYTE plain[16] = {[15] = 1};
    memset(address, 0, sizeof *address);
    if (route == TCP_IPV4 || route == UDP_IPV4 || route == TCP_SECOND_LOOPBACK) {
        address->v4.sin_family = AF_INET;
        address->v4.sin_port = htons(port);
        address->v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK + (route == TCP_SECOND_LOOPBACK));
        return sizeof address->v4;
    }
    address->v6.sin6_family = AF_INET6;
    address->v6.sin6_port = htons(port);
    memcpy(&address->v6.sin6_addr, route == TCP_MAPPED ? mapped : plain, sizeof plain);
    return sizeof address->v6;
}

void trial_start_winsock(struct trial *trial)
{
    WSADATA data;
    trial_need_code(trial, (DWORD)WSAStartup(MAKEWORD(2, 2), &data), "WSAStartup");
}

static DWORD socket_code(bool worked)
{
    return worked ? 0 : (DWORD)WSAGetLastError();
}

static void skip_without_ipv6(struct trial *trial, const union address *address, DWORD code)
{
    if (address->any.sa_family == AF_INET6 && (code == WSAEAFNOSUPPORT || code == WSAEADDRNOTAVAIL))
        trial_skip(trial, "this machine has no IPv6 on loopback");
}

static void close_socket(void *kept)
{
    closesocket(*(SOCKET *)kept);
}

/* A refused socket gives WSAEACCES as a filter does, so here it ends the trial. */
static SOCKET open_socket(struct trial *trial, enum trial_route route, const union address *address)
{
    SOCKET *kept = sbx_alloc(&trial->arena, 1, sizeof *kept);
    trial_start_winsock(trial);
    *kept = WSASocketW(address->any.sa_family, is_datagram(route) ? SOCK_DGRAM : SOCK_STREAM, 0,
                       NULL, 0, WSA_FLAG_NO_HANDLE_INHERIT | WSA_FLAG_OVERLAPPED);
    DWORD code = socket_code(*kept != INVALID_SOCKET);
    skip_without_ipv6(trial, address, code);
    trial_need_code(trial, code, "making a socket");
    sbx_defer(&trial->arena, close_socket, kept);
    return *kept;
}

static void set_option(struct trial *trial, SOCKET socket, int level, int option, DWORD value)
{
    trial_need_code(
        trial,
        socket_code(setsockopt(socket, level, option, (const char *)&value, sizeof value) == 0),
        "setsockopt");
}

static DWORD try_port(struct trial *trial, enum trial_route route, struct trial_port *port)
{
    union address address;
    int size = loopback(route == TCP_MAPPED ? TCP_IPV4 : route, port->number, &address);
    port->socket = open_socket(trial, route, &address);
    set_option(trial, port->socket, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, TRUE);
    DWORD code = socket_code(bind(port->socket, &address.any, size) == 0 &&
                             getsockname(port->socket, &address.any, &size) == 0);
    skip_without_ipv6(trial, &address, code);
    if (!code)
        port->number = ntohs(address.v4.sin_port); /* where the IPv6 address has it too */
    return code;
}

struct trial_port trial_bind(struct trial *trial, enum trial_route route, enum trial_range range)
{
    static const struct {
        uint16_t first, last;
    } ranges[] = {[RESERVED_PORT] = {SBX_RESERVED_PORT_FIRST, SBX_RESERVED_PORT_LAST},
                  [PROXY_PORT] = {SBX_PROXY_PORT_FIRST, SBX_PROXY_PORT_LAST}};
    struct trial_port port = {.number = ranges[range].first};
    DWORD code = try_port(trial, route, &port);
    while (code && port.number++ < ranges[range].last)
        code = try_port(trial, route, &port);
    trial_need_code(trial, code, "bind");
    return port;
}

struct trial_port trial_listen(struct trial *trial, enum trial_route route, enum trial_range range)
{
    struct trial_port port = trial_bind(trial, route, range);
    trial_need_code(trial, socket_code(is_datagram(route) || listen(port.socket, 4) == 0),
                    "listen");
    return port;
}

DWORD trial_share(struct trial *trial, uint16_t port)
{
    union address address;
    int size = loopback(TCP_IPV4, port, &address);
    SOCKET rival = open_socket(trial, TCP_IPV4, &address);
    set_option(trial, rival, SOL_SOCKET, SO_REUSEADDR, TRUE);
    return socket_code(bind(rival, &address.any, size) == 0);
}

static bool is_ready(SOCKET socket, bool to_write, long wait_ms)
{
    fd_set ready = {1, {socket}};
    fd_set failed = ready;
    struct timeval wait = {wait_ms / 1000, wait_ms % 1000 * 1000};
    return select(0, to_write ? NULL : &ready, to_write ? &ready : NULL, &failed, &wait) > 0;
}

/* A connection whose packets are dropped would otherwise take 21 seconds to fail. */
static DWORD connect_briefly(SOCKET client, const union address *address, int size)
{
    u_long yes = 1;
    DWORD code = socket_code(ioctlsocket(client, FIONBIO, &yes) == 0 &&
                             connect(client, &address->any, size) == 0);
    if (code != WSAEWOULDBLOCK)
        return code;
    if (!is_ready(client, true, PATIENCE_MS))
        return WSAETIMEDOUT;
    size = sizeof code;
    return getsockopt(client, SOL_SOCKET, SO_ERROR, (char *)&code, &size) == 0 ? code
                                                                               : socket_code(false);
}

DWORD trial_send(struct trial *trial, enum trial_route route, uint16_t port)
{
    union address address;
    int size = loopback(route, port, &address);
    SOCKET client = open_socket(trial, route, &address);
    if (route == TCP_MAPPED)
        set_option(trial, client, IPPROTO_IPV6, IPV6_V6ONLY, FALSE);
    DWORD code = connect_briefly(client, &address, size);
    return code || !is_datagram(route) ? code : socket_code(send(client, "x", 1, 0) == 1);
}

bool trial_heard(struct trial_port port, bool expected)
{
    return is_ready(port.socket, false, expected ? PATIENCE_MS : SILENCE_MS);
}
