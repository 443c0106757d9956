#include "sandbox/windows/launch/token.h"

#include "sandbox/windows/launch/object_dacl.h"

enum {
    CHANGE_NOTIFY_PRIVILEGE = 23 /* the fixed LUID of SeChangeNotifyPrivilege */
};

static bool advise(struct sbx_error *err)
{
    return sbx_advise(err, "token.restricted",
                      "sbx starts no command without a restricted token that it has read back. It "
                      "needs real Windows and a user's logon session, outside any other sandbox.");
}

static bool open_token(struct sbx_arena *arena, HANDLE process, DWORD rights, HANDLE *token,
                       struct sbx_error *err)
{
    if (!OpenProcessToken(process, rights, token))
        return sbx_fail_native(err, GetLastError(), "cannot open a process's token");
    sbx_keep_handle(arena, *token);
    return true;
}

bool sbx_process_sids(struct sbx_arena *arena, HANDLE process, struct sbx_logon_sids *sids,
                      struct sbx_error *err)
{
    HANDLE token = NULL;
    if (!open_token(arena, process, TOKEN_QUERY, &token, err))
        return false;
    const TOKEN_USER *user = sbx_token_query(arena, token, TokenUser, err);
    const TOKEN_GROUPS *groups = user ? sbx_token_query(arena, token, TokenGroups, err) : NULL;
    if (!groups)
        return false;
    sids->user = sbx_sid_text(arena, user->User.Sid);
    const SID_AND_ATTRIBUTES *group = groups->Groups;
    for (DWORD i = 0; i < groups->GroupCount; i++, group++) {
        if ((group->Attributes & SE_GROUP_LOGON_ID) == SE_GROUP_LOGON_ID) {
            sids->logon = sbx_sid_text(arena, group->Sid);
            return true;
        }
    }
    return sbx_fail(err, "the process's token has no logon SID, as with the LocalSystem account");
}

bool sbx_own_sids(struct sbx_arena *arena, struct sbx_logon_sids *own, struct sbx_error *err)
{
    return sbx_process_sids(arena, GetCurrentProcess(), own, err) || advise(err);
}

static uint32_t integrity_of(const TOKEN_MANDATORY_LABEL *label)
{
    PSID sid = label->Label.Sid;
    return *GetSidSubAuthority(sid, *GetSidSubAuthorityCount(sid) - 1U);
}

static struct sbx_strings allowing_sids(struct sbx_arena *arena, const TOKEN_GROUPS *groups)
{
    struct sbx_strings sids = {0};
    const SID_AND_ATTRIBUTES *group = groups->Groups;
    for (DWORD i = 0; i < groups->GroupCount; i++, group++)
        if (!(group->Attributes & SE_GROUP_USE_FOR_DENY_ONLY))
            sbx_strings_add(arena, &sids, sbx_sid_text(arena, group->Sid));
    return sids;
}

static size_t count_privileges(const TOKEN_PRIVILEGES *privileges)
{
    size_t count = 0;
    const LUID_AND_ATTRIBUTES *held = privileges->Privileges;
    for (DWORD i = 0; i < privileges->PrivilegeCount; i++, held++)
        count += held->Luid.HighPart != 0 || held->Luid.LowPart != CHANGE_NOTIFY_PRIVILEGE;
    return count;
}

static bool fail_read_back(const char *part, struct sbx_error *err)
{
    return sbx_fail_native(err, err->code, "the read-back of the restricted token failed at its %s",
                           part);
}

static bool read_back(struct sbx_arena *arena, HANDLE token, const struct sbx_token_plan *plan,
                      struct sbx_error *err)
{
    enum {
        RESTRICTING,
        GROUPS,
        PRIVILEGES,
        LABEL,
        USER,
        OWNER,
        PARTS
    };
    static const struct {
        TOKEN_INFORMATION_CLASS which;
        const char *name;
    } parts[PARTS] = {
        {TokenRestrictedSids, "restricting SIDs"},
        {TokenGroups, "groups"},
        {TokenPrivileges, "privileges"},
        {TokenIntegrityLevel, "integrity level"},
        {TokenUser, "user"},
        {TokenOwner, "owner"},
    };
    const void *found[PARTS];
    for (size_t i = 0; i < PARTS; i++) {
        found[i] = sbx_token_query(arena, token, parts[i].which, err);
        if (!found[i])
            return fail_read_back(parts[i].name, err);
    }
    struct sbx_token_facts facts = {
        .restricting = allowing_sids(arena, found[RESTRICTING]),
        .enabled_groups = allowing_sids(arena, found[GROUPS]),
        .privileges = count_privileges(found[PRIVILEGES]),
        .integrity = integrity_of(found[LABEL]),
        .user = sbx_sid_text(arena, ((const TOKEN_USER *)found[USER])->User.Sid),
        .owner = sbx_sid_text(arena, ((const TOKEN_OWNER *)found[OWNER])->Owner),
    };
    return sbx_token_plan_check(plan, &facts, err);
}

static SID_AND_ATTRIBUTES *parse_sids(struct sbx_arena *arena, struct sbx_strings texts,
                                      struct sbx_error *err)
{
    SID_AND_ATTRIBUTES *sids = sbx_alloc(arena, texts.count, sizeof *sids);
    for (size_t i = 0; i < texts.count; i++)
        if (!sbx_sid_parse(arena, texts.items[i], &sids[i].Sid, err))
            return NULL;
    return sids;
}

static bool create(struct sbx_arena *arena, struct sbx_restricted_token *token,
                   struct sbx_error *err)
{
    const struct sbx_token_plan *plan = &token->plan;
    SID_AND_ATTRIBUTES *deny_only = parse_sids(arena, plan->deny_only, err);
    SID_AND_ATTRIBUTES *restricting = parse_sids(arena, plan->restricting, err);
    /* The new handle gets the rights of this one. */
    DWORD rights = TOKEN_DUPLICATE | TOKEN_ASSIGN_PRIMARY | SBX_TOKEN_DACL_RIGHTS;
    HANDLE source = NULL;
    if (!deny_only || !restricting || !open_token(arena, GetCurrentProcess(), rights, &source, err))
        return false;
    if (!CreateRestrictedToken(source, plan->flags, (DWORD)plan->deny_only.count, deny_only, 0,
                               NULL, (DWORD)plan->restricting.count, restricting, &token->handle))
        return sbx_fail_native(err, GetLastError(), "cannot create the restricted token");
    sbx_keep_handle(arena, token->handle);
    /* Asked at once, so that a machine which only pretends is named for that. */
    const TOKEN_GROUPS *stored = sbx_token_query(arena, token->handle, TokenRestrictedSids, err);
    if (!stored)
        return fail_read_back("restricting SIDs", err);
    return stored->GroupCount > 0 ||
           sbx_fail(err,
                    "the read-back of the restricted token failed: it has no restricting SIDs");
}

/* An administrator's token makes Administrators the owner of new objects. */
static bool set_owner(struct sbx_arena *arena, const struct sbx_restricted_token *token,
                      struct sbx_error *err)
{
    TOKEN_OWNER owner = {0};
    if (!sbx_sid_parse(arena, token->plan.user, &owner.Owner, err))
        return false;
    if (!SetTokenInformation(token->handle, TokenOwner, &owner, sizeof owner))
        return sbx_fail_native(err, GetLastError(), "cannot set the restricted token's owner");
    return true;
}

static bool lower_integrity(struct sbx_arena *arena, const struct sbx_restricted_token *token,
                            struct sbx_error *err)
{
    const TOKEN_MANDATORY_LABEL *now =
        sbx_token_query(arena, token->handle, TokenIntegrityLevel, err);
    if (!now)
        return false;
    if (integrity_of(now) <= token->plan.integrity)
        return true;
    SID level = {SID_REVISION, 1, {SECURITY_MANDATORY_LABEL_AUTHORITY}, {token->plan.integrity}};
    TOKEN_MANDATORY_LABEL label = {.Label = {&level, SE_GROUP_INTEGRITY}};
    if (!SetTokenInformation(token->handle, TokenIntegrityLevel, &label,
                             sizeof label + sizeof level))
        return sbx_fail_native(err, GetLastError(),
                               "cannot lower the restricted token's integrity");
    return true;
}

bool sbx_token_restrict(struct sbx_arena *arena, const struct sbx_token_inputs *inputs,
                        struct sbx_restricted_token *token, struct sbx_error *err)
{
    token->plan = sbx_token_plan_make(arena, inputs);
    if (!create(arena, token, err) || !set_owner(arena, token, err) ||
        !lower_integrity(arena, token, err) || !read_back(arena, token->handle, &token->plan, err))
        return advise(err);
    struct sbx_securable object = {.handle = token->handle, .name = "the restricted token"};
    return sbx_token_dacls_set(arena, object, token->plan.default_dacl, err) || advise(err);
}

bool sbx_token_trial(const struct sbx_logon_sids *own, struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    struct sbx_token_inputs inputs = {
        .user = own->user, .logon = own->logon, .run = SBX_CONFINED_SID};
    struct sbx_restricted_token token;
    bool restricted = sbx_token_restrict(&scratch, &inputs, &token, err);
    sbx_arena_free(&scratch);
    return restricted;
}

bool sbx_process_token_confirm(struct sbx_arena *arena, HANDLE process,
                               const struct sbx_token_plan *plan, struct sbx_error *err)
{
    struct sbx_securable token = {.name = "the command's token"};
    return (open_token(arena, process, SBX_TOKEN_DACL_RIGHTS, &token.handle, err) &&
            read_back(arena, token.handle, plan, err) &&
            sbx_token_default_dacl_check(arena, token, plan->default_dacl, err) &&
            sbx_dacl_set(arena, token, plan->default_dacl, err)) ||
           advise(err);
}
