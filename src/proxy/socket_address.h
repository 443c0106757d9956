#ifndef SBX_PROXY_SOCKET_ADDRESS_H
#define SBX_PROXY_SOCKET_ADDRESS_H

#include "policy/endpoint.h"

#include <uv.h>

union sbx_socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

struct sbx_address sbx_loopback(bool is_v4);

/* Returns its size. */
int sbx_socket_address_make(struct sbx_address address, uint16_t port,
                            union sbx_socket_address *made);

/* False for another family. */
bool sbx_socket_address_read(const struct sockaddr *given, struct sbx_endpoint *endpoint);

#endif
