#include "sandbox/windows/setup/accounts.h"

#include "access/sid.h"

#include <time.h>

enum {
    NAME_SIZE = 257,
    CLOCK_SLACK_SECONDS = 2, /* the age and both clock readings are rounded */
};

static void free_net_buffer(void *buffer)
{
    if (buffer)
        NetApiBufferFree(buffer);
}

PSID sbx_account_sid(struct sbx_arena *arena, const char *text)
{
    struct sbx_sid *sid = sbx_alloc(arena, 1, sizeof *sid);
    sbx_sid_from_text(text, sid);
    return sid;
}

const char *sbx_account_mark(struct sbx_arena *arena, const struct sbx_setup_state *state)
{
    return sbx_format(arena, "sbx sandbox of %s", state->user_sid);
}

bool sbx_users_group_name(struct sbx_arena *arena, const char **name, struct sbx_error *err)
{
    wchar_t group[NAME_SIZE];
    wchar_t domain[NAME_SIZE];
    DWORD group_size = NAME_SIZE;
    DWORD domain_size = NAME_SIZE;
    SID_NAME_USE use;
    if (!LookupAccountSidW(NULL, (PSID)&sbx_sid_users, group, &group_size, domain, &domain_size,
                           &use))
        return sbx_fail_native(err, GetLastError(), "LookupAccountSidW for the Users group");
    *name = sbx_narrow(arena, group);
    return true;
}

static bool read_groups(struct sbx_arena *arena, const char *name, struct sbx_strings *groups,
                        struct sbx_error *err)
{
    LOCALGROUP_USERS_INFO_0 *entries = NULL;
    DWORD count = 0;
    DWORD total = 0;
    DWORD code = NetUserGetLocalGroups(NULL, sbx_wide(arena, name), 0, 0, (BYTE **)&entries,
                                       MAX_PREFERRED_LENGTH, &count, &total);
    sbx_defer(arena, free_net_buffer, entries);
    if (code != NERR_Success)
        return sbx_fail_native(err, code, "NetUserGetLocalGroups for %s", name);
    for (DWORD i = 0; i < count; i++)
        sbx_strings_add(arena, groups, sbx_narrow(arena, entries[i].lgrui0_name));
    return true;
}

/* Any other group could let the account read more, or change the filters. */
static enum sbx_item_status judge_groups(struct sbx_arena *arena,
                                         const struct sbx_setup_state *state, const char *name,
                                         struct sbx_strings groups, struct sbx_error *why)
{
    const char *users = NULL;
    if (!sbx_users_group_name(arena, &users, why))
        return SBX_ITEM_UNKNOWN;
    for (size_t i = 0; i < groups.count; i++) {
        const char *group = groups.items[i];
        if (!sbx_equal(group, users) && !sbx_equal(group, state->group_name))
            return SBX_FOUND(WRONG, sbx_fail(why, "%s is in the group %s", name, group));
    }
    if (!sbx_strings_contain(groups, users))
        return SBX_FOUND(WRONG, sbx_fail(why, "%s is not in the group %s", name, users));
    return SBX_ITEM_PRESENT;
}

static const char *settings_fault(const USER_INFO_4 *user)
{
    if (user->usri4_flags & UF_ACCOUNTDISABLE)
        return "is disabled";
    if (user->usri4_flags & UF_LOCKOUT)
        return "is locked out";
    if (user->usri4_flags & UF_PASSWD_NOTREQD)
        return "may have an empty password";
    if (!(user->usri4_flags & UF_PASSWD_CANT_CHANGE))
        return "may change its own password";
    if (!(user->usri4_flags & UF_DONT_EXPIRE_PASSWD))
        return "has a password that expires";
    return user->usri4_acct_expires == TIMEQ_FOREVER ? NULL : "has an expiry date";
}

enum sbx_item_status sbx_account_check(struct sbx_arena *arena, const struct sbx_setup_state *state,
                                       enum sbx_account_role role, struct sbx_account_facts *facts,
                                       struct sbx_error *why)
{
    const char *name = state->accounts[role].name;
    USER_INFO_4 *user = NULL;
    int64_t now = time(NULL);
    *facts = (struct sbx_account_facts){0};
    DWORD code = NetUserGetInfo(NULL, sbx_wide(arena, name), 4, (BYTE **)&user);
    if (code == NERR_UserNotFound)
        return SBX_FOUND(MISSING, sbx_fail(why, "there is no account %s", name));
    if (code != NERR_Success) {
        sbx_fail_native(why, code, "NetUserGetInfo for %s", name);
        if (code != ERROR_ACCESS_DENIED)
            return SBX_ITEM_UNKNOWN;
        facts->sid = state->accounts[role].sid;
        return SBX_ITEM_SKIPPED;
    }
    sbx_defer(arena, free_net_buffer, user);
    if (!sbx_equal(sbx_narrow(arena, user->usri4_comment), sbx_account_mark(arena, state)))
        return SBX_FOUND(FOREIGN, sbx_fail(why, "sbx did not create the account %s", name));

    *facts = (struct sbx_account_facts){
        .sid = sbx_sid_text(arena, user->usri4_user_sid),
        .flags = user->usri4_flags,
        .password_age = user->usri4_password_age,
        .bad_password_count = user->usri4_bad_pw_count,
        .password_expired =
            user->usri4_password_expired || (user->usri4_flags & UF_PASSWORD_EXPIRED),
        .password_set = now - user->usri4_password_age,
    };
    const char *fault = settings_fault(user);
    if (!read_groups(arena, name, &facts->groups, why))
        return fault ? SBX_ITEM_UNKNOWN : sbx_item_unless_hidden(SBX_ITEM_UNKNOWN, why);
    if (fault)
        return SBX_FOUND(WRONG, sbx_fail(why, "%s %s", name, fault));
    return judge_groups(arena, state, name, facts->groups, why);
}

bool sbx_account_password_was_changed(const struct sbx_setup_account *account,
                                      const struct sbx_account_facts *facts)
{
    return facts->password_set - CLOCK_SLACK_SECONDS > account->password_set;
}

bool sbx_account_password_is_current(const struct sbx_setup_account *account,
                                     const struct sbx_account_facts *facts, struct sbx_error *why)
{
    if (!sbx_equal(account->sid, facts->sid))
        return sbx_fail(why, "%s is no longer the account that set-up made", account->name);
    if (facts->password_expired)
        return sbx_fail(why, "the password of %s has expired", account->name);
    return true;
}

/* With the computer's name in front, the lookup never asks a domain controller. */
static enum sbx_item_status find_group(struct sbx_arena *arena, const char *name,
                                       struct sbx_sid *sid, struct sbx_error *why)
{
    wchar_t domain[NAME_SIZE];
    DWORD domain_size = NAME_SIZE;
    if (!GetComputerNameW(domain, &domain_size))
        return SBX_FOUND(UNKNOWN, sbx_fail_native(why, GetLastError(), "GetComputerNameW"));
    wchar_t *full = sbx_wide(arena, sbx_format(arena, "%s\\%s", sbx_narrow(arena, domain), name));
    DWORD sid_size = sizeof *sid;
    SID_NAME_USE use;
    domain_size = NAME_SIZE;
    if (!LookupAccountNameW(NULL, full, sid, &sid_size, domain, &domain_size, &use)) {
        DWORD code = GetLastError();
        if (code == ERROR_NONE_MAPPED)
            return SBX_FOUND(MISSING, sbx_fail(why, "there is no group %s", name));
        return SBX_FOUND(UNKNOWN, sbx_fail_native(why, code, "LookupAccountNameW for %s", name));
    }
    if (use != SidTypeAlias)
        return SBX_FOUND(FOREIGN, sbx_fail(why, "%s is not a local group", name));
    return SBX_ITEM_PRESENT;
}

static enum sbx_item_status judge_members(struct sbx_arena *arena, const char *name,
                                          const char *const members[SBX_ACCOUNT_ROLES],
                                          struct sbx_error *why)
{
    LOCALGROUP_MEMBERS_INFO_0 *entries = NULL;
    DWORD count = 0;
    DWORD total = 0;
    DWORD code = NetLocalGroupGetMembers(NULL, sbx_wide(arena, name), 0, (BYTE **)&entries,
                                         MAX_PREFERRED_LENGTH, &count, &total, NULL);
    sbx_defer(arena, free_net_buffer, entries);
    if (code != NERR_Success)
        return SBX_FOUND(UNKNOWN,
                         sbx_fail_native(why, code, "NetLocalGroupGetMembers for %s", name));
    for (DWORD i = 0; i < count; i++) {
        const char *sid = sbx_sid_text(arena, entries[i].lgrmi0_sid);
        if (!sbx_equal(sid, members[SBX_ACCOUNT_OFFLINE]) &&
            !sbx_equal(sid, members[SBX_ACCOUNT_ONLINE]))
            return SBX_FOUND(WRONG, sbx_fail(why, "%s has a stranger in it: %s", name, sid));
    }
    if (count != SBX_ACCOUNT_ROLES)
        return SBX_FOUND(WRONG, sbx_fail(why, "%s lacks a sandbox account", name));
    return SBX_ITEM_PRESENT;
}

enum sbx_item_status sbx_group_check(struct sbx_arena *arena, const struct sbx_setup_state *state,
                                     const char *const members[SBX_ACCOUNT_ROLES], const char **sid,
                                     struct sbx_error *why)
{
    const char *name = state->group_name;
    struct sbx_sid found = {0};
    *sid = NULL;
    enum sbx_item_status status = find_group(arena, name, &found, why);
    if (status != SBX_ITEM_PRESENT)
        return status;

    LOCALGROUP_INFO_1 *group = NULL;
    DWORD code = NetLocalGroupGetInfo(NULL, sbx_wide(arena, name), 1, (BYTE **)&group);
    if (code != NERR_Success) {
        sbx_fail_native(why, code, "NetLocalGroupGetInfo for %s", name);
        if (code != ERROR_ACCESS_DENIED)
            return SBX_ITEM_UNKNOWN;
        if (sbx_equal(sbx_sid_to_text(arena, &found), state->group_sid))
            *sid = state->group_sid;
        return SBX_ITEM_SKIPPED;
    }
    sbx_defer(arena, free_net_buffer, group);
    if (!sbx_equal(sbx_narrow(arena, group->lgrpi1_comment), sbx_account_mark(arena, state)))
        return SBX_FOUND(FOREIGN, sbx_fail(why, "sbx did not create the group %s", name));
    *sid = sbx_sid_to_text(arena, &found);
    return sbx_item_unless_hidden(judge_members(arena, name, members, why), why);
}
