/* Logon rights: an account may log on locally, which the runner needs, and in no other way. */
#include "setup/windows/machine.h"

#include <ntsecapi.h>

static const char *const rights[] = {
    "SeInteractiveLogonRight", "SeDenyNetworkLogonRight", "SeDenyRemoteInteractiveLogonRight",
    "SeDenyBatchLogonRight",   "SeDenyServiceLogonRight",
};

static const char *rights_title(const struct sbx_step *step)
{
    return sbx_format(step->machine->arena, "the logon rights of %s", sbx_step_account_name(step));
}

static PSID account_sid(const struct sbx_step *step)
{
    return sbx_account_sid(step->machine->arena, sbx_step_account_sid(step));
}

static bool open_policy(ACCESS_MASK access, LSA_HANDLE *policy, struct sbx_error *err)
{
    LSA_OBJECT_ATTRIBUTES attributes = {0};
    NTSTATUS status = LsaOpenPolicy(NULL, &attributes, access, policy);
    return status == 0 || sbx_fail_native(err, LsaNtStatusToWinError(status), "LsaOpenPolicy");
}

static bool read_rights(const struct sbx_step *step, struct sbx_strings *held,
                        struct sbx_error *err)
{
    struct sbx_arena *arena = step->machine->arena;
    LSA_HANDLE policy = NULL;
    if (!open_policy(POLICY_LOOKUP_NAMES, &policy, err))
        return false;
    LSA_UNICODE_STRING *names = NULL;
    ULONG count = 0;
    DWORD code =
        LsaNtStatusToWinError(LsaEnumerateAccountRights(policy, account_sid(step), &names, &count));
    LsaClose(policy);
    if (code != ERROR_SUCCESS) /* a SID with no rights is "not found" */
        return code == ERROR_FILE_NOT_FOUND ||
               sbx_fail_native(err, code, "LsaEnumerateAccountRights");
    for (ULONG i = 0; i < count; i++)
        sbx_strings_add(arena, held,
                        sbx_narrow_part(arena, names[i].Buffer, names[i].Length / sizeof(wchar_t)));
    LsaFreeMemory(names);
    return true;
}

static enum sbx_item_status rights_check(const struct sbx_step *step, struct sbx_error *why)
{
    struct sbx_strings held = {0};
    if (sbx_step_account_sid(step) && !read_rights(step, &held, why)) {
        if (why->code != ERROR_ACCESS_DENIED)
            return SBX_ITEM_UNKNOWN;
        sbx_fail(why, "only an administrator can read them");
        why->code = ERROR_ACCESS_DENIED;
        return SBX_ITEM_SKIPPED;
    }
    json_object_set_new(step->facts, "rights", sbx_json_texts(held));
    if (held.count == 0)
        return SBX_FOUND(MISSING, sbx_fail(why, "the account has no logon rights"));
    for (size_t i = 0; i < SBX_COUNT(rights); i++) {
        if (!sbx_strings_contain(held, rights[i]))
            return SBX_FOUND(WRONG, sbx_fail(why, "%s is missing", rights[i]));
    }
    return SBX_ITEM_PRESENT;
}

static bool rights_make(const struct sbx_step *step, struct sbx_error *err)
{
    LSA_UNICODE_STRING names[SBX_COUNT(rights)];
    for (size_t i = 0; i < SBX_COUNT(rights); i++) {
        wchar_t *name = sbx_wide(step->machine->arena, rights[i]);
        USHORT size = (USHORT)(wcslen(name) * sizeof *name);
        names[i] = (LSA_UNICODE_STRING){size, (USHORT)(size + sizeof *name), name};
    }
    LSA_HANDLE policy = NULL;
    if (!open_policy(POLICY_LOOKUP_NAMES | POLICY_CREATE_ACCOUNT, &policy, err))
        return false;
    DWORD code = LsaNtStatusToWinError(
        LsaAddAccountRights(policy, account_sid(step), names, (ULONG)SBX_COUNT(names)));
    LsaClose(policy);
    return code == ERROR_SUCCESS || sbx_fail_native(err, code, "LsaAddAccountRights");
}

static bool rights_remove(const struct sbx_step *step, struct sbx_error *err)
{
    LSA_HANDLE policy = NULL;
    if (!open_policy(POLICY_LOOKUP_NAMES, &policy, err))
        return false;
    DWORD code =
        LsaNtStatusToWinError(LsaRemoveAccountRights(policy, account_sid(step), TRUE, NULL, 0));
    LsaClose(policy);
    return code == ERROR_SUCCESS || code == ERROR_FILE_NOT_FOUND ||
           sbx_fail_native(err, code, "LsaRemoveAccountRights");
}

const struct sbx_part sbx_part_rights = {"rights",     true,        rights_title,
                                         rights_check, rights_make, rights_remove};
