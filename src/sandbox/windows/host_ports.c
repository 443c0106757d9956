#include "sandbox/host_ports.h"

#include <ws2tcpip.h>

#include <iphlpapi.h>

#include <string.h>

#define TRIES 5 /* the table can grow between two calls */

static const void *listeners(struct sbx_arena *arena, ULONG family)
{
    void *table = NULL;
    DWORD size = 0;
    for (int i = 0; i < TRIES; i++) {
        DWORD code =
            GetExtendedTcpTable(table, &size, FALSE, family, TCP_TABLE_OWNER_PID_LISTENER, 0);
        if (code != ERROR_INSUFFICIENT_BUFFER)
            return code == NO_ERROR ? table : NULL;
        table = sbx_alloc(arena, size, 1);
    }
    return NULL;
}

struct sbx_ports sbx_listening_ports(struct sbx_arena *arena)
{
    static const UCHAR any[16] = {0}, loopback[16] = {[15] = 1};
    struct sbx_ports ports = {0};
    const MIB_TCPTABLE_OWNER_PID *v4 = listeners(arena, AF_INET);
    const MIB_TCP6TABLE_OWNER_PID *v6 = listeners(arena, AF_INET6);
    for (DWORD i = 0; v4 && i < v4->dwNumEntries; i++) {
        const MIB_TCPROW_OWNER_PID *row = v4->table + i;
        if (!row->dwLocalAddr || ntohl(row->dwLocalAddr) == INADDR_LOOPBACK)
            sbx_ports_add_once(arena, &ports, ntohs((u_short)row->dwLocalPort));
    }
    for (DWORD i = 0; v6 && i < v6->dwNumEntries; i++) {
        const MIB_TCP6ROW_OWNER_PID *row = v6->table + i;
        if (memcmp(row->ucLocalAddr, any, sizeof any) == 0 ||
            memcmp(row->ucLocalAddr, loopback, sizeof loopback) == 0)
            sbx_ports_add_once(arena, &ports, ntohs((u_short)row->dwLocalPort));
    }
    return ports;
}
