#include "proxy/socket_address.h"

#include <string.h>

struct sbx_address sbx_loopback(bool is_v4)
{
    return is_v4 ? sbx_address_from_v4((uint8_t[]){127, 0, 0, 1})
                 : (struct sbx_address){{[15] = 1}};
}

int sbx_socket_address_make(struct sbx_address address, uint16_t port,
                            union sbx_socket_address *made)
{
    memset(made, 0, sizeof *made);
    if (sbx_address_is_v4(address)) {
        size_t size = sizeof made->v4.sin_addr;
        made->v4.sin_family = AF_INET;
        made->v4.sin_port = htons(port);
        memcpy(&made->v4.sin_addr, address.bytes + sizeof address.bytes - size, size);
        return sizeof made->v4;
    }
    made->v6.sin6_family = AF_INET6;
    made->v6.sin6_port = htons(port);
    memcpy(&made->v6.sin6_addr, address.bytes, sizeof address.bytes);
    return sizeof made->v6;
}

bool sbx_socket_address_read(const struct sockaddr *given, struct sbx_endpoint *endpoint)
{
    union sbx_socket_address copy;
    struct sbx_address address;
    if (given->sa_family == AF_INET) {
        memcpy(&copy, given, sizeof copy.v4);
        *endpoint =
            sbx_endpoint_at(sbx_address_from_v4(&copy.v4.sin_addr), ntohs(copy.v4.sin_port));
    } else if (given->sa_family == AF_INET6) {
        memcpy(&copy, given, sizeof copy.v6);
        memcpy(address.bytes, &copy.v6.sin6_addr, sizeof address.bytes);
        *endpoint = sbx_endpoint_at(address, ntohs(copy.v6.sin6_port));
    }
    return given->sa_family == AF_INET || given->sa_family == AF_INET6;
}
