#include "sandbox/host_ports.h"

#include "sandbox/windows/network/listeners.h"

struct sbx_ports sbx_listening_ports(struct sbx_arena *arena)
{
    struct sbx_ports ports = {0};
    struct sbx_listeners found = {0};
    struct sbx_error ignored;
    sbx_listeners_read(arena, 1, UINT16_MAX, &found, &ignored);
    for (size_t i = 0; i < found.count; i++)
        if (found.items[i].is_on_loopback)
            sbx_ports_add_once(arena, &ports, found.items[i].port);
    return ports;
}
