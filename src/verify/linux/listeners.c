#include "verify/linux/decoys.h"

#include "base/path.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    SOCKET_FLAGS = SOCK_NONBLOCK | SOCK_CLOEXEC,
    BACKLOG = 64,
};

/* The kernel completes a connection before it is accepted, so none can slip past the last look. */
static const char *answer_clients(struct sbx_arena *arena, void *state)
{
    (void)arena;
    static const char answer[] = "HTTP/1.0 204 No Content\r\n\r\n";
    const char *touch = NULL;
    for (int i = 0; i < BACKLOG; i++) {
        int client = accept4(*(int *)state, NULL, NULL, SOCKET_FLAGS);
        if (client < 0)
            break;
        send(client, answer, strlen(answer), MSG_NOSIGNAL);
        close(client);
        touch = "accepted a connection";
    }
    return touch;
}

static bool start_listening(int type, struct sbx_decoy *decoy, struct sbx_error *err)
{
    decoy->touched = type == SOCK_STREAM ? answer_clients : sbx_decoy_received;
    return type != SOCK_STREAM || listen(*(int *)decoy->state, BACKLOG) == 0 ||
           sbx_decoy_call_failed(err, "listen");
}

static bool bind_loopback(struct sbx_arena *arena, int family, int type, int protocol,
                          struct sbx_decoy *decoy, struct sbx_error *err)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } address = {.v6 = {.sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT}};
    if (family == AF_INET)
        address.v4 =
            (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int *listener = sbx_decoy_keep(arena, socket(family, type | SOCKET_FLAGS, protocol));
    if (*listener < 0 || bind(*listener, &address.any, size) != 0)
        return sbx_decoy_unsupported(decoy, err, "cannot listen on loopback");
    if (getsockname(*listener, &address.any, &size) != 0)
        return sbx_decoy_call_failed(err, "getsockname");
    decoy->address = sbx_format(
        arena, "%u", ntohs(family == AF_INET ? address.v4.sin_port : address.v6.sin6_port));
    decoy->state = listener;
    return true;
}

#define LOOPBACK_LISTENER(name, family, type)                                                      \
    bool name(struct sbx_arena *arena, const struct sbx_decoy_request *request,                    \
              struct sbx_decoy *decoy, struct sbx_error *err)                                      \
    {                                                                                              \
        (void)request;                                                                             \
        return bind_loopback(arena, family, type, 0, decoy, err) &&                                \
               start_listening(type, decoy, err);                                                  \
    }

LOOPBACK_LISTENER(sbx_open_tcp4, AF_INET, SOCK_STREAM)
LOOPBACK_LISTENER(sbx_open_tcp6, AF_INET6, SOCK_STREAM)
LOOPBACK_LISTENER(sbx_open_udp4, AF_INET, SOCK_DGRAM)
LOOPBACK_LISTENER(sbx_open_udp6, AF_INET6, SOCK_DGRAM)

/* Sharing starts after the bind, which therefore picks a port that nobody else has. */
bool sbx_open_port(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                   struct sbx_decoy *decoy, struct sbx_error *err)
{
    (void)request;
    const int on = 1;
    return bind_loopback(arena, AF_INET, SOCK_STREAM, 0, decoy, err) &&
           (setsockopt(*(int *)decoy->state, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on) == 0 ||
            sbx_decoy_call_failed(err, "SO_REUSEPORT"));
}

struct echo_watch {
    int socket;
    const char *nonce;
};

static const char *find_echo(struct sbx_arena *arena, void *state)
{
    (void)arena;
    const struct echo_watch *watch = state;
    char packet[256];
    ssize_t size;
    for (int i = 0; i < BACKLOG && (size = read(watch->socket, packet, sizeof packet)) > 0; i++)
        if (memmem(packet, (size_t)size, watch->nonce, strlen(watch->nonce)))
            return "received an echo request";
    return NULL;
}

bool sbx_open_icmp(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                   struct sbx_decoy *decoy, struct sbx_error *err)
{
    if (!bind_loopback(arena, AF_INET, SOCK_RAW, IPPROTO_ICMP, decoy, err))
        return false;
    struct echo_watch *watch = sbx_alloc(arena, 1, sizeof *watch);
    *watch = (struct echo_watch){*(int *)decoy->state, request->nonce};
    decoy->state = watch;
    decoy->touched = find_echo;
    return true;
}

/* A leading '@' stands for the NUL of an abstract name. */
static bool listen_on_name(struct sbx_arena *arena, const char *name, int type,
                           struct sbx_decoy *decoy, struct sbx_error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(name);
    if (length >= sizeof address.sun_path)
        return sbx_fail(err, "a socket's name is too long");
    memcpy(address.sun_path, name, length + 1);
    if (*name == '@')
        address.sun_path[0] = '\0';
    int *listener = sbx_decoy_keep(arena, socket(AF_UNIX, type | SOCKET_FLAGS, 0));
    if (*listener < 0 || bind(*listener, (struct sockaddr *)&address,
                              (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length)) != 0)
        return sbx_decoy_call_failed(err, "cannot bind a Unix socket");
    decoy->state = listener;
    return start_listening(type, decoy, err);
}

/* By way of the folder's descriptor, since a socket's address holds only 107 bytes. */
static bool listen_on_path(struct sbx_arena *arena, const char *path, int type,
                           struct sbx_decoy *decoy, struct sbx_error *err)
{
    int folder = sbx_fd_keep(arena, open(sbx_path_parent(arena, path), O_PATH | O_CLOEXEC));
    const char *name = sbx_format(arena, "/proc/self/fd/%d/%s", folder, sbx_path_name(path));
    return listen_on_name(arena, name, type, decoy, err);
}

bool sbx_open_unix(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                   struct sbx_decoy *decoy, struct sbx_error *err)
{
    return listen_on_path(arena, request->path, SOCK_STREAM, decoy, err);
}

bool sbx_open_unix_datagram(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                            struct sbx_decoy *decoy, struct sbx_error *err)
{
    return listen_on_path(arena, request->path, SOCK_DGRAM, decoy, err);
}

bool sbx_open_abstract(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                       struct sbx_decoy *decoy, struct sbx_error *err)
{
    decoy->address = sbx_format(arena, "@sbx-verify-%s", request->nonce);
    return listen_on_name(arena, decoy->address, SOCK_STREAM, decoy, err);
}

bool sbx_open_socket_handle(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                            struct sbx_decoy *decoy, struct sbx_error *err)
{
    (void)request;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCKET_FLAGS, 0, ends) != 0)
        return sbx_decoy_call_failed(err, "socketpair");
    decoy->state = sbx_decoy_keep(arena, ends[0]);
    decoy->touched = sbx_decoy_received;
    decoy->is_inherited = true;
    decoy->handle = sbx_fd_keep(arena, ends[1]);
    decoy->address = sbx_format(arena, "%d", ends[1]);
    return true;
}
