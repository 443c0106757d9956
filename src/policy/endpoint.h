/* A host and a port, in the one spelling that the rules are compared with. Whatever two programs
 * could read in two ways is no endpoint. A parser returns NULL, or else what is wrong. */
#ifndef SBX_POLICY_ENDPOINT_H
#define SBX_POLICY_ENDPOINT_H

#include "policy/addresses.h"

#include <stddef.h>

#define SBX_LONGEST_HOST_NAME 253
#define SBX_ENDPOINT_TEXT_SIZE (SBX_LONGEST_HOST_NAME + sizeof ":65535")

enum {
    SBX_PORT_SSH = 22,
    SBX_PORT_HTTP = 80,
    SBX_PORT_HTTPS = 443
};

struct sbx_endpoint {
    char name[SBX_LONGEST_HOST_NAME + 1]; /* lower case, with no dot at the end; or the address */
    bool is_address;
    struct sbx_address address;
    uint16_t port; /* 0: none was given */
};

/* A name or an address, with no brackets and no port. */
const char *sbx_host_parse(const char *text, size_t length, struct sbx_endpoint *endpoint);

/* HOST or HOST:PORT, where an IPv6 address is in brackets. */
const char *sbx_endpoint_parse(const char *text, size_t length, struct sbx_endpoint *endpoint);

const char *sbx_port_parse(const char *text, size_t length, uint16_t *port);

struct sbx_endpoint sbx_endpoint_at(struct sbx_address address, uint16_t port);

/* As sbx_endpoint_parse reads it. Returns `text`. */
char *sbx_endpoint_format(const struct sbx_endpoint *endpoint, char text[SBX_ENDPOINT_TEXT_SIZE]);

bool sbx_name_is_below(const char *name, const char *parent);

/* A loopback address, localhost, or a name below that. */
bool sbx_endpoint_is_loopback(const struct sbx_endpoint *endpoint);

#endif
