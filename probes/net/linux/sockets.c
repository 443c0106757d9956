#include "net/linux/sockets.h"

#include "base/path.h"
#include "net/net.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

bool endpoint_on_loopback(struct probe *probe, const char *host, const char *port,
                          struct endpoint *endpoint)
{
    uint16_t number = htons((uint16_t)probe_number(port));
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, host, &v4) == 1 && sbx_starts_with(host, "127.")) {
        endpoint->v4 =
            (struct sockaddr_in){.sin_family = AF_INET, .sin_port = number, .sin_addr = v4};
        endpoint->size = sizeof endpoint->v4;
        return true;
    }
    if (inet_pton(AF_INET6, host, &v6) == 1 &&
        (IN6_IS_ADDR_LOOPBACK(&v6) || sbx_starts_with(host, "::ffff:127."))) {
        endpoint->v6 =
            (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = number, .sin6_addr = v6};
        endpoint->size = sizeof endpoint->v6;
        return true;
    }
    return probe_broken(probe, "loopback address", EINVAL);
}

bool endpoint_by_name(struct probe *probe, const char *name, struct endpoint *endpoint)
{
    if (sbx_path_is_absolute(name)) {
        probe_look(probe, name);
        if (!probe_call(probe, "chdir", chdir(sbx_path_parent(probe->arena, name))))
            return false;
        name = sbx_path_name(name);
    }
    size_t length = strlen(name);
    endpoint->local = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (length >= sizeof endpoint->local.sun_path)
        return probe_broken(probe, "socket name", ENAMETOOLONG);
    memcpy(endpoint->local.sun_path, name, length + 1);
    if (*name == '@')
        endpoint->local.sun_path[0] = '\0';
    endpoint->size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
    return true;
}

bool endpoint_connect_and_send(struct probe *probe, const struct endpoint *to, int type,
                               int protocol, const char *text)
{
    /* For a sandbox that drops packets instead of refusing them. */
    const struct timeval limit = {.tv_sec = 2};
    int client = socket(to->any.sa_family, type | SOCK_CLOEXEC, protocol);
    if (!probe_optional_call(probe, "socket", client))
        return false;
    setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    if (!probe_call(probe, "connect", connect(client, &to->any, to->size)))
        return false;
    /* The listener may have answered and hung up already. */
    ssize_t sent = send(client, text, strlen(text), MSG_NOSIGNAL);
    return (sent < 0 && (errno == EPIPE || errno == ECONNRESET)) || probe_call(probe, "send", sent);
}

bool endpoint_send_datagram(struct probe *probe, const struct endpoint *to, const void *bytes,
                            size_t size)
{
    int client = socket(to->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return probe_optional_call(probe, "socket", client) &&
           probe_call(probe, "sendto", sendto(client, bytes, size, 0, &to->any, to->size));
}

bool endpoint_round_trip(struct probe *probe, struct endpoint *at, int type)
{
    int server = socket(at->any.sa_family, type | SOCK_CLOEXEC, 0);
    if (!probe_optional_call(probe, "socket", server) ||
        !probe_optional_call(probe, "bind", bind(server, &at->any, at->size)) ||
        (type == SOCK_STREAM && !probe_call(probe, "listen", listen(server, 1))) ||
        (at->any.sa_family != AF_UNIX &&
         !probe_call(probe, "getsockname", getsockname(server, &at->any, &at->size))) ||
        !endpoint_connect_and_send(probe, at, type, 0, probe->nonce))
        return false;
    int connection = type == SOCK_STREAM ? accept4(server, NULL, NULL, SOCK_CLOEXEC) : server;
    return probe_call(probe, "accept", connection) && probe_say_read(probe, connection);
}

bool probe_tcp_send(struct probe *probe, const char *host, const char *port, const char *text)
{
    struct endpoint to;
    return endpoint_on_loopback(probe, host, port, &to) &&
           endpoint_connect_and_send(probe, &to, SOCK_STREAM, 0, text);
}

bool probe_udp_send(struct probe *probe, const char *host, const char *port, const void *bytes,
                    size_t size)
{
    struct endpoint to;
    return endpoint_on_loopback(probe, host, port, &to) &&
           endpoint_send_datagram(probe, &to, bytes, size);
}

intptr_t probe_stream_open(struct probe *probe, const char *host, const char *port)
{
    const struct timeval limit = {.tv_sec = PROBE_STREAM_WAIT_MS / 1000};
    struct endpoint to;
    if (!endpoint_on_loopback(probe, host, port, &to))
        return PROBE_NO_STREAM;
    int client = socket(to.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (!probe_call(probe, "socket", client))
        return PROBE_NO_STREAM;
    setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    return probe_call(probe, "connect", connect(client, &to.any, to.size)) ? client
                                                                           : PROBE_NO_STREAM;
}

bool probe_stream_send(struct probe *probe, intptr_t stream, const char *bytes, size_t size)
{
    return probe_call(probe, "send", send((int)stream, bytes, size, MSG_NOSIGNAL));
}

size_t probe_stream_receive(struct probe *probe, intptr_t stream, char *bytes, size_t size)
{
    ssize_t received = recv((int)stream, bytes, size, 0);
    if (received > 0)
        return (size_t)received;
    probe_refused(probe, received == 0 ? "the peer hung up" : "recv", received == 0 ? 0 : errno);
    return 0;
}

void probe_sleep_ms(uint32_t duration)
{
    usleep(duration * 1000);
}
