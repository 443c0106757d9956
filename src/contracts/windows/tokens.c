#include "contracts/windows/tokens.h"

#include "contracts/windows/dacls.h"

HANDLE trial_process_token(struct trial *trial, HANDLE process, DWORD rights)
{
    HANDLE token = NULL;
    trial_need_call(trial, OpenProcessToken(process, rights, &token), "OpenProcessToken");
    return sbx_keep_handle(&trial->arena, token);
}

HANDLE trial_own_token(struct trial *trial)
{
    /* A restricted copy gets the rights of this handle. */
    return trial_process_token(trial, GetCurrentProcess(),
                               TOKEN_QUERY | TOKEN_DUPLICATE | TOKEN_ASSIGN_PRIMARY |
                                   TOKEN_ADJUST_DEFAULT | READ_CONTROL | WRITE_DAC);
}

static PSID parse_sid(struct trial *trial, const char *text)
{
    PSID sid = NULL;
    trial_need(trial, sbx_sid_parse(&trial->arena, trial_expand(trial, text), &sid, &trial->err));
    return sid;
}

static SID_AND_ATTRIBUTES *parse_sids(struct trial *trial, const char *list, DWORD *count)
{
    struct sbx_strings texts = sbx_split(&trial->arena, list, ' ');
    SID_AND_ATTRIBUTES *sids = sbx_alloc(&trial->arena, texts.count + 1, sizeof *sids);
    for (size_t i = 0; i < texts.count; i++)
        sids[i].Sid = parse_sid(trial, texts.items[i]);
    *count = (DWORD)texts.count;
    return texts.count ? sids : NULL;
}

static LUID_AND_ATTRIBUTES *unwanted_privileges(struct trial *trial, HANDLE source, DWORD *count)
{
    TOKEN_PRIVILEGES *held = trial_token_query(trial, source, TokenPrivileges);
    LUID_AND_ATTRIBUTES *list = held->Privileges;
    *count = 0;
    for (DWORD i = 0; i < held->PrivilegeCount; i++)
        if (list[i].Luid.LowPart != CHANGE_NOTIFY_PRIVILEGE)
            list[(*count)++] = list[i];
    return *count ? list : NULL;
}

HANDLE trial_token(struct trial *trial, struct trial_token wish)
{
    DWORD disabled_count = 0;
    DWORD restricting_count = 0;
    SID_AND_ATTRIBUTES *disabled = parse_sids(
        trial, sbx_format(&trial->arena, "S-1-5-32-544 %s", wish.deny_only ? wish.deny_only : ""),
        &disabled_count);
    SID_AND_ATTRIBUTES *restricting =
        parse_sids(trial, wish.restricting ? wish.restricting : "", &restricting_count);
    DWORD flags = LUA_TOKEN | (restricting && !wish.restricts_reads ? WRITE_RESTRICTED : 0);
    HANDLE source = wish.source ? wish.source : trial_own_token(trial);
    DWORD deleted_count = 0;
    LUID_AND_ATTRIBUTES *deleted = unwanted_privileges(trial, source, &deleted_count);
    HANDLE token = NULL;
    trial_need_call(trial,
                    CreateRestrictedToken(source, flags, disabled_count, disabled, deleted_count,
                                          deleted, restricting_count, restricting, &token),
                    "CreateRestrictedToken");
    sbx_keep_handle(&trial->arena, token);
    PSID level =
        ((TOKEN_MANDATORY_LABEL *)trial_token_query(trial, token, TokenIntegrityLevel))->Label.Sid;
    if (*GetSidSubAuthority(level, 0) > SECURITY_MANDATORY_MEDIUM_RID)
        trial_note_failure(trial, "lowering the token's integrity",
                           trial_set_integrity(token, SECURITY_MANDATORY_MEDIUM_RID));
    return token;
}

HANDLE trial_restrict(struct trial *trial, const char *restricting)
{
    return trial_token(trial, (struct trial_token){.restricting = restricting});
}

HANDLE trial_command_token(struct trial *trial, const char *restricting)
{
    return trial_make_runnable(trial, trial_restrict(trial, restricting));
}

HANDLE trial_make_runnable(struct trial *trial, HANDLE token)
{
    /* These have contracts of their own, and the rest may still say something without them. */
    trial_note_failure(trial, "setting the token's owner", trial_set_owner(trial, token, "{user}"));
    trial_note_failure(trial, "setting the token's default DACL",
                       trial_set_default_dacl(trial, token, COMMAND_DACL));
    trial_set_dacl(trial, token, COMMAND_DACL);
    return token;
}

void *trial_token_query(struct trial *trial, HANDLE token, TOKEN_INFORMATION_CLASS which)
{
    void *information = sbx_token_query(&trial->arena, token, which, &trial->err);
    trial_need(trial, information != NULL);
    return information;
}

const char *trial_token_sid(struct trial *trial, HANDLE token, TOKEN_INFORMATION_CLASS which)
{
    /* All three structures start with the SID. */
    return sbx_sid_text(&trial->arena, *(PSID *)trial_token_query(trial, token, which));
}

const char *trial_token_groups(struct trial *trial, HANDLE token, TOKEN_INFORMATION_CLASS which,
                               DWORD attributes)
{
    const TOKEN_GROUPS *groups = sbx_token_query(&trial->arena, token, which, &trial->err);
    if (!groups)
        return trial_code_text(&trial->arena, trial->err.code);
    const SID_AND_ATTRIBUTES *group = groups->Groups;
    struct sbx_strings sids = {0};
    for (DWORD i = 0; i < groups->GroupCount; i++, group++)
        if ((group->Attributes & attributes) == attributes)
            sbx_strings_add(&trial->arena, &sids, sbx_sid_text(&trial->arena, group->Sid));
    sbx_strings_sort(sids);
    return sids.count ? sbx_join(&trial->arena, sids, " ") : "none";
}

const char *trial_logon_sid(struct trial *trial, HANDLE token)
{
    const char *sids = trial_token_groups(trial, token, TokenGroups, SE_GROUP_LOGON_ID);
    return sbx_starts_with(sids, "S-") ? sbx_split(&trial->arena, sids, ' ').items[0] : NULL;
}

const char *trial_default_dacl(struct trial *trial, HANDLE token)
{
    const TOKEN_DEFAULT_DACL *stored = trial_token_query(trial, token, TokenDefaultDacl);
    return trial_acl_text(trial, stored->DefaultDacl);
}

DWORD trial_set_owner(struct trial *trial, HANDLE token, const char *sid)
{
    TOKEN_OWNER owner = {parse_sid(trial, sid)};
    return trial_code(SetTokenInformation(token, TokenOwner, &owner, sizeof owner));
}

DWORD trial_set_integrity(HANDLE token, DWORD level)
{
    SID sid = {SID_REVISION, 1, {SECURITY_MANDATORY_LABEL_AUTHORITY}, {level}};
    TOKEN_MANDATORY_LABEL label = {.Label = {&sid, SE_GROUP_INTEGRITY}};
    return trial_code(
        SetTokenInformation(token, TokenIntegrityLevel, &label, sizeof label + sizeof sid));
}

DWORD trial_set_default_dacl(struct trial *trial, HANDLE token, const char *sddl)
{
    TOKEN_DEFAULT_DACL value = {trial_acl_of(trial_attributes(trial, sddl)->lpSecurityDescriptor)};
    return trial_code(SetTokenInformation(token, TokenDefaultDacl, &value, sizeof value));
}

void trial_act_as(struct trial *trial, HANDLE token)
{
    trial_need_call(trial, !token || ImpersonateLoggedOnUser(token), "ImpersonateLoggedOnUser");
}

void trial_revert(struct trial *trial, HANDLE token)
{
    trial_need_call(trial, !token || RevertToSelf(), "RevertToSelf");
}
