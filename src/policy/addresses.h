/* IP addresses, and how far inward each one leads. */
#ifndef SBX_POLICY_ADDRESSES_H
#define SBX_POLICY_ADDRESSES_H

#include <stdbool.h>
#include <stdint.h>

#define SBX_ADDRESS_TEXT_SIZE 46

/* An IPv4 address is held as ::ffff:a.b.c.d, so both of its spellings are equal. */
struct sbx_address {
    uint8_t bytes[16];
};

enum sbx_address_class {
    SBX_ADDRESS_PUBLIC, /* the documentation ranges too */
    SBX_ADDRESS_PRIVATE,
    SBX_ADDRESS_LOOPBACK,
    SBX_ADDRESS_UNSPECIFIED,
    SBX_ADDRESS_LINK_LOCAL,
    SBX_ADDRESS_METADATA,  /* a cloud's service that hands out the machine's credentials */
    SBX_ADDRESS_MULTICAST, /* broadcast and the reserved ranges too */
    SBX_ADDRESS_OWN,       /* this machine's. Only its interfaces can tell. */
    SBX_ADDRESS_CLASSES
};

/* Such as "a private address". */
extern const char *const sbx_address_class_names[SBX_ADDRESS_CLASSES];

/* Four decimal numbers with no leading zeros, or IPv6 with no zone. */
bool sbx_address_parse(const char *text, struct sbx_address *address);
void sbx_address_format(struct sbx_address address, char text[SBX_ADDRESS_TEXT_SIZE]);

struct sbx_address sbx_address_from_v4(const void *four_bytes);
/* Its last four bytes are then the address. */
bool sbx_address_is_v4(struct sbx_address address);
bool sbx_address_equal(struct sbx_address a, struct sbx_address b);
/* Whether the first `bits` of all 128 are the same. */
bool sbx_address_is_within(struct sbx_address address, struct sbx_address first, unsigned bits);

/* The IPv4 address that a translator or a tunnel would deliver to, or else the address itself. */
struct sbx_address sbx_address_unwrap(struct sbx_address address);

enum sbx_address_class sbx_address_classify(struct sbx_address address);

#endif
