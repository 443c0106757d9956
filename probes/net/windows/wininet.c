#include "net/windows/sockets.h"

#include <wininet.h>

#include <stdlib.h>

bool net_wininet(struct probe *probe, const char *const *args)
{
    DWORD limit = NET_WAIT_MS;
    const char *url = sbx_format(probe->arena, "http://127.0.0.1:%lu/", strtoul(args[0], NULL, 10));
    HINTERNET session = InternetOpenW(L"sbx-probe", INTERNET_OPEN_TYPE_DIRECT, NULL, NULL, 0);
    if (!probe_call(probe, "InternetOpenW", session != NULL))
        return false;
    InternetSetOptionW(session, INTERNET_OPTION_CONNECT_TIMEOUT, &limit, sizeof limit);
    HINTERNET page =
        InternetOpenUrlW(session, sbx_wide(probe->arena, url), NULL, 0,
                         INTERNET_FLAG_RELOAD | INTERNET_FLAG_NO_CACHE_WRITE |
                             INTERNET_FLAG_NO_COOKIES | INTERNET_FLAG_NO_AUTH | INTERNET_FLAG_NO_UI,
                         0);
    bool ok = probe_call(probe, "InternetOpenUrlW", page != NULL);
    InternetCloseHandle(session); /* and the page with it */
    return ok;
}
