/* The local security policy. state/rights.json: {SID: {right: true}}. */
#include "fake_win32/machine_call.h"

#include <dsrole.h>
#include <ntsecapi.h>

#define NO_SUCH_PRIVILEGE ((NTSTATUS)0xC0000060)

static const char *const known_rights[] = {
    "SeInteractiveLogonRight",           "SeDenyInteractiveLogonRight", "SeDenyNetworkLogonRight",
    "SeDenyRemoteInteractiveLogonRight", "SeDenyBatchLogonRight",       "SeDenyServiceLogonRight",
};

static NTSTATUS status_of(DWORD code)
{
    switch (code) {
    case ERROR_SUCCESS:
        return 0;
    case ERROR_ACCESS_DENIED:
        return (NTSTATUS)0xC0000022;
    case ERROR_FILE_NOT_FOUND:
        return (NTSTATUS)0xC0000034;
    case ERROR_NO_SUCH_PRIVILEGE:
        return NO_SUCH_PRIVILEGE;
    default:
        return FAKE_STATUS;
    }
}

/* A policy handle points at the rights that it was opened with. */
static bool holds(LSA_HANDLE policy, ACCESS_MASK access)
{
    return (*(ACCESS_MASK *)policy & access) == access;
}

static DWORD open_policy(ACCESS_MASK access, LSA_HANDLE *policy)
{
    if ((access & ~(POLICY_LOOKUP_NAMES | POLICY_VIEW_LOCAL_INFORMATION)) &&
        !fake_is_administrator())
        return ERROR_ACCESS_DENIED;
    struct sbx_arena *arena = NULL;
    *policy = fake_result_new(1, sizeof access, &arena);
    *(ACCESS_MASK *)*policy = access;
    return 0;
}

static NTSTATUS NTAPI fake_LsaOpenPolicy(LSA_UNICODE_STRING *server,
                                         LSA_OBJECT_ATTRIBUTES *attributes, ACCESS_MASK access,
                                         LSA_HANDLE *policy)
{
    if (server || !attributes)
        fake_misuse("LsaOpenPolicy needs attributes, and no server");
    FAKE_CALL(fake_begin, "LsaOpenPolicy", open_policy(access, policy));
    return status_of(code);
}
FAKE_IMPORT(LsaOpenPolicy);

static NTSTATUS NTAPI fake_LsaClose(LSA_HANDLE policy)
{
    fake_result_free(policy);
    return 0;
}
FAKE_IMPORT(LsaClose);

static NTSTATUS NTAPI fake_LsaFreeMemory(void *memory)
{
    fake_result_free(memory);
    return 0;
}
FAKE_IMPORT(LsaFreeMemory);

static DWORD list_rights(struct fake_call *call, LSA_HANDLE policy, PSID sid,
                         LSA_UNICODE_STRING **out, ULONG *count)
{
    json_t *held =
        json_object_get(fake_load(&call->arena, "rights"), sbx_sid_text(&call->arena, sid));
    if (!holds(policy, POLICY_LOOKUP_NAMES))
        return ERROR_ACCESS_DENIED;
    if (!held)
        return ERROR_FILE_NOT_FOUND;
    struct sbx_arena *arena = NULL;
    *out = fake_result_new(json_object_size(held), sizeof **out, &arena);
    *count = 0;
    const char *right;
    json_t *value;
    json_object_foreach(held, right, value)
    {
        /* These strings need not end in a NUL. */
        wchar_t *name = sbx_wide(arena, sbx_format(arena, "%s?", right));
        USHORT size = (USHORT)((wcslen(name) - 1) * sizeof *name);
        (*out)[(*count)++] = (LSA_UNICODE_STRING){size, size, name};
    }
    return 0;
}

static NTSTATUS NTAPI fake_LsaEnumerateAccountRights(LSA_HANDLE policy, PSID sid,
                                                     LSA_UNICODE_STRING **out, ULONG *count)
{
    FAKE_CALL(fake_begin_as_administrator, "LsaEnumerateAccountRights",
              list_rights(call, policy, sid, out, count));
    return status_of(code);
}
FAKE_IMPORT(LsaEnumerateAccountRights);

static DWORD add_rights(struct fake_call *call, LSA_HANDLE policy, PSID sid,
                        const LSA_UNICODE_STRING *names, ULONG count)
{
    json_t *rights = fake_load(&call->arena, "rights");
    const char *key = sbx_sid_text(&call->arena, sid);
    bool is_new = !json_object_get(rights, key);
    if (!holds(policy, POLICY_LOOKUP_NAMES | (is_new ? POLICY_CREATE_ACCOUNT : 0)))
        return ERROR_ACCESS_DENIED;
    if (is_new)
        json_object_set_new(rights, key, json_object());
    struct sbx_strings known = {(const char **)known_rights, SBX_COUNT(known_rights)};
    for (ULONG i = 0; i < count; i++) {
        const char *name =
            sbx_narrow_part(&call->arena, names[i].Buffer, names[i].Length / sizeof(wchar_t));
        if (!sbx_strings_contain(known, name))
            return ERROR_NO_SUCH_PRIVILEGE;
        json_object_set_new(json_object_get(rights, key), name, json_true());
    }
    fake_commit(call, "rights", rights);
    return 0;
}

static NTSTATUS NTAPI fake_LsaAddAccountRights(LSA_HANDLE policy, PSID sid,
                                               LSA_UNICODE_STRING *names, ULONG count)
{
    FAKE_CALL(fake_begin_as_administrator, "LsaAddAccountRights",
              add_rights(call, policy, sid, names, count));
    return status_of(code);
}
FAKE_IMPORT(LsaAddAccountRights);

static DWORD remove_rights(struct fake_call *call, LSA_HANDLE policy, PSID sid)
{
    json_t *rights = fake_load(&call->arena, "rights");
    if (!holds(policy, POLICY_LOOKUP_NAMES))
        return ERROR_ACCESS_DENIED;
    if (json_object_del(rights, sbx_sid_text(&call->arena, sid)) != 0)
        return ERROR_FILE_NOT_FOUND;
    fake_commit(call, "rights", rights);
    return 0;
}

static NTSTATUS NTAPI fake_LsaRemoveAccountRights(LSA_HANDLE policy, PSID sid, BOOLEAN all,
                                                  LSA_UNICODE_STRING *names, ULONG count)
{
    if (!all || names || count)
        fake_misuse("only the removal of all rights is faked");
    FAKE_CALL(fake_begin_as_administrator, "LsaRemoveAccountRights",
              remove_rights(call, policy, sid));
    return status_of(code);
}
FAKE_IMPORT(LsaRemoveAccountRights);

static DWORD get_role(struct fake_call *call, BYTE **out)
{
    struct sbx_arena *arena = NULL;
    DSROLE_PRIMARY_DOMAIN_INFO_BASIC *info = fake_result_new(1, sizeof *info, &arena);
    info->MachineRole = json_is_true(fake_host(call, "domain_controller"))
                            ? DsRole_RoleBackupDomainController
                            : DsRole_RoleStandaloneWorkstation;
    *out = (BYTE *)info;
    return 0;
}

static DWORD WINAPI fake_DsRoleGetPrimaryDomainInformation(LPCWSTR server,
                                                           DSROLE_PRIMARY_DOMAIN_INFO_LEVEL level,
                                                           BYTE **out)
{
    if (server || level != DsRolePrimaryDomainInfoBasic)
        fake_misuse("only this machine's basic role is faked");
    FAKE_CALL(fake_begin, "DsRoleGetPrimaryDomainInformation", get_role(call, out));
    return code;
}
FAKE_IMPORT(DsRoleGetPrimaryDomainInformation);

static void WINAPI fake_DsRoleFreeMemory(void *memory)
{
    fake_result_free(memory);
}
FAKE_IMPORT(DsRoleFreeMemory);
