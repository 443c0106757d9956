/* What a policy opens in a closed network. */
#ifndef SBX_POLICY_OPENINGS_H
#define SBX_POLICY_OPENINGS_H

#include "base/text.h"
#include "policy/hosts.h"

struct sbx_port_rule {
    uint16_t port;
    const char *origin;
};

/* No port stands twice. */
struct sbx_port_rules {
    struct sbx_port_rule *items;
    size_t count;
};

/* With --network only `sockets` has items. */
struct sbx_openings {
    struct sbx_host_rules hosts;
    struct sbx_port_rules ports;     /* of the host's loopback */
    struct sbx_port_rules published; /* of the command's */
    struct sbx_strings sockets;      /* resolved; each was a socket at launch */
};

/* NULL if there is none. */
const struct sbx_port_rule *sbx_port_rules_find(struct sbx_port_rules rules, uint16_t port);

/* Whether defaults/commanding-sockets.txt lists it. */
bool sbx_socket_runs_commands(struct sbx_arena *arena, const char *path);

#endif
