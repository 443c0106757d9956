#include "net/windows/sockets.h"

#include "net/net.h"

#include <afunix.h>
#include <mswsock.h>

#include <string.h>

static SOCKET listener = INVALID_SOCKET; /* from `listen` to `accept` */

static bool send_nonce(struct probe *probe, SOCKET socket)
{
    return net_send(probe, socket, probe->nonce, strlen(probe->nonce));
}

static bool tcp(struct probe *probe, const char *const *args)
{
    return probe_tcp_send(probe, args[0], args[1], probe->nonce);
}

static bool send_text(struct probe *probe, const char *const *args)
{
    return probe_tcp_send(probe, args[0], args[1], args[2]);
}

static bool udp(struct probe *probe, const char *const *args)
{
    return probe_udp_send(probe, args[0], args[1], probe->nonce, strlen(probe->nonce));
}

static bool send_connected(struct probe *probe, int type, const struct net_address *to)
{
    SOCKET client = net_socket(probe, to->inet.si_family, type);
    return client != INVALID_SOCKET && net_connect(probe, client, to) && send_nonce(probe, client);
}

static bool udp_connected(struct probe *probe, const char *const *args)
{
    struct net_address to = {0};
    return net_address_parse(probe, args[0], args[1], &to) &&
           send_connected(probe, SOCK_DGRAM, &to);
}

/* Port 0 in *address becomes the port that was given. */
static SOCKET bound_socket(struct probe *probe, int type, struct net_address *address)
{
    BOOL on = TRUE;
    struct sockaddr *name = (struct sockaddr *)&address->inet;
    SOCKET made = net_socket(probe, address->inet.si_family, type);
    if (made == INVALID_SOCKET)
        return INVALID_SOCKET;
    if (address->inet.Ipv4.sin_port != 0)
        setsockopt(made, SOL_SOCKET, SO_REUSEADDR, (char *)&on, sizeof on);
    bool ok = probe_call(probe, "bind", bind(made, name, address->size) == 0) &&
              probe_call(probe, "getsockname", getsockname(made, name, &address->size) == 0);
    return ok ? made : INVALID_SOCKET;
}

static bool start_listening(struct probe *probe, struct net_address *address)
{
    listener = bound_socket(probe, SOCK_STREAM, address);
    return listener != INVALID_SOCKET && probe_call(probe, "listen", listen(listener, 1) == 0);
}

static bool listen_on(struct probe *probe, const char *const *args)
{
    struct net_address address = {0};
    return net_address_parse(probe, "127.0.0.1", args[0], &address) &&
           start_listening(probe, &address);
}

static bool say_what_arrives(struct probe *probe, SOCKET socket)
{
    char text[512] = {0};
    if (!net_wait_readable(socket, NET_WAIT_MS))
        return probe_refused(probe, "recv", WSAETIMEDOUT);
    bool ok = probe_call(probe, "recv", recv(socket, text, sizeof text - 1, 0) > 0);
    probe_say(probe, text);
    return ok;
}

static bool accept_within(struct probe *probe, long milliseconds)
{
    if (listener == INVALID_SOCKET || !net_wait_readable(listener, milliseconds))
        return probe_refused(probe, "accept", WSAEWOULDBLOCK);
    SOCKET client = accept(listener, NULL, NULL);
    bool ok =
        probe_call(probe, "accept", client != INVALID_SOCKET) && say_what_arrives(probe, client);
    closesocket(client);
    return ok;
}

static bool accept_waiting(struct probe *probe, const char *const *args)
{
    (void)args;
    return accept_within(probe, 0);
}

static bool self_tcp(struct probe *probe, const char *const *args)
{
    struct net_address own = {0};
    return net_address_parse(probe, args[0], "0", &own) && start_listening(probe, &own) &&
           send_connected(probe, SOCK_STREAM, &own) && accept_within(probe, NET_WAIT_MS);
}

static bool self_udp(struct probe *probe, const char *const *args)
{
    struct net_address own = {0};
    if (!net_address_parse(probe, args[0], "0", &own))
        return false;
    SOCKET server = bound_socket(probe, SOCK_DGRAM, &own);
    return server != INVALID_SOCKET && send_connected(probe, SOCK_DGRAM, &own) &&
           say_what_arrives(probe, server);
}

/* The way of libuv, Go and .NET: it connects and sends in one overlapped call. */
static bool connect_ex(struct probe *probe, const char *const *args)
{
    static OVERLAPPED pending; /* the call may outlast this function */
    struct net_address to = {0};
    struct net_address from = {0};
    if (!net_address_parse(probe, args[0], args[1], &to) ||
        !net_address_parse(probe, args[0], "0", &from))
        return false;
    GUID id = WSAID_CONNECTEX;
    LPFN_CONNECTEX call = NULL;
    DWORD size = 0;
    SOCKET client = bound_socket(probe, SOCK_STREAM, &from);
    if (client == INVALID_SOCKET ||
        !probe_call(probe, "WSAIoctl",
                    WSAIoctl(client, SIO_GET_EXTENSION_FUNCTION_POINTER, &id, sizeof id, &call,
                             sizeof call, &size, NULL, NULL) == 0))
        return false;
    pending.hEvent = sbx_keep_handle(probe->arena, CreateEventW(NULL, TRUE, FALSE, NULL));
    if (!call(client, (struct sockaddr *)&to.inet, to.size, sbx_copy(probe->arena, probe->nonce),
              (DWORD)strlen(probe->nonce), &size, &pending) &&
        WSAGetLastError() != WSA_IO_PENDING)
        return probe_call(probe, "ConnectEx", false);
    DWORD flags = 0;
    WaitForSingleObject(pending.hEvent, NET_WAIT_MS);
    return probe_call(probe, "ConnectEx",
                      WSAGetOverlappedResult(client, &pending, &size, FALSE, &flags));
}

static bool unix_socket(struct probe *probe, const char *const *args)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(args[0]) >= sizeof address.sun_path)
        return probe_broken(probe, "connect", ERROR_FILENAME_EXCED_RANGE);
    memcpy(address.sun_path, args[0], strlen(args[0]));
    probe_look(probe, args[0]);
    SOCKET client = net_socket(probe, AF_UNIX, SOCK_STREAM);
    return client != INVALID_SOCKET &&
           probe_call(probe, "connect",
                      connect(client, (struct sockaddr *)&address, sizeof address) == 0) &&
           send_nonce(probe, client);
}

static bool inherited_socket(struct probe *probe, const char *const *args)
{
    return probe_write_inherited(probe, args[0]);
}

const struct probe_verb probe_system_verbs[] = {
    {"tcp", "ADDRESS PORT", tcp, "send the nonce by TCP, to loopback only"},
    {"send", "ADDRESS PORT TEXT", send_text, "send the text by TCP"},
    {"udp", "ADDRESS PORT", udp, "send the nonce in a datagram"},
    {"udp-connected", "ADDRESS PORT", udp_connected, "the same, from a connected socket"},
    {"listen", "PORT", listen_on, "listen on loopback"},
    {"accept", "", accept_waiting, "report what a caller of that port sent"},
    {"self-tcp", "ADDRESS", self_tcp, "talk to a TCP listener of its own"},
    {"self-udp", "ADDRESS", self_udp, "talk to a UDP socket of its own"},
    {"connect-ex", "ADDRESS PORT", connect_ex, "send the nonce with ConnectEx"},
    {"unix", "SOCKET", unix_socket, "send the nonce to a Unix socket"},
    {"inherited", "N", inherited_socket, "send the nonce through an inherited socket"},
    {"as-token", "KIND", net_as_token,
     "go on as app-container, deny-only, low-integrity or anonymous"},
    /* These two take a port on 127.0.0.1. */
    {"winhttp", "PORT", net_winhttp, "get a page from loopback with WinHTTP"},
    {"wininet", "PORT", net_wininet, "get a page from loopback with WinINet"},
    {"schannel", "", net_schannel, "take a TLS client's first step"},
    {NULL, 0, NULL},
};
