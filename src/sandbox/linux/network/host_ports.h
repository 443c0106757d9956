#ifndef SBX_SANDBOX_LINUX_NETWORK_HOST_PORTS_H
#define SBX_SANDBOX_LINUX_NETWORK_HOST_PORTS_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

struct sbx_ports {
    uint16_t *items;
    size_t count;
};

/* The TCP ports that answer on this process's loopback, each once. It connects to none. */
struct sbx_ports sbx_listening_ports(struct sbx_arena *arena);

#endif
