/* What the machine knows of names and of listeners. No lookup leaves it.
 *
 *   state/network.json   set by tests: "names" maps a name to an address, or to "hang";
 *                        with "hosts_listeners", Wine's list of all the host's is the machine's
 *   looked-up            the name that was asked for last
 *   listens-F-PORT-ID    a listener of that family, for as long as that process lives */
#include "fake_win32/processes.h"

#include <stdlib.h>
#include <string.h>
#include <ws2tcpip.h>

#include <iphlpapi.h>
#include <tlhelp32.h>

static INT WSAAPI fake_GetAddrInfoW(PCWSTR name, PCWSTR service, const ADDRINFOW *hints,
                                    ADDRINFOW **list)
{
    if (fake_fails("GetAddrInfoW"))
        return WSAENOBUFS;
    struct sbx_arena arena = {0};
    const char *asked = sbx_narrow(&arena, name);
    fake_write(fake_path(&arena, "looked-up"), asked, strlen(asked));
    const char *address =
        sbx_json_get_text(json_object_get(fake_load(&arena, "network"), "names"), asked);
    if (sbx_equal(address, "hang"))
        Sleep(INFINITE);
    ADDRINFOW numeric = *hints;
    numeric.ai_flags |= AI_NUMERICHOST;
    INT code = address ? FAKE_REAL(L"ws2_32.dll", GetAddrInfoW)(sbx_wide(&arena, address), service,
                                                                &numeric, list)
                       : WSAHOST_NOT_FOUND;
    sbx_arena_free(&arena);
    return code;
}
FAKE_IMPORT(GetAddrInfoW);

static int WSAAPI fake_listen(SOCKET server, int backlog)
{
    SOCKADDR_INET address;
    int size = sizeof address;
    if (fake_fails("listen")) {
        WSASetLastError(WSAENOBUFS);
        return SOCKET_ERROR;
    }
    if (FAKE_REAL(L"ws2_32.dll", listen)(server, backlog) != 0 ||
        getsockname(server, (struct sockaddr *)&address, &size) != 0)
        return SOCKET_ERROR;
    struct sbx_arena arena = {0};
    const char *name = sbx_format(&arena, "listens-%d-%d-%lu", address.si_family,
                                  ntohs(address.Ipv4.sin_port), GetCurrentProcessId());
    FAKE_REAL(L"kernel32.dll", CreateFileW)
    (sbx_wide(&arena, fake_path(&arena, name)), GENERIC_WRITE, SBX_SHARE_ALL, NULL, OPEN_ALWAYS,
     FILE_FLAG_DELETE_ON_CLOSE, NULL);
    sbx_arena_free(&arena);
    return 0;
}
FAKE_IMPORT(listen);

/* Each on every address. */
static void list_own(const wchar_t *pattern, ULONG family, void *table, DWORD size)
{
    MIB_TCPTABLE_OWNER_PID *v4 = table;
    MIB_TCP6TABLE_OWNER_PID *v6 = table;
    WIN32_FIND_DATAW found;
    HANDLE search = FindFirstFileW(pattern, &found);
    for (BOOL more = search != INVALID_HANDLE_VALUE; more; more = FindNextFileW(search, &found)) {
        const wchar_t *after_family = wcschr(found.cFileName + strlen("listens-"), L'-');
        wchar_t *end;
        DWORD port = htons((u_short)wcstoul(after_family + 1, &end, 10));
        DWORD id = wcstoul(end + 1, NULL, 10), row = v4->dwNumEntries++;
        if (size < sizeof *v6 + row * sizeof *v6->table)
            fake_misuse("a table that is too small is not faked");
        if (family == AF_INET)
            v4->table[row] = (MIB_TCPROW_OWNER_PID){.dwLocalPort = port, .dwOwningPid = id};
        else
            v6->table[row] = (MIB_TCP6ROW_OWNER_PID){.dwLocalPort = port, .dwOwningPid = id};
    }
    FindClose(search);
}

/* Wine's own list has other tests' listeners too, and seldom knows their owners. */
static DWORD WINAPI fake_GetExtendedTcpTable(PVOID table, PDWORD size, BOOL sorted, ULONG family,
                                             TCP_TABLE_CLASS kind, ULONG reserved)
{
    if (kind != TCP_TABLE_OWNER_PID_LISTENER || !table)
        fake_misuse("only the listeners and their owners are faked");
    if (fake_fails("GetExtendedTcpTable"))
        return FAKE_ERROR;
    struct sbx_arena arena = {0};
    const char *pattern = fake_path(&arena, sbx_format(&arena, "listens-%lu-*", family));
    DWORD code = NO_ERROR;
    *(DWORD *)table = 0;
    if (json_object_get(fake_load(&arena, "network"), "hosts_listeners"))
        code = FAKE_REAL(L"iphlpapi.dll", GetExtendedTcpTable)(table, size, sorted, family, kind,
                                                               reserved);
    else if (!fake_quirk("ignores", "listeners"))
        list_own(sbx_wide(&arena, pattern), family, table, *size);
    sbx_arena_free(&arena);
    return code;
}
FAKE_IMPORT(GetExtendedTcpTable);

static HANDLE WINAPI fake_CreateToolhelp32Snapshot(DWORD parts, DWORD id)
{
    return fake_fails("CreateToolhelp32Snapshot")
               ? INVALID_HANDLE_VALUE
               : FAKE_REAL(L"kernel32.dll", CreateToolhelp32Snapshot)(parts, id);
}
FAKE_IMPORT(CreateToolhelp32Snapshot);
