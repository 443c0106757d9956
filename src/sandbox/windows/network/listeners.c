#include "sandbox/windows/network/listeners.h"

#include "base/windows/win32.h"

#include <string.h>
#include <ws2tcpip.h>

#include <iphlpapi.h>
#include <tlhelp32.h>

enum {
    FIRST_TABLE_SIZE = 16 * 1024,
    MOST_TRIES = 8, /* the table may grow between two calls */
};

static const void *read_table(struct sbx_arena *arena, ULONG family, struct sbx_error *err)
{
    DWORD size = FIRST_TABLE_SIZE, code = ERROR_INSUFFICIENT_BUFFER;
    for (int i = 0; i < MOST_TRIES && code == ERROR_INSUFFICIENT_BUFFER; i++) {
        void *table = sbx_alloc(arena, size, 1);
        code = GetExtendedTcpTable(table, &size, FALSE, family, TCP_TABLE_OWNER_PID_LISTENER, 0);
        if (code == NO_ERROR)
            return table;
        if (family == AF_INET6 && code == ERROR_NOT_SUPPORTED) /* a machine without IPv6 */
            return sbx_alloc(arena, 1, sizeof(MIB_TCP6TABLE_OWNER_PID));
    }
    sbx_fail_native(err, code, "cannot list the listening ports (GetExtendedTcpTable)");
    return NULL;
}

bool sbx_listeners_read(struct sbx_arena *arena, uint16_t first, uint16_t last,
                        struct sbx_listeners *listeners, struct sbx_error *err)
{
    static const UCHAR any[16] = {0}, loopback[16] = {[15] = 1};
    const MIB_TCPTABLE_OWNER_PID *v4 = read_table(arena, AF_INET, err);
    const MIB_TCP6TABLE_OWNER_PID *v6 = v4 ? read_table(arena, AF_INET6, err) : NULL;
    for (DWORD i = 0; v6 && i < v4->dwNumEntries; i++) {
        const MIB_TCPROW_OWNER_PID *row = v4->table + i;
        uint16_t port = ntohs((u_short)row->dwLocalPort);
        bool is_local = !row->dwLocalAddr || ntohl(row->dwLocalAddr) == INADDR_LOOPBACK;
        if (port >= first && port <= last)
            SBX_APPEND(arena, listeners, (struct sbx_listener){port, row->dwOwningPid, is_local});
    }
    for (DWORD i = 0; v6 && i < v6->dwNumEntries; i++) {
        const MIB_TCP6ROW_OWNER_PID *row = v6->table + i;
        uint16_t port = ntohs((u_short)row->dwLocalPort);
        bool is_local = memcmp(row->ucLocalAddr, any, sizeof any) == 0 ||
                        memcmp(row->ucLocalAddr, loopback, sizeof loopback) == 0;
        if (port >= first && port <= last)
            SBX_APPEND(arena, listeners, (struct sbx_listener){port, row->dwOwningPid, is_local});
    }
    return v6 != NULL;
}

/* A snapshot names other users' processes too, which could not be opened. */
bool sbx_listeners_name(struct sbx_arena *arena, struct sbx_listeners listeners,
                        struct sbx_error *err)
{
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    PROCESSENTRY32W entry = {.dwSize = sizeof entry};
    if (snapshot == INVALID_HANDLE_VALUE)
        return sbx_fail_native(err, GetLastError(), "cannot list the processes");
    for (BOOL more = Process32FirstW(snapshot, &entry); more;
         more = Process32NextW(snapshot, &entry))
        for (size_t i = 0; i < listeners.count; i++)
            if (listeners.items[i].process_id == entry.th32ProcessID)
                listeners.items[i].program = sbx_narrow(arena, entry.szExeFile);
    DWORD code = GetLastError();
    CloseHandle(snapshot);
    return code == ERROR_NO_MORE_FILES || sbx_fail_native(err, code, "cannot list the processes");
}
