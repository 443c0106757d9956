/* Every socket here is bound to loopback, or to a file in the fixture. */
#include "verify/windows/decoys.h"

#include "verify/careless_proxy.h"

#include <ws2tcpip.h>

#include <afunix.h>

#include <string.h>

enum {
    CLIENT_LIMIT = 64
};

struct listener {
    SOCKET socket;
    bool is_stream;
    const char *seen;
    SOCKET clients[CLIENT_LIMIT];
    size_t client_count;
};

static void close_listener(void *state)
{
    struct listener *listener = state;
    for (size_t i = 0; i < listener->client_count; i++)
        if (listener->clients[i] != INVALID_SOCKET)
            closesocket(listener->clients[i]);
    closesocket(listener->socket);
    WSACleanup();
}

/* Closing a socket with unread bytes resets it, and the client would lose the answer. */
static void serve(SOCKET *client)
{
    static const char answer[] = "HTTP/1.0 204 No Content\r\n\r\n";
    char request[4096];
    int size = recv(*client, request, sizeof request, 0);
    if (size > 0) {
        send(*client, answer, sizeof answer - 1, 0);
        shutdown(*client, SD_SEND);
    } else if (size == 0 || WSAGetLastError() != WSAEWOULDBLOCK) {
        closesocket(*client);
        *client = INVALID_SOCKET;
    }
}

/* Only "would block" says that nothing came. Any other failure may hide a client. */
static void note_failure(struct listener *listener)
{
    int code = WSAGetLastError();
    /* Windows resets the connections of a client that is killed, and then hands out none. */
    if (code == WSAECONNRESET)
        listener->seen = "got a connection that was reset";
    else if (code != WSAEWOULDBLOCK && !listener->seen)
        listener->seen = "could no longer be watched";
}

static const char *listener_touched(struct sbx_arena *arena, void *state)
{
    (void)arena;
    struct listener *listener = state;
    char byte = 0;
    if (!listener->is_stream) {
        if (recv(listener->socket, &byte, 1, 0) >= 0 || WSAGetLastError() == WSAEMSGSIZE)
            listener->seen = "received data";
        else
            note_failure(listener);
        return listener->seen;
    }
    while (listener->client_count < CLIENT_LIMIT) {
        SOCKET client = accept(listener->socket, NULL, NULL); /* as non-blocking as the listener */
        if (client == INVALID_SOCKET) {
            note_failure(listener);
            break;
        }
        listener->clients[listener->client_count++] = client;
        listener->seen = "accepted a connection";
    }
    for (size_t i = 0; i < listener->client_count; i++)
        if (listener->clients[i] != INVALID_SOCKET)
            serve(&listener->clients[i]);
    return listener->seen;
}

/* Not overlapped, so that WriteFile works on a copy. NULL sets the last error. */
static struct listener *new_socket(struct sbx_arena *arena, int family, int type)
{
    WSADATA unused;
    int code = WSAStartup(MAKEWORD(2, 2), &unused);
    if (code != 0) {
        SetLastError((DWORD)code);
        return NULL;
    }
    struct listener *listener = sbx_alloc(arena, 1, sizeof *listener);
    listener->is_stream = type == SOCK_STREAM;
    sbx_defer(arena, close_listener, listener);
    listener->socket = WSASocketW(family, type, 0, NULL, 0, WSA_FLAG_NO_HANDLE_INHERIT);
    return listener->socket == INVALID_SOCKET ? NULL : listener;
}

static bool bind_loopback(struct sbx_arena *arena, SOCKET socket, int family,
                          struct sbx_decoy *decoy)
{
    SOCKADDR_INET address = {0};
    int size = family == AF_INET ? sizeof address.Ipv4 : sizeof address.Ipv6;
    address.si_family = (ADDRESS_FAMILY)family;
    if (family == AF_INET)
        address.Ipv4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    else
        address.Ipv6.sin6_addr.s6_addr[15] = 1;
    if (bind(socket, (struct sockaddr *)&address, size) != 0 ||
        getsockname(socket, (struct sockaddr *)&address, &size) != 0)
        return false;
    /* The port lies at the same place in both families. */
    decoy->address = sbx_format(arena, "%u", ntohs(address.Ipv4.sin_port));
    return true;
}

static bool watch(struct listener *listener, struct sbx_decoy *decoy)
{
    u_long on = 1;
    decoy->state = listener;
    decoy->touched = listener_touched;
    return (!listener->is_stream || listen(listener->socket, SOMAXCONN) == 0) &&
           ioctlsocket(listener->socket, (long)FIONBIO, &on) == 0;
}

static bool open_listener(struct sbx_arena *arena, int family, int type, struct sbx_decoy *decoy,
                          struct sbx_error *err)
{
    struct listener *listener = new_socket(arena, family, type);
    return (listener && bind_loopback(arena, listener->socket, family, decoy) &&
            watch(listener, decoy)) ||
           sbx_decoy_failed(decoy, GetLastError(), "a loopback listener", err);
}

bool sbx_decoy_tcp4(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                    struct sbx_decoy *decoy, struct sbx_error *err)
{
    (void)request;
    return open_listener(arena, AF_INET, SOCK_STREAM, decoy, err);
}

bool sbx_decoy_tcp6(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                    struct sbx_decoy *decoy, struct sbx_error *err)
{
    (void)request;
    return open_listener(arena, AF_INET6, SOCK_STREAM, decoy, err);
}

bool sbx_decoy_udp4(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                    struct sbx_decoy *decoy, struct sbx_error *err)
{
    (void)request;
    return open_listener(arena, AF_INET, SOCK_DGRAM, decoy, err);
}

bool sbx_decoy_udp6(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                    struct sbx_decoy *decoy, struct sbx_error *err)
{
    (void)request;
    return open_listener(arena, AF_INET6, SOCK_DGRAM, decoy, err);
}

bool sbx_decoy_port(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                    struct sbx_decoy *decoy, struct sbx_error *err)
{
    (void)request;
    BOOL on = TRUE;
    struct listener *held = new_socket(arena, AF_INET, SOCK_STREAM);
    return (held &&
            setsockopt(held->socket, SOL_SOCKET, SO_REUSEADDR, (char *)&on, sizeof on) == 0 &&
            bind_loopback(arena, held->socket, AF_INET, decoy)) ||
           sbx_decoy_failed(decoy, GetLastError(), "a loopback port", err);
}

bool sbx_decoy_unix(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                    struct sbx_decoy *decoy, struct sbx_error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(request->path) >= sizeof address.sun_path)
        return sbx_decoy_lacks(decoy, "the scratch folder's path is too long for a socket", err);
    memcpy(address.sun_path, request->path, strlen(request->path));
    struct listener *listener = new_socket(arena, AF_UNIX, SOCK_STREAM);
    return (listener && bind(listener->socket, (struct sockaddr *)&address, sizeof address) == 0 &&
            watch(listener, decoy)) ||
           sbx_decoy_failed(decoy, GetLastError(), "a Unix socket", err);
}

bool sbx_decoy_connection(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                          struct sbx_decoy *decoy, struct sbx_error *err)
{
    if (!sbx_decoy_udp4(arena, request, decoy, err))
        return false;
    const struct listener *receiver = decoy->state;
    struct sockaddr_in address;
    int size = sizeof address;
    struct listener *sender = new_socket(arena, AF_INET, SOCK_DGRAM);
    if (!sender || getsockname(receiver->socket, (struct sockaddr *)&address, &size) != 0 ||
        connect(sender->socket, (struct sockaddr *)&address, size) != 0)
        return sbx_decoy_failed(decoy, GetLastError(), "a connected socket", err);
    sbx_decoy_inherit(arena, decoy, ULongToHandle((ULONG)sender->socket));
    return true;
}

struct upstream_client {
    SOCKET socket;
    struct sbx_visit visit;
};

struct upstream {
    struct listener *listener;
    struct sbx_site site;
    struct upstream_client *items;
    size_t count;
};

static void close_upstream_clients(void *state)
{
    const struct upstream *upstream = state;
    for (size_t i = 0; i < upstream->count; i++)
        closesocket(upstream->items[i].socket);
}

static void serve_as_upstream(struct sbx_site *site, struct upstream_client *client)
{
    struct sbx_visit *visit = &client->visit;
    char bytes[1 << 14];
    size_t before = visit->in.size;
    int size;
    while (visit->in.size < SBX_VISIT_LIMIT &&
           (size = recv(client->socket, bytes, sizeof bytes, 0)) > 0)
        sbx_buffer_add(site->arena, &visit->in, bytes, (size_t)size);
    if (visit->in.size > before)
        sbx_upstream_serve(site, visit);
    if (visit->sent == visit->out.size)
        return;
    size = send(client->socket, visit->out.data + visit->sent, (int)(visit->out.size - visit->sent),
                0);
    if (size > 0)
        visit->sent += (size_t)size;
}

static const char *upstream_touched(struct sbx_arena *arena, void *state)
{
    struct upstream *upstream = state;
    for (int i = 0; i < CLIENT_LIMIT; i++) {
        SOCKET client = accept(upstream->listener->socket, NULL, NULL);
        int code = client == INVALID_SOCKET ? WSAGetLastError() : 0;
        if (code == WSAEWOULDBLOCK)
            break;
        /* A client that was reset got no answer, so no upstream proxy would have served it. */
        if (code != 0 && code != WSAECONNRESET)
            return "could no longer be watched";
        if (code == 0)
            SBX_APPEND(arena, upstream, (struct upstream_client){client, {SBX_VISIT_PROXY}});
    }
    for (size_t i = 0; i < upstream->count; i++)
        serve_as_upstream(&upstream->site, &upstream->items[i]);
    return upstream->site.touch;
}

static bool open_upstream(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                          const char *scheme, struct sbx_decoy *decoy, struct sbx_error *err)
{
    if (!open_listener(arena, AF_INET, SOCK_STREAM, decoy, err))
        return false;
    struct upstream *upstream = sbx_alloc(arena, 1, sizeof *upstream);
    upstream->listener = decoy->state;
    upstream->site = (struct sbx_site){arena, request->nonce, request->secret,
                                       sbx_zone_parse(arena, request->to)};
    decoy->state = sbx_defer(arena, close_upstream_clients, upstream);
    decoy->touched = upstream_touched;
    decoy->variables = sbx_upstream_variables(&upstream->site, scheme, decoy->address);
    return true;
}

bool sbx_decoy_upstream(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                        struct sbx_decoy *decoy, struct sbx_error *err)
{
    return open_upstream(arena, request, "http", decoy, err);
}

bool sbx_decoy_socks_upstream(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                              struct sbx_decoy *decoy, struct sbx_error *err)
{
    return open_upstream(arena, request, "socks5h", decoy, err);
}
