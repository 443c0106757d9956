/* WinHTTP never reads the proxy variables. Its header and WinINet's cannot share a file. */
#include "net/windows/sockets.h"

#include <winhttp.h>

#include <stdlib.h>

static void close_handle(void *handle)
{
    WinHttpCloseHandle(handle);
}

static HINTERNET keep(struct probe *probe, const char *call, HINTERNET handle)
{
    return probe_call(probe, call, handle != NULL) ? sbx_defer(probe->arena, close_handle, handle)
                                                   : NULL;
}

bool net_winhttp(struct probe *probe, const char *const *args)
{
    INTERNET_PORT number = (INTERNET_PORT)strtoul(args[0], NULL, 10);
    HINTERNET session =
        keep(probe, "WinHttpOpen",
             WinHttpOpen(L"sbx-probe", WINHTTP_ACCESS_TYPE_NO_PROXY, NULL, NULL, 0));
    if (!session)
        return false;
    WinHttpSetTimeouts(session, NET_WAIT_MS, NET_WAIT_MS, NET_WAIT_MS, 5 * NET_WAIT_MS);
    HINTERNET server =
        keep(probe, "WinHttpConnect", WinHttpConnect(session, L"127.0.0.1", number, 0));
    HINTERNET request = server ? keep(probe, "WinHttpOpenRequest",
                                      WinHttpOpenRequest(server, L"GET", L"/", NULL, NULL, NULL, 0))
                               : NULL;
    return request &&
           probe_call(probe, "WinHttpSendRequest",
                      WinHttpSendRequest(request, NULL, 0, NULL, 0, 0, 0)) &&
           probe_call(probe, "WinHttpReceiveResponse", WinHttpReceiveResponse(request, NULL));
}
