/* An outbound connect, as the fake network filters would judge it. */
#include "fake_win32/processes.h"

#include "fake_win32/machine_accounts.h"

#include <ws2tcpip.h>

/* WSAEACCES is also what a token gets that may not open the socket driver. */
static SOCKET WSAAPI fake_WSASocketW(int family, int type, int protocol, WSAPROTOCOL_INFOW *info,
                                     GROUP group, DWORD flags)
{
    const json_t *record = fake_process_load(GetCurrentProcessId());
    bool is_restricted =
        json_array_size(json_object_get(fake_effective_token(), "restricting")) > 0;
    if ((json_object_get(record, "is_runner") && fake_quirk("runner", "no sockets")) ||
        (is_restricted && fake_switch("a restricted thread cannot make a socket"))) {
        WSASetLastError(WSAEACCES);
        return INVALID_SOCKET;
    }
    return FAKE_REAL(L"ws2_32.dll", WSASocketW)(family, type, protocol, info, group, flags);
}
FAKE_IMPORT(WSASocketW);

static int WSAAPI fake_connect(SOCKET client, const struct sockaddr *address, int size)
{
    if (fake_fails("connect")) {
        WSASetLastError(WSAENOBUFS);
        return SOCKET_ERROR;
    }
    const struct sockaddr_in *v4 = (const void *)address;
    const struct sockaddr_in6 *v6 = (const void *)address;
    bool ipv6 = address->sa_family == AF_INET6;
    uint16_t port = ntohs(ipv6 ? v6->sin6_port : v4->sin_port);
    if (!(ipv6 ? IN6_IS_ADDR_LOOPBACK(&v6->sin6_addr) : ntohl(v4->sin_addr.s_addr) >> 24 == 127))
        fake_misuse("tests connect to loopback alone");
    const json_t *token = fake_effective_token();
    const char *user = sbx_json_get_text(token, "user");
    int type = 0, type_size = sizeof type;
    getsockopt(client, SOL_SOCKET, SO_TYPE, (char *)&type, &type_size);
    struct fake_connection to = {user, ipv6, type == SOCK_DGRAM,
                                 ipv6 ? 0 : ntohl(v4->sin_addr.s_addr), port};
    bool blocked = fake_filters_block_connect(to) && !fake_quirk("ignores", "filters") &&
                   !(ipv6 && fake_quirk("ignores", "IPv6 filters"));
    fake_log("connects", json_pack("{ss sb sb si sb}", "user", user, "restricted",
                                   json_array_size(json_object_get(token, "restricting")) > 0,
                                   "ipv6", ipv6, "port", port, "blocked", blocked));
    if (!blocked)
        return FAKE_REAL(L"ws2_32.dll", connect)(client, address, size);
    WSASetLastError(fake_quirk("ignores", "error code") ? WSAECONNREFUSED : WSAEACCES);
    return SOCKET_ERROR;
}
FAKE_IMPORT(connect);
