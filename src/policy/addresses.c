#include "policy/addresses.h"

#include "base/arena.h"

#include <string.h>
#include <uv.h>

#define V4_START 12
#define V4(a, b, c, d, bits) {{[10] = 0xff, 0xff, a, b, c, d}}, 96 + (bits)

struct range {
    struct sbx_address first;
    unsigned bits;
};

const char *const sbx_address_class_names[SBX_ADDRESS_CLASSES] = {
    [SBX_ADDRESS_PUBLIC] = "a public address",
    [SBX_ADDRESS_PRIVATE] = "a private address",
    [SBX_ADDRESS_LOOPBACK] = "a loopback address",
    [SBX_ADDRESS_UNSPECIFIED] = "an unspecified address",
    [SBX_ADDRESS_LINK_LOCAL] = "a link-local address",
    [SBX_ADDRESS_METADATA] = "a cloud's metadata service",
    [SBX_ADDRESS_MULTICAST] = "a multicast or reserved address",
    [SBX_ADDRESS_OWN] = "an address of this machine",
};

/* The first that fits decides. */
static const struct {
    struct range range;
    enum sbx_address_class kind;
} classes[] = {
    {{V4(169, 254, 169, 254, 32)}, SBX_ADDRESS_METADATA},
    {{V4(169, 254, 170, 0, 24)}, SBX_ADDRESS_METADATA},        /* AWS's containers */
    {{V4(100, 100, 100, 200, 32)}, SBX_ADDRESS_METADATA},      /* Alibaba */
    {{V4(168, 63, 129, 16, 32)}, SBX_ADDRESS_METADATA},        /* Azure */
    {{V4(192, 0, 0, 192, 32)}, SBX_ADDRESS_METADATA},          /* Oracle */
    {{{{0xfd, 0x00, 0x0e, 0xc2}}, 32}, SBX_ADDRESS_METADATA},  /* AWS */
    {{{{0xfd, 0x20, 0x00, 0xce}}, 112}, SBX_ADDRESS_METADATA}, /* Google */
    {{V4(0, 0, 0, 0, 8)}, SBX_ADDRESS_UNSPECIFIED},
    {{V4(127, 0, 0, 0, 8)}, SBX_ADDRESS_LOOPBACK},
    {{V4(169, 254, 0, 0, 16)}, SBX_ADDRESS_LINK_LOCAL},
    {{V4(224, 0, 0, 0, 3)}, SBX_ADDRESS_MULTICAST},
    {{V4(10, 0, 0, 0, 8)}, SBX_ADDRESS_PRIVATE},
    {{V4(100, 64, 0, 0, 10)}, SBX_ADDRESS_PRIVATE},
    {{V4(172, 16, 0, 0, 12)}, SBX_ADDRESS_PRIVATE},
    {{V4(192, 0, 0, 0, 24)}, SBX_ADDRESS_PRIVATE},
    {{V4(192, 168, 0, 0, 16)}, SBX_ADDRESS_PRIVATE},
    {{V4(198, 18, 0, 0, 15)}, SBX_ADDRESS_PRIVATE},
    {{V4(0, 0, 0, 0, 0)}, SBX_ADDRESS_PUBLIC},
    {{{{0}}, 128}, SBX_ADDRESS_UNSPECIFIED},
    {{{{[15] = 1}}, 128}, SBX_ADDRESS_LOOPBACK},
    {{{{0xfe, 0x80}}, 10}, SBX_ADDRESS_LINK_LOCAL},
    {{{{0xfe, 0xc0}}, 10}, SBX_ADDRESS_PRIVATE},
    {{{{0xfc}}, 7}, SBX_ADDRESS_PRIVATE},
    {{{{0x00, 0x64, 0xff, 0x9b, 0x00, 0x01}}, 48}, SBX_ADDRESS_PRIVATE}, /* a site's own NAT64 */
    {{{{0x20}}, 3}, SBX_ADDRESS_PUBLIC},
};

static const struct {
    struct range range;
    unsigned start; /* of the IPv4 address */
    uint8_t mask;
} wrappers[] = {
    {{{{0}}, 96}, V4_START, 0},                      /* IPv4-compatible */
    {{{{[8] = 0xff, 0xff}}, 96}, V4_START, 0},       /* SIIT */
    {{{{0x00, 0x64, 0xff, 0x9b}}, 96}, V4_START, 0}, /* NAT64 */
    {{{{0x20, 0x02}}, 16}, 2, 0},                    /* 6to4 */
    {{{{0x20, 0x01}}, 32}, V4_START, 0xff},          /* Teredo */
};

bool sbx_address_is_within(struct sbx_address address, struct sbx_address first, unsigned bits)
{
    unsigned whole = bits / 8, rest = bits % 8;
    return memcmp(address.bytes, first.bytes, whole) == 0 &&
           (!rest || (address.bytes[whole] ^ first.bytes[whole]) >> (8 - rest) == 0);
}

static bool is_within(struct sbx_address address, struct range range)
{
    return sbx_address_is_within(address, range.first, range.bits);
}

bool sbx_address_parse(const char *text, struct sbx_address *address)
{
    uint8_t v4[4];
    if (strchr(text, ':'))
        return !strchr(text, '%') && uv_inet_pton(AF_INET6, text, address->bytes) == 0;
    if (uv_inet_pton(AF_INET, text, v4) != 0)
        return false;
    *address = sbx_address_from_v4(v4);
    return true;
}

void sbx_address_format(struct sbx_address address, char text[SBX_ADDRESS_TEXT_SIZE])
{
    if (sbx_address_is_v4(address))
        uv_inet_ntop(AF_INET, address.bytes + V4_START, text, SBX_ADDRESS_TEXT_SIZE);
    else
        uv_inet_ntop(AF_INET6, address.bytes, text, SBX_ADDRESS_TEXT_SIZE);
}

struct sbx_address sbx_address_from_v4(const void *four_bytes)
{
    struct sbx_address address = {{[10] = 0xff, 0xff}};
    memcpy(address.bytes + V4_START, four_bytes, sizeof address.bytes - V4_START);
    return address;
}

bool sbx_address_is_v4(struct sbx_address address)
{
    return is_within(address, (struct range){V4(0, 0, 0, 0, 0)});
}

bool sbx_address_equal(struct sbx_address a, struct sbx_address b)
{
    return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}

struct sbx_address sbx_address_unwrap(struct sbx_address address)
{
    if (is_within(address, (struct range){{{0}}, 127}))
        return address; /* :: and ::1 */
    for (size_t i = 0; i < SBX_COUNT(wrappers); i++) {
        if (!is_within(address, wrappers[i].range))
            continue;
        uint8_t v4[4];
        for (size_t n = 0; n < sizeof v4; n++)
            v4[n] = address.bytes[wrappers[i].start + n] ^ wrappers[i].mask;
        return sbx_address_from_v4(v4);
    }
    return address;
}

enum sbx_address_class sbx_address_classify(struct sbx_address address)
{
    address = sbx_address_unwrap(address);
    for (size_t i = 0; i < SBX_COUNT(classes); i++)
        if (is_within(address, classes[i].range))
            return classes[i].kind;
    return SBX_ADDRESS_MULTICAST;
}
