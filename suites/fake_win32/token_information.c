/* Reading and changing what a token holds. */
#include "fake_win32/processes.h"

#include <string.h>

#define LABEL_ATTRIBUTES (SE_GROUP_INTEGRITY | SE_GROUP_INTEGRITY_ENABLED)

/* An answer is built here, with pointers to where it will lie in the caller's buffer. */
struct answer {
    _Alignas(void *) char bytes[64 * 1024];
    size_t size;
    char *home;
};

static void *add_bytes(struct answer *answer, const void *bytes, size_t size)
{
    if (size > sizeof answer->bytes - answer->size)
        fake_misuse("a token is too large");
    memcpy(answer->bytes + answer->size, bytes, size);
    answer->size += size;
    return answer->home + answer->size - size;
}

static PSID add_sid(struct answer *answer, const char *text)
{
    struct sbx_sid sid = {0};
    sbx_sid_from_text(text, &sid);
    return add_bytes(answer, &sid, sbx_sid_size(&sid));
}

static void answer_one(struct answer *answer, const char *sid, DWORD attributes)
{
    answer->size = sizeof(SID_AND_ATTRIBUTES);
    *(SID_AND_ATTRIBUTES *)answer->bytes = (SID_AND_ATTRIBUTES){add_sid(answer, sid), attributes};
}

static void answer_groups(struct answer *answer, const json_t *enabled, size_t skipped,
                          const json_t *deny_only)
{
    TOKEN_GROUPS *groups = (TOKEN_GROUPS *)answer->bytes;
    SID_AND_ATTRIBUTES *group = groups->Groups;
    size_t allowing = json_array_size(enabled) - skipped;
    groups->GroupCount = (DWORD)(allowing + json_array_size(deny_only));
    answer->size = offsetof(TOKEN_GROUPS, Groups) + groups->GroupCount * sizeof *group;
    for (size_t i = 0; i < groups->GroupCount; i++, group++) {
        const char *sid = json_string_value(i < allowing ? json_array_get(enabled, i + skipped)
                                                         : json_array_get(deny_only, i - allowing));
        group->Sid = add_sid(answer, sid);
        group->Attributes = i < allowing ? SE_GROUP_ENABLED : SE_GROUP_USE_FOR_DENY_ONLY;
        if (sbx_starts_with(sid, "S-1-5-5-"))
            group->Attributes |= SE_GROUP_LOGON_ID;
    }
}

static void answer_privileges(struct answer *answer, const json_t *names)
{
    DWORD count = (DWORD)json_array_size(names);
    add_bytes(answer, &count, sizeof count);
    for (size_t i = 0; i < count; i++) {
        LUID_AND_ATTRIBUTES privilege = {0};
        LookupPrivilegeValueA(NULL, json_string_value(json_array_get(names, i)), &privilege.Luid);
        add_bytes(answer, &privilege, sizeof privilege);
    }
}

static void answer_default_dacl(struct answer *answer, const char *hex)
{
    struct sbx_descriptor descriptor = fake_descriptor_of_hex(hex);
    struct sbx_buffer acl = {0};
    struct sbx_error err;
    sbx_acl_write(&fake_heap, &descriptor.dacl, &acl, &err);
    answer->size = sizeof(TOKEN_DEFAULT_DACL);
    ((TOKEN_DEFAULT_DACL *)answer->bytes)->DefaultDacl = add_bytes(answer, acl.data, acl.size);
}

/* False for a class that Wine answers. */
static bool build(struct answer *answer, const json_t *token, TOKEN_INFORMATION_CLASS which)
{
    int integrity = (int)json_integer_value(json_object_get(token, "integrity"));
    DWORD elevated = integrity > SECURITY_MANDATORY_MEDIUM_RID;
    DWORD session = (DWORD)json_integer_value(json_object_get(token, "session"));
    TOKEN_ACCESS_INFORMATION access = {
        .Flags = json_is_true(json_object_get(token, "write_restricted")) ? WRITE_RESTRICTED : 0};
    if (which == TokenUser || which == TokenOwner)
        answer_one(answer, sbx_json_get_text(token, which == TokenUser ? "user" : "owner"), 0);
    else if (which == TokenIntegrityLevel)
        answer_one(answer, sbx_format(&fake_heap, "S-1-16-%d", integrity), LABEL_ATTRIBUTES);
    else if (which == TokenGroups)
        answer_groups(answer, json_object_get(token, "enabled"), 1,
                      json_object_get(token, "deny_only"));
    else if (which == TokenRestrictedSids)
        answer_groups(answer, json_object_get(token, "restricting"), 0, NULL);
    else if (which == TokenPrivileges)
        answer_privileges(answer, json_object_get(token, "privileges"));
    else if (which == TokenDefaultDacl)
        answer_default_dacl(answer, sbx_json_get_text(token, "default_dacl"));
    else if (which == TokenElevation)
        add_bytes(answer, &elevated, sizeof elevated);
    else if (which == TokenAccessInformation)
        add_bytes(answer, &access, sizeof access);
    else if (which == TokenSessionId && session)
        add_bytes(answer, &session, sizeof session);
    return answer->size > 0;
}

static BOOL WINAPI fake_GetTokenInformation(HANDLE handle, TOKEN_INFORMATION_CLASS which,
                                            void *buffer, DWORD size, DWORD *needed)
{
    /* Asking for the size does not count as a call of its own. */
    if (size > 0 && fake_fails("GetTokenInformation"))
        return FALSE;
    const json_t *token = fake_token_of(handle);
    struct answer answer = {.home = buffer};
    if (!token || !build(&answer, token, which))
        return FAKE_REAL(L"advapi32.dll", GetTokenInformation)(handle, which, buffer, size, needed);
    if (!fake_handle_has(handle, TOKEN_QUERY))
        return fake_refuse(ERROR_ACCESS_DENIED);
    *needed = (DWORD)answer.size;
    if (size < answer.size)
        return fake_refuse(ERROR_INSUFFICIENT_BUFFER);
    memcpy(buffer, answer.bytes, answer.size);
    return TRUE;
}
FAKE_IMPORT(GetTokenInformation);

static DWORD set_owner(json_t *token, const TOKEN_OWNER *owner)
{
    const char *sid = sbx_sid_text(&fake_heap, owner->Owner);
    if (!sbx_equal(sid, sbx_json_get_text(token, "user")))
        return ERROR_INVALID_OWNER;
    if (!fake_quirk("ignores", "owner"))
        json_object_set_new(token, "owner", json_string(sid));
    return ERROR_SUCCESS;
}

static DWORD set_integrity(json_t *token, const TOKEN_MANDATORY_LABEL *label)
{
    DWORD level = *GetSidSubAuthority(label->Label.Sid, 0);
    if (level > json_integer_value(json_object_get(token, "integrity")))
        return ERROR_PRIVILEGE_NOT_HELD;
    if (!fake_quirk("ignores", "integrity"))
        json_object_set_new(token, "integrity", json_integer(level));
    return ERROR_SUCCESS;
}

static DWORD set_default_dacl(json_t *token, const TOKEN_DEFAULT_DACL *value)
{
    enum {
        ROOM = 1024
    }; /* a token keeps little space for it */
    struct sbx_descriptor descriptor = {.has_dacl = true};
    struct sbx_error err;
    if (!sbx_acl_read(&fake_heap, value->DefaultDacl, value->DefaultDacl->AclSize, &descriptor.dacl,
                      &err))
        return ERROR_INVALID_ACL;
    if (value->DefaultDacl->AclSize > ROOM)
        return ERROR_ALLOTTED_SPACE_EXCEEDED;
    fake_rearrange(&descriptor.dacl);
    if (!fake_quirk("ignores", "default_dacl"))
        json_object_set_new(token, "default_dacl",
                            json_string(fake_hex_of_descriptor(&descriptor)));
    return ERROR_SUCCESS;
}

static BOOL WINAPI fake_SetTokenInformation(HANDLE handle, TOKEN_INFORMATION_CLASS which,
                                            void *value, DWORD size)
{
    if (fake_fails("SetTokenInformation"))
        return FALSE;
    json_t *token = fake_token_of(handle);
    DWORD error = ERROR_INVALID_PARAMETER;
    if (!token || !fake_handle_has(handle, TOKEN_ADJUST_DEFAULT))
        error = ERROR_ACCESS_DENIED;
    else if (which == TokenOwner && size >= sizeof(TOKEN_OWNER))
        error = set_owner(token, value);
    else if (which == TokenIntegrityLevel && size >= sizeof(TOKEN_MANDATORY_LABEL))
        error = set_integrity(token, value);
    else if (which == TokenDefaultDacl && size >= sizeof(TOKEN_DEFAULT_DACL))
        error = set_default_dacl(token, value);
    if (error)
        return fake_refuse(error);
    fake_token_save(handle, token);
    return TRUE;
}
FAKE_IMPORT(SetTokenInformation);
