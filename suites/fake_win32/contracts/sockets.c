/* Connecting to a mapped address, and to a listener whose owner the inbound filters match. */
#include "fake_win32/contracts/wrap.h"

#include <string.h>
#include <ws2tcpip.h>

#define ACCEPT_V4 "e1cd9fe7-f4b5-4273-96c0-592e487b8650"

static const char *listener_record(const struct sockaddr *address)
{
    uint16_t port = ntohs(((const struct sockaddr_in *)address)->sin_port);
    return fake_path(&fake_heap, sbx_format(&fake_heap, "listener-%d", port));
}

FAKE_WRAP(listen);
int WSAAPI __wrap_listen(SOCKET server, int backlog)
{
    struct sockaddr_storage address;
    int size = sizeof address;
    const char *user = sbx_json_get_text(fake_effective_token(), "user");
    if (getsockname(server, (struct sockaddr *)&address, &size) == 0)
        fake_write(listener_record((struct sockaddr *)&address), user, strlen(user));
    return FAKE_WRAPPED(listen)(server, backlog);
}

static bool is_blocked_inbound(const struct sockaddr *address)
{
    struct sbx_buffer owner;
    const char *key;
    json_t *filter;
    json_t *filters = fake_load(&fake_heap, "filters");
    if (!fake_read(&fake_heap, listener_record(address), &owner) ||
        fake_quirk("ignores", "filters"))
        return false;
    json_object_foreach(filters, key, filter)
    {
        if (sbx_equal(sbx_json_get_text(filter, "layer"), ACCEPT_V4) &&
            sbx_equal(sbx_json_get_text(filter, "user"), owner.data) &&
            !json_object_get(filter, "no_flags"))
            return true;
    }
    return false;
}

FAKE_WRAP(connect);

/* The IPv4 filters judge it. Connecting a datagram socket asks them, and sends nothing. */
static int connect_mapped(SOCKET client, const struct sockaddr_in6 *mapped)
{
    struct sockaddr_in plain = {.sin_family = AF_INET, .sin_port = mapped->sin6_port};
    memcpy(&plain.sin_addr, mapped->sin6_addr.s6_addr + 12, sizeof plain.sin_addr);
    SOCKET asking = socket(AF_INET, SOCK_DGRAM, 0);
    int code = FAKE_WRAPPED(connect)(asking, (struct sockaddr *)&plain, sizeof plain)
                   ? WSAGetLastError()
                   : 0;
    closesocket(asking);
    if (!code)
        return FAKE_REAL(L"ws2_32.dll", connect)(client, (const void *)mapped, sizeof *mapped);
    WSASetLastError(code);
    return SOCKET_ERROR;
}

int WSAAPI __wrap_connect(SOCKET client, const struct sockaddr *address, int size)
{
    const struct sockaddr_in6 *v6 = (const void *)address;
    if (address->sa_family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(&v6->sin6_addr))
        return connect_mapped(client, v6);
    if (address->sa_family != AF_INET || !is_blocked_inbound(address))
        return FAKE_WRAPPED(connect)(client, address, size);
    WSASetLastError(WSAETIMEDOUT);
    return SOCKET_ERROR;
}
