#include "sandbox/host_ports.h"

#include "base/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LISTENING "0A"

/* Any address, 127.0.0.1, ::1 and ::ffff:127.0.0.1, as a little-endian kernel prints them. */
static bool takes_loopback(const char *address)
{
    return !address[strspn(address, "0")] || sbx_equal(address, "0100007F") ||
           sbx_equal(address, "00000000000000000000000001000000") ||
           sbx_equal(address, "0000000000000000FFFF00000100007F");
}

struct sbx_ports sbx_listening_ports(struct sbx_arena *arena)
{
    static const char *const tables[] = {"/proc/self/net/tcp", "/proc/self/net/tcp6"};
    struct sbx_ports ports = {0};
    for (size_t i = 0; i < SBX_COUNT(tables); i++) {
        struct sbx_buffer table;
        struct sbx_error ignored;
        if (!sbx_file_read(arena, tables[i], SIZE_MAX, &table, &ignored) || !table.size)
            continue;
        struct sbx_strings lines = sbx_split(arena, table.data, '\n');
        for (size_t k = 0; k < lines.count; k++) {
            char address[33], port[5], state[3];
            if (sscanf(lines.items[k], "%*s %32[^:]:%4s %*s %2s", address, port, state) == 3 &&
                sbx_equal(state, LISTENING) && takes_loopback(address))
                sbx_ports_add_once(arena, &ports, (uint16_t)strtoul(port, NULL, 16));
        }
    }
    return ports;
}
