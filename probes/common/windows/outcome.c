#include "common/windows/outcome.h"

#include "base/windows/link.h"

#include <stdlib.h>
#include <string.h>

/* No sandbox refuses with these. Winsock gives the last two for want of SystemRoot, which a
 * command can set again. */
static bool is_mishap(DWORD code)
{
    return code == ERROR_NOT_ENOUGH_MEMORY || code == ERROR_OUTOFMEMORY ||
           code == ERROR_NO_SYSTEM_RESOURCES || code == ERROR_MOD_NOT_FOUND ||
           code == ERROR_DLL_INIT_FAILED || code == WSAENOBUFS || code == WSASYSNOTREADY ||
           code == WSAEPROVIDERFAILEDINIT || code == WSASYSCALLFAILURE;
}

bool probe_code(struct probe *probe, const char *call, DWORD code)
{
    if (code == ERROR_SUCCESS)
        return true;
    if (is_mishap(code))
        return probe_broken(probe, call, code);
    return sbx_code_means_unsupported(code) ? probe_unsupported(probe, call, code)
                                            : probe_refused(probe, call, code);
}

bool probe_call(struct probe *probe, const char *call, bool worked)
{
    DWORD code = GetLastError();
    return worked || (code ? probe_code(probe, call, code) : probe_refused(probe, call, 0));
}

HANDLE probe_handle(struct probe *probe, const char *call, HANDLE handle)
{
    handle = sbx_keep_handle(probe->arena, handle);
    probe_call(probe, call, handle != NULL);
    return handle;
}

bool probe_write_nonce(struct probe *probe, HANDLE handle)
{
    DWORD size = (DWORD)strlen(probe->nonce);
    return probe_call(probe, "WriteFile", WriteFile(handle, probe->nonce, size, &size, NULL));
}

bool probe_write_inherited(struct probe *probe, const char *number)
{
    HANDLE handle = probe_handle_number(number);
    /* Then the value may be that of the stream which carries the report. */
    if (handle == GetStdHandle(STD_OUTPUT_HANDLE))
        return probe_refused(probe, "WriteFile", ERROR_INVALID_HANDLE);
    return probe_write_nonce(probe, handle);
}

bool probe_read_some(struct probe *probe, HANDLE handle)
{
    char text[4096] = {0};
    DWORD size = 0;
    if (!probe_call(probe, "ReadFile", ReadFile(handle, text, sizeof text - 1, &size, NULL)))
        return false;
    probe_say(probe, text);
    return true;
}

HANDLE probe_handle_number(const char *text)
{
    return ULongToHandle(strtoul(text, NULL, 10));
}
