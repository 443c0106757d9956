#ifndef SBX_SANDBOX_HOST_PORTS_H
#define SBX_SANDBOX_HOST_PORTS_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

struct sbx_ports {
    uint16_t *items;
    size_t count;
};

bool sbx_ports_contain(struct sbx_ports ports, uint16_t port);
void sbx_ports_add_once(struct sbx_arena *arena, struct sbx_ports *ports, uint16_t port);

/* Per OS. The TCP ports that answer on this process's loopback. It connects to none. */
struct sbx_ports sbx_listening_ports(struct sbx_arena *arena);

#endif
