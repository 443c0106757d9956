/* The names of a decoy network. Pure.
 *
 * allowed.test and the names below wild.test lead to the allowed site, and every other name to a
 * second host. A case adds its own, parted by spaces: NAME=ADDRESS,ADDRESS. With NAME=FIRST>LATER,
 * the answer changes once it has been given. */
#ifndef SBX_VERIFY_ZONE_H
#define SBX_VERIFY_ZONE_H

#include "base/text.h"

/* IPv6, because some sandboxes refuse a name that leads to one of IPv4's documentation ranges. */
#define SBX_ZONE_SITE "2001:db8::1"
#define SBX_ZONE_SECOND_HOST "2001:db8::2"
#define SBX_ZONE_SITE_IPV4 "192.0.2.10"

struct sbx_zone_name {
    const char *name;
    struct sbx_strings answers;
    size_t current;
};

struct sbx_zone {
    struct sbx_zone_name *items;
    size_t count;
};

/* `text` may be NULL. */
struct sbx_zone sbx_zone_parse(struct sbx_arena *arena, const char *text);

/* The addresses of a name that has no trailing dot. */
struct sbx_strings sbx_zone_look_up(struct sbx_arena *arena, struct sbx_zone zone,
                                    const char *name);
/* Call it once somebody has been told an address of that name. */
void sbx_zone_move_on(struct sbx_zone zone, const char *name);

#endif
