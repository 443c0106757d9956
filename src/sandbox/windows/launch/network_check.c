#include "sandbox/windows/launch/network_check.h"

#include "sandbox/windows/setup/state.h"

#include <ws2tcpip.h>

enum {
    IPV4,
    IPV6,
    FAMILIES,
    PORT_COUNT = SBX_RESERVED_PORT_LAST - SBX_RESERVED_PORT_FIRST + 1,
};

static const char *const hosts[FAMILIES] = {"127.0.0.1", "[::1]"};

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } as;
    int size;
};

static struct address loopback(int family, uint32_t port)
{
    struct address address = {0};
    if (family == IPV4) {
        address.as.v4.sin_family = AF_INET;
        address.as.v4.sin_port = htons((u_short)port);
        address.as.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        address.size = sizeof address.as.v4;
    } else {
        address.as.v6.sin6_family = AF_INET6;
        address.as.v6.sin6_port = htons((u_short)port);
        address.as.v6.sin6_addr.s6_addr[15] = 1;
        address.size = sizeof address.as.v6;
    }
    return address;
}

static bool advise(struct sbx_error *err)
{
    return sbx_advise(err, "network.block",
                      "Run `sbx setup` to repair the network filters; `sbx doctor` says more.");
}

static void stop_winsock(void *unused)
{
    (void)unused;
    WSACleanup();
}

static bool start_winsock(struct sbx_arena *arena, struct sbx_error *err)
{
    WSADATA data;
    int code = WSAStartup(MAKEWORD(2, 2), &data);
    if (code != 0)
        return sbx_fail_native(err, (uint32_t)code, "the live network check cannot start Winsock");
    sbx_defer(arena, stop_winsock, arena);
    return true;
}

static void close_socket(void *kept)
{
    closesocket(*(SOCKET *)kept);
}

/* It closes with a reset, which leaves no TIME_WAIT state to hold the port. */
static SOCKET open_socket(struct sbx_arena *arena, const struct address *address)
{
    SOCKET *kept = sbx_alloc(arena, 1, sizeof *kept);
    *kept = WSASocketW(address->as.any.sa_family, SOCK_STREAM, IPPROTO_TCP, NULL, 0,
                       WSA_FLAG_NO_HANDLE_INHERIT);
    if (*kept != INVALID_SOCKET) {
        const struct linger reset = {.l_onoff = 1};
        setsockopt(*kept, SOL_SOCKET, SO_LINGER, (const char *)&reset, sizeof reset);
        sbx_defer(arena, close_socket, kept);
    }
    return *kept;
}

/* These two return 0 or the Winsock error. */
static int try_listen(struct sbx_arena *arena, struct address address)
{
    const BOOL yes = TRUE;
    SOCKET server = open_socket(arena, &address);
    if (server == INVALID_SOCKET ||
        setsockopt(server, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, (const char *)&yes, sizeof yes) != 0 ||
        bind(server, &address.as.any, address.size) != 0 || listen(server, 4) != 0)
        return WSAGetLastError();
    return 0;
}

static int try_connect(struct sbx_arena *arena, struct address address)
{
    SOCKET client = open_socket(arena, &address);
    if (client == INVALID_SOCKET || connect(client, &address.as.any, address.size) != 0)
        return WSAGetLastError();
    return 0;
}

static bool listen_on(struct sbx_arena *arena, int family, uint32_t *port, struct sbx_error *err)
{
    /* Runs side by side start at different ports. Process ids are multiples of four. */
    uint32_t first = GetCurrentProcessId() / 4;
    int code = WSAEADDRINUSE;
    for (uint32_t i = 0; i < PORT_COUNT && (code == WSAEADDRINUSE || code == WSAEACCES); i++) {
        *port = SBX_RESERVED_PORT_FIRST + (first + i) % PORT_COUNT;
        code = try_listen(arena, loopback(family, *port));
    }
    if (family == IPV6 && (code == WSAEAFNOSUPPORT || code == WSAEADDRNOTAVAIL)) {
        *port = 0;
        return true;
    }
    if (code != 0)
        return sbx_fail_native(err, (uint32_t)code,
                               "the live network check cannot listen on %s, ports %d to %d",
                               hosts[family], SBX_RESERVED_PORT_FIRST, SBX_RESERVED_PORT_LAST);
    code = try_connect(arena, loopback(family, *port));
    /* A VPN's filters may refuse IPv6 to every user. The IPv4 check still has to pass. */
    if (family == IPV6 && code == WSAEACCES)
        *port = 0;
    else if (code != 0)
        return sbx_fail_native(err, (uint32_t)code,
                               "the live network check proves nothing: sbx cannot reach %s:%u",
                               hosts[family], (unsigned)*port);
    return true;
}

bool sbx_network_check_listen(struct sbx_arena *arena, uint32_t ports[2], struct sbx_error *err)
{
    return (start_winsock(arena, err) && listen_on(arena, IPV4, &ports[IPV4], err) &&
            listen_on(arena, IPV6, &ports[IPV6], err)) ||
           advise(err);
}

enum verdict {
    BLOCKED,
    NOT_BLOCKED,
    UNTRIED, /* no connect was made */
};

static bool is_refused(SOCKET client, int family, uint32_t port, struct sbx_error *err)
{
    struct address address = loopback(family, port);
    int code = connect(client, &address.as.any, address.size) == 0 ? 0 : WSAGetLastError();
    if (code == 0)
        return sbx_fail(err, "the live network check failed: the offline account reached %s:%u",
                        hosts[family], (unsigned)port);
    if (code != WSAEACCES)
        return sbx_fail_native(err, (uint32_t)code,
                               "the live network check failed: no filter refused %s:%u",
                               hosts[family], (unsigned)port);
    return true;
}

static enum verdict try_ports(struct sbx_arena *arena, const uint32_t ports[2],
                              struct sbx_error *err)
{
    for (int family = 0; family < FAMILIES; family++) {
        if (!ports[family])
            continue;
        struct address address = loopback(family, ports[family]);
        /* A socket that is refused gives WSAEACCES too, before any filter has been asked. */
        SOCKET client = open_socket(arena, &address);
        if (client == INVALID_SOCKET) {
            sbx_fail_native(err, (uint32_t)WSAGetLastError(),
                            "the live network check proves nothing: it cannot make a socket");
            return UNTRIED;
        }
        if (!is_refused(client, family, ports[family], err))
            return NOT_BLOCKED;
    }
    return BLOCKED;
}

bool sbx_network_check_connect(struct sbx_arena *arena, HANDLE token, const uint32_t ports[2],
                               struct sbx_error *err)
{
    if (!start_winsock(arena, err))
        return advise(err);
    enum verdict verdict = UNTRIED;
    if (ImpersonateLoggedOnUser(token)) {
        verdict = try_ports(arena, ports, err);
        if (!RevertToSelf()) {
            sbx_fail_native(err, GetLastError(), "the runner cannot return to its own token");
            return advise(err);
        }
    }
    /* The filters name the account, which is both the user and a restricting SID of the command. */
    if (verdict == UNTRIED)
        verdict = try_ports(arena, ports, err);
    return verdict == BLOCKED || advise(err);
}
