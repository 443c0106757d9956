#include "sandbox/windows/launch/token.h"

#include "sandbox/windows/launch/object_dacl.h"
#include "sandbox/windows/launch/stage.h"

enum {
    CHANGE_NOTIFY_PRIVILEGE = 23, /* the fixed LUID of SeChangeNotifyPrivilege */
    IS_WRITE_RESTRICTED = 0x8,    /* in TOKEN_ACCESS_INFORMATION's Flags */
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

bool sbx_token_sids(struct sbx_arena *arena, HANDLE token, struct sbx_logon_sids *sids,
                    struct sbx_error *err)
{
    const TOKEN_USER *user = sbx_token_query(arena, token, TokenUser, err);
    const TOKEN_GROUPS *groups = user ? sbx_token_query(arena, token, TokenGroups, err) : NULL;
    const DWORD *session = groups ? sbx_token_query(arena, token, TokenSessionId, err) : NULL;
    if (!session)
        return false;
    *sids =
        (struct sbx_logon_sids){.user = sbx_sid_text(arena, user->User.Sid), .session = *session};
    const SID_AND_ATTRIBUTES *group = groups->Groups;
    for (DWORD i = 0; i < groups->GroupCount; i++, group++) {
        /* By its form, since one that was added as a plain group has no SE_GROUP_LOGON_ID. */
        const char *sid = sbx_sid_text(arena, group->Sid);
        if (!sbx_starts_with(sid, "S-1-5-5-"))
            continue;
        if (sids->logon)
            sbx_strings_add(arena, &sids->more_logons, sid);
        else
            sids->logon = sid;
    }
    return sids->logon ||
           sbx_fail(err, "the token of %s has no logon SID, as with the LocalSystem account",
                    sids->user);
}

bool sbx_process_sids(struct sbx_arena *arena, HANDLE process, struct sbx_logon_sids *sids,
                      struct sbx_error *err)
{
    HANDLE token = NULL;
    return open_token(arena, process, TOKEN_QUERY, &token, err) &&
           sbx_token_sids(arena, token, sids, err);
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

struct privileges {
    LUID_AND_ATTRIBUTES *items;
    size_t count;
};

static struct privileges unwanted_privileges(struct sbx_arena *arena, const TOKEN_PRIVILEGES *all)
{
    struct privileges unwanted = {0};
    const LUID_AND_ATTRIBUTES *held = all->Privileges;
    for (DWORD i = 0; i < all->PrivilegeCount; i++, held++)
        if (held->Luid.HighPart != 0 || held->Luid.LowPart != CHANGE_NOTIFY_PRIVILEGE)
            SBX_APPEND(arena, &unwanted, (LUID_AND_ATTRIBUTES){.Luid = held->Luid});
    return unwanted;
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
        ACCESS,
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
        {TokenAccessInformation, "flags"},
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
        .privileges = unwanted_privileges(arena, found[PRIVILEGES]).count,
        .integrity = integrity_of(found[LABEL]),
        .user = sbx_sid_text(arena, ((const TOKEN_USER *)found[USER])->User.Sid),
        .owner = sbx_sid_text(arena, ((const TOKEN_OWNER *)found[OWNER])->Owner),
        .write_restricted =
            (((const TOKEN_ACCESS_INFORMATION *)found[ACCESS])->Flags & IS_WRITE_RESTRICTED) != 0,
    };
    return sbx_token_plan_check(plan, &facts, err) ||
           sbx_add_finding(err, sbx_format(arena, "found the user %s, enabled %s, restricting %s",
                                           facts.user, sbx_join(arena, facts.enabled_groups, " "),
                                           sbx_join(arena, facts.restricting, " ")));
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
    HANDLE source = NULL; /* the new handle gets the rights of this one */
    if (!deny_only || !restricting ||
        !open_token(arena, GetCurrentProcess(), TOKEN_ALL_ACCESS, &source, err))
        return false;
    /* Named one by one, since DISABLE_MAX_PRIVILEGE is documented only to disable them. */
    const TOKEN_PRIVILEGES *held = sbx_token_query(arena, source, TokenPrivileges, err);
    if (!held)
        return false;
    struct privileges deleted = unwanted_privileges(arena, held);
    if (!CreateRestrictedToken(source, plan->flags, (DWORD)plan->deny_only.count, deny_only,
                               (DWORD)deleted.count, deleted.items, (DWORD)plan->restricting.count,
                               restricting, &token->handle))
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
    struct sbx_token_inputs inputs = {.user = own->user,
                                      .logon = own->logon,
                                      .more_logons = own->more_logons,
                                      .run = SBX_CONFINED_SID};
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
