#include "sandbox/host_ports.h"

bool sbx_ports_contain(struct sbx_ports ports, uint16_t port)
{
    for (size_t i = 0; i < ports.count; i++)
        if (ports.items[i] == port)
            return true;
    return false;
}

void sbx_ports_add_once(struct sbx_arena *arena, struct sbx_ports *ports, uint16_t port)
{
    if (!sbx_ports_contain(*ports, port))
        SBX_APPEND(arena, ports, port);
}
