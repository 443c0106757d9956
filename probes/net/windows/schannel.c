#include "net/windows/sockets.h"

#define SECURITY_WIN32
#include <schannel.h>
#include <security.h>

/* The first step of every TLS client that uses the system's library. It needs no network, and no
 * certificate of the user's. */
bool net_schannel(struct probe *probe, const char *const *args)
{
    (void)args;
    SCHANNEL_CRED settings = {.dwVersion = SCHANNEL_CRED_VERSION,
                              .dwFlags = SCH_CRED_NO_DEFAULT_CREDS};
    CredHandle handle;
    SECURITY_STATUS status =
        AcquireCredentialsHandleW(NULL, sbx_wide(probe->arena, UNISP_NAME_A), SECPKG_CRED_OUTBOUND,
                                  NULL, &settings, NULL, NULL, &handle, NULL);
    if (status == SEC_E_SECPKG_NOT_FOUND)
        return probe_unsupported(probe, "AcquireCredentialsHandleW", (uint32_t)status);
    if (status != SEC_E_OK)
        return probe_refused(probe, "AcquireCredentialsHandleW", (uint32_t)status);
    FreeCredentialsHandle(&handle);
    return true;
}
