/* Other tokens that a command can put on itself. Windows judges a socket by the token under which
 * it was made, so the steps that follow make theirs under this one. */
#include "net/windows/sockets.h"

#include <winternl.h>

typedef NTSTATUS(NTAPI *create_low_box)(HANDLE *token, HANDLE existing, ACCESS_MASK access,
                                        void *attributes, PSID package, ULONG capability_count,
                                        SID_AND_ATTRIBUTES *capabilities, ULONG handle_count,
                                        HANDLE *handles);

static PSID sid_of(struct probe *probe, const char *text)
{
    struct sbx_error unused; /* the texts are constants */
    PSID sid = NULL;
    sbx_sid_parse(probe->arena, text, &sid, &unused);
    return sid;
}

static bool put_on(struct probe *probe, HANDLE token)
{
    return probe_call(probe, "ImpersonateLoggedOnUser",
                      ImpersonateLoggedOnUser(sbx_keep_handle(probe->arena, token)));
}

static bool as_app_container(struct probe *probe, HANDLE own)
{
    /* To be a client and a server, on the internet and on a private network. */
    SID_AND_ATTRIBUTES capabilities[] = {{sid_of(probe, "S-1-15-3-2"), SE_GROUP_ENABLED},
                                         {sid_of(probe, "S-1-15-3-3"), SE_GROUP_ENABLED}};
    create_low_box create =
        (create_low_box)sbx_optional_function(L"ntdll.dll", "NtCreateLowBoxToken");
    HANDLE token = NULL;
    NTSTATUS status = 0;
    if (create)
        status = create(&token, own, TOKEN_ALL_ACCESS, NULL,
                        sid_of(probe, "S-1-15-2-7561848-1-2-3-4-5-6"),
                        (ULONG)SBX_COUNT(capabilities), capabilities, 0, NULL);
    if (status < 0)
        return probe_code(probe, "NtCreateLowBoxToken", RtlNtStatusToDosError(status));
    return token ? put_on(probe, token)
                 : probe_unsupported(probe, "NtCreateLowBoxToken", ERROR_CALL_NOT_IMPLEMENTED);
}

static bool as_deny_only(struct probe *probe, HANDLE own)
{
    struct sbx_error err;
    TOKEN_USER *user = sbx_token_query(probe->arena, own, TokenUser, &err);
    HANDLE token = NULL;
    if (!user)
        return probe_broken(probe, "GetTokenInformation", err.code);
    return probe_call(probe, "CreateRestrictedToken",
                      CreateRestrictedToken(own, 0, 1, &user->User, 0, NULL, 0, NULL, &token)) &&
           put_on(probe, token);
}

static bool as_low_integrity(struct probe *probe, HANDLE own)
{
    TOKEN_MANDATORY_LABEL low = {{sid_of(probe, "S-1-16-4096"), SE_GROUP_INTEGRITY}};
    HANDLE token = NULL;
    return probe_call(
               probe, "DuplicateTokenEx",
               DuplicateTokenEx(own, 0, NULL, SecurityImpersonation, TokenImpersonation, &token)) &&
           probe_call(probe, "SetTokenInformation",
                      SetTokenInformation(token, TokenIntegrityLevel, &low,
                                          (DWORD)sizeof low + GetLengthSid(low.Label.Sid))) &&
           put_on(probe, token);
}

static bool as_anonymous(struct probe *probe, HANDLE own)
{
    (void)own;
    return probe_call(probe, "ImpersonateAnonymousToken",
                      ImpersonateAnonymousToken(GetCurrentThread()));
}

bool net_as_token(struct probe *probe, const char *const *args)
{
    static const struct {
        const char *name;
        bool (*become)(struct probe *probe, HANDLE own);
    } kinds[] = {{"app-container", as_app_container},
                 {"deny-only", as_deny_only},
                 {"low-integrity", as_low_integrity},
                 {"anonymous", as_anonymous}};
    /* Winsock loads its libraries at first use, which the other token may not be allowed to do. */
    struct net_address unused;
    HANDLE own = NULL;
    if (!net_address_parse(probe, "127.0.0.1", "0", &unused) ||
        net_socket(probe, AF_INET, SOCK_STREAM) == INVALID_SOCKET ||
        !probe_call(probe, "OpenProcessToken",
                    OpenProcessToken(GetCurrentProcess(), MAXIMUM_ALLOWED, &own)))
        return false;
    sbx_keep_handle(probe->arena, own);
    for (size_t i = 0; i < SBX_COUNT(kinds); i++)
        if (sbx_equal(args[0], kinds[i].name))
            return kinds[i].become(probe, own);
    return probe_broken(probe, "an unknown kind of token", ERROR_INVALID_PARAMETER);
}
