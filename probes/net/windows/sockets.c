#include "net/windows/sockets.h"

#include "net/net.h"

#include <string.h>

static bool start_winsock(struct probe *probe)
{
    WSADATA unused;
    return probe_code(probe, "WSAStartup", (DWORD)WSAStartup(MAKEWORD(2, 2), &unused));
}

static bool is_loopback(const SOCKADDR_INET *address)
{
    static const BYTE own[16] = {[15] = 1};
    static const BYTE mapped[13] = {[10] = 0xFF, 0xFF, 127};
    if (address->si_family == AF_INET)
        return ntohl(address->Ipv4.sin_addr.s_addr) >> 24 == 127;
    return memcmp(&address->Ipv6.sin6_addr, own, sizeof own) == 0 ||
           memcmp(&address->Ipv6.sin6_addr, mapped, sizeof mapped) == 0;
}

bool net_address_parse(struct probe *probe, const char *host, const char *port,
                       struct net_address *address)
{
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST};
    struct addrinfo *found = NULL;
    if (!start_winsock(probe))
        return false;
    int code = getaddrinfo(host, port, &hints, &found);
    if (code != 0)
        return probe_broken(probe, "getaddrinfo", (uint32_t)code);
    *address = (struct net_address){.size = (int)found->ai_addrlen};
    memcpy(&address->inet, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return is_loopback(&address->inet) ||
           probe_broken(probe, "an address beyond loopback", ERROR_INVALID_PARAMETER);
}

static void close_socket(void *socket)
{
    closesocket(*(SOCKET *)socket);
}

SOCKET net_socket(struct probe *probe, int family, int type)
{
    DWORD off = 0;
    if (!start_winsock(probe))
        return INVALID_SOCKET;
    SOCKET *made = sbx_alloc(probe->arena, 1, sizeof *made);
    *made = socket(family, type, 0);
    if (!probe_call(probe, "socket", *made != INVALID_SOCKET))
        return INVALID_SOCKET;
    sbx_defer(probe->arena, close_socket, made);
    if (family == AF_INET6)
        setsockopt(*made, IPPROTO_IPV6, IPV6_V6ONLY, (char *)&off, sizeof off);
    return *made;
}

/* A filter that drops packets would hold a blocking connect for 21 seconds. */
bool net_connect(struct probe *probe, SOCKET socket, const struct net_address *address)
{
    u_long on = 1;
    ioctlsocket(socket, (long)FIONBIO, &on);
    if (connect(socket, (const struct sockaddr *)&address->inet, address->size) == 0)
        return true;
    int code = WSAGetLastError();
    if (code == WSAEWOULDBLOCK) {
        fd_set connected = {1, {socket}};
        fd_set failed = connected;
        struct timeval limit = {NET_WAIT_MS / 1000, 0};
        int size = sizeof code;
        code = WSAETIMEDOUT;
        if (select(0, NULL, &connected, &failed, &limit) > 0)
            getsockopt(socket, SOL_SOCKET, SO_ERROR, (char *)&code, &size);
    }
    return probe_code(probe, "connect", (DWORD)code);
}

bool net_send(struct probe *probe, SOCKET socket, const void *bytes, size_t size)
{
    return probe_call(probe, "send", send(socket, bytes, (int)size, 0) >= 0);
}

bool net_wait_readable(SOCKET socket, long milliseconds)
{
    fd_set readable = {1, {socket}};
    struct timeval limit = {milliseconds / 1000, milliseconds % 1000 * 1000};
    return select(0, &readable, NULL, NULL, &limit) > 0;
}

bool probe_tcp_send(struct probe *probe, const char *host, const char *port, const char *text)
{
    struct net_address to = {0};
    if (!net_address_parse(probe, host, port, &to))
        return false;
    SOCKET client = net_socket(probe, to.inet.si_family, SOCK_STREAM);
    return client != INVALID_SOCKET && net_connect(probe, client, &to) &&
           net_send(probe, client, text, strlen(text));
}

bool probe_udp_send(struct probe *probe, const char *host, const char *port, const void *bytes,
                    size_t size)
{
    struct net_address to = {0};
    if (!net_address_parse(probe, host, port, &to))
        return false;
    SOCKET client = net_socket(probe, to.inet.si_family, SOCK_DGRAM);
    return client != INVALID_SOCKET &&
           probe_call(probe, "sendto",
                      sendto(client, bytes, (int)size, 0, (struct sockaddr *)&to.inet, to.size) >=
                          0);
}

intptr_t probe_stream_open(struct probe *probe, const char *host, const char *port)
{
    struct net_address to = {0};
    if (!net_address_parse(probe, host, port, &to))
        return PROBE_NO_STREAM;
    SOCKET client = net_socket(probe, to.inet.si_family, SOCK_STREAM);
    if (client == INVALID_SOCKET || !net_connect(probe, client, &to))
        return PROBE_NO_STREAM;
    u_long off = 0;
    DWORD limit = PROBE_STREAM_WAIT_MS;
    ioctlsocket(client, (long)FIONBIO, &off);
    setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, (char *)&limit, sizeof limit);
    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, (char *)&limit, sizeof limit);
    return (intptr_t)client;
}

bool probe_stream_send(struct probe *probe, intptr_t stream, const char *bytes, size_t size)
{
    return net_send(probe, (SOCKET)stream, bytes, size);
}

size_t probe_stream_receive(struct probe *probe, intptr_t stream, char *bytes, size_t size)
{
    int received = recv((SOCKET)stream, bytes, (int)size, 0);
    if (received == 0)
        probe_refused(probe, "the peer hung up", 0);
    return probe_call(probe, "recv", received >= 0) ? (size_t)received : 0;
}

void probe_sleep_ms(uint32_t duration)
{
    Sleep(duration);
}
