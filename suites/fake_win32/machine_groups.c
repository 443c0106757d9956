/* Local groups, and name lookups. state/groups.json: {name: {"sid", "comment"}}.
 * state/members.json: {"<group's SID> <member's SID>": true}. */
#include "fake_win32/machine_call.h"

#include <lm.h>
#include <string.h>
#include <wchar.h>

json_t *fake_all_groups(struct fake_call *call)
{
    json_t *groups = fake_load(&call->arena, "groups");
    const char *users = json_string_value(fake_host(call, "users_group"));
    json_object_set_new(groups, users ? users : "Users", json_pack("{s:s}", "sid", FAKE_USERS_SID));
    json_object_set_new(groups, "Administrators", json_pack("{s:s}", "sid", "S-1-5-32-544"));
    return groups;
}

static const char *membership(struct fake_call *call, const char *group, const char *member)
{
    return sbx_format(&call->arena, "%s %s", group, member);
}

struct sbx_strings fake_groups_of(struct fake_call *call, const char *sid)
{
    json_t *members = fake_load(&call->arena, "members");
    json_t *groups = fake_all_groups(call);
    struct sbx_strings names = {0};
    const char *name;
    json_t *group;
    json_object_foreach(groups, name, group)
    {
        if (json_object_get(members, membership(call, sbx_json_get_text(group, "sid"), sid)))
            sbx_strings_add(&call->arena, &names, name);
    }
    return names;
}

static void drop_matching(json_t *members, const char *pattern)
{
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(members, next, key, value)
    {
        if (sbx_glob_matches(pattern, key, false))
            json_object_del(members, key);
    }
}

void fake_drop_memberships(struct fake_call *call, const char *sid)
{
    json_t *members = fake_load(&call->arena, "members");
    drop_matching(members, membership(call, sid, "*"));
    drop_matching(members, membership(call, "*", sid));
    fake_commit(call, "members", members);
}

static json_t *find_group(struct fake_call *call, const wchar_t *name)
{
    return json_object_get(fake_all_groups(call), sbx_narrow(&call->arena, name));
}

static DWORD add_group(struct fake_call *call, const LOCALGROUP_INFO_1 *info)
{
    const char *name = sbx_narrow(&call->arena, info->lgrpi1_name);
    if (find_group(call, info->lgrpi1_name))
        return ERROR_ALIAS_EXISTS;
    if (json_object_get(fake_load(&call->arena, "users"), name))
        return NERR_UserExists;
    json_t *groups = fake_load(&call->arena, "groups");
    json_object_set_new(groups, name,
                        json_pack("{s:s, s:s?}", "sid", fake_new_sid(call), "comment",
                                  sbx_narrow(&call->arena, info->lgrpi1_comment)));
    fake_commit(call, "groups", groups);
    return NERR_Success;
}

static void require_level(const wchar_t *server, DWORD level, DWORD known)
{
    if (server || level != known)
        fake_misuse("a call to another computer, or at a level that is not faked");
}

static NET_API_STATUS WINAPI fake_NetLocalGroupAdd(LPCWSTR server, DWORD level, BYTE *info,
                                                   DWORD *field)
{
    (void)field;
    require_level(server, level, 1);
    FAKE_CALL(fake_begin_as_administrator, "NetLocalGroupAdd", add_group(call, (void *)info));
    return code;
}
FAKE_IMPORT(NetLocalGroupAdd);

static DWORD delete_group(struct fake_call *call, const wchar_t *name)
{
    json_t *group = find_group(call, name);
    if (!group)
        return NERR_GroupNotFound;
    json_t *groups = fake_load(&call->arena, "groups");
    json_object_del(groups, sbx_narrow(&call->arena, name));
    fake_drop_memberships(call, sbx_json_get_text(group, "sid"));
    fake_commit(call, "groups", groups);
    return NERR_Success;
}

static NET_API_STATUS WINAPI fake_NetLocalGroupDel(LPCWSTR server, LPCWSTR name)
{
    require_level(server, 0, 0);
    FAKE_CALL(fake_begin_as_administrator, "NetLocalGroupDel", delete_group(call, name));
    return code;
}
FAKE_IMPORT(NetLocalGroupDel);

static DWORD get_group(struct fake_call *call, const wchar_t *name, BYTE **out)
{
    json_t *group = find_group(call, name);
    if (!group)
        return NERR_GroupNotFound;
    struct sbx_arena *arena = NULL;
    LOCALGROUP_INFO_1 *info = fake_result_new(1, sizeof *info, &arena);
    info->lgrpi1_comment = sbx_wide(arena, sbx_json_get_text(group, "comment"));
    *out = (BYTE *)info;
    return NERR_Success;
}

static NET_API_STATUS WINAPI fake_NetLocalGroupGetInfo(LPCWSTR server, LPCWSTR name, DWORD level,
                                                       BYTE **out)
{
    require_level(server, level, 1);
    FAKE_CALL(fake_begin_reading_accounts, "NetLocalGroupGetInfo", get_group(call, name, out));
    return code;
}
FAKE_IMPORT(NetLocalGroupGetInfo);

static DWORD get_members(struct fake_call *call, const wchar_t *name, BYTE **out, DWORD *count)
{
    json_t *group = find_group(call, name);
    if (!group)
        return ERROR_NO_SUCH_ALIAS;
    const char *prefix = membership(call, sbx_json_get_text(group, "sid"), "");
    json_t *members = fake_load(&call->arena, "members");
    struct sbx_arena *arena = NULL;
    LOCALGROUP_MEMBERS_INFO_0 *list =
        fake_result_new(json_object_size(members), sizeof *list, &arena);
    const char *key;
    json_t *value;
    json_object_foreach(members, key, value)
    {
        if (sbx_starts_with(key, prefix))
            list[(*count)++].lgrmi0_sid = fake_sid(arena, key + strlen(prefix));
    }
    *out = (BYTE *)list;
    return NERR_Success;
}

static NET_API_STATUS WINAPI fake_NetLocalGroupGetMembers(LPCWSTR server, LPCWSTR name, DWORD level,
                                                          BYTE **out, DWORD most, DWORD *count,
                                                          DWORD *total, DWORD_PTR *resume)
{
    (void)most, (void)resume;
    require_level(server, level, 0);
    *count = 0;
    FAKE_CALL(fake_begin_reading_accounts, "NetLocalGroupGetMembers",
              get_members(call, name, out, count));
    *total = *count;
    return code;
}
FAKE_IMPORT(NetLocalGroupGetMembers);

enum edit {
    ADD,
    DELETE_THESE,
    SET
};

static DWORD edit_members(struct fake_call *call, enum edit edit, const wchar_t *name,
                          const LOCALGROUP_MEMBERS_INFO_0 *list, DWORD count)
{
    const char *group = sbx_json_get_text(find_group(call, name), "sid");
    if (!group)
        return NERR_GroupNotFound;
    json_t *members = fake_load(&call->arena, "members");
    if (edit == SET)
        drop_matching(members, membership(call, group, "*"));
    for (DWORD i = 0; i < count; i++) {
        const char *sid = sbx_sid_text(&call->arena, list[i].lgrmi0_sid);
        if (!sid)
            return ERROR_NO_SUCH_MEMBER;
        const char *key = membership(call, group, sid);
        if (edit == DELETE_THESE && json_object_del(members, key) != 0)
            return ERROR_MEMBER_NOT_IN_ALIAS;
        if (edit != DELETE_THESE && json_object_get(members, key))
            return ERROR_MEMBER_IN_ALIAS;
        if (edit != DELETE_THESE)
            json_object_set_new(members, key, json_true());
    }
    fake_commit(call, "members", members);
    return NERR_Success;
}

#define FAKE_MEMBER_EDIT(function, edit)                                                           \
    static NET_API_STATUS WINAPI fake_##function(LPCWSTR server, LPCWSTR name, DWORD level,        \
                                                 BYTE *list, DWORD count)                          \
    {                                                                                              \
        require_level(server, level, 0);                                                           \
        FAKE_CALL(fake_begin_as_administrator, #function,                                          \
                  edit_members(call, edit, name, (void *)list, count));                            \
        return code;                                                                               \
    }                                                                                              \
    FAKE_IMPORT(function)

FAKE_MEMBER_EDIT(NetLocalGroupAddMembers, ADD);
FAKE_MEMBER_EDIT(NetLocalGroupDelMembers, DELETE_THESE);
FAKE_MEMBER_EDIT(NetLocalGroupSetMembers, SET);

static DWORD get_groups(struct fake_call *call, const wchar_t *name, BYTE **out, DWORD *count)
{
    json_t *user =
        json_object_get(fake_load(&call->arena, "users"), sbx_narrow(&call->arena, name));
    if (!user)
        return NERR_UserNotFound;
    struct sbx_strings names = fake_groups_of(call, sbx_json_get_text(user, "sid"));
    struct sbx_arena *arena = NULL;
    LOCALGROUP_USERS_INFO_0 *list = fake_result_new(names.count, sizeof *list, &arena);
    for (; *count < names.count; (*count)++)
        list[*count].lgrui0_name = sbx_wide(arena, names.items[*count]);
    *out = (BYTE *)list;
    return NERR_Success;
}

static NET_API_STATUS WINAPI fake_NetUserGetLocalGroups(LPCWSTR server, LPCWSTR name, DWORD level,
                                                        DWORD flags, BYTE **out, DWORD most,
                                                        DWORD *count, DWORD *total)
{
    (void)flags, (void)most;
    require_level(server, level, 0);
    *count = 0;
    FAKE_CALL(fake_begin_reading_accounts, "NetUserGetLocalGroups",
              get_groups(call, name, out, count));
    *total = *count;
    return code;
}
FAKE_IMPORT(NetUserGetLocalGroups);

struct principal {
    const char *name;
    const char *sid;
    SID_NAME_USE use;
};

static bool find_in(json_t *table, SID_NAME_USE use, struct principal *wanted)
{
    const char *name;
    json_t *entry;
    json_object_foreach(table, name, entry)
    {
        const char *sid = sbx_json_get_text(entry, "sid");
        if (sbx_equal_ignoring_case(name, wanted->name) || sbx_equal(sid, wanted->sid)) {
            *wanted = (struct principal){name, sid, use};
            return true;
        }
    }
    return false;
}

static bool find_principal(struct fake_call *call, struct principal *wanted)
{
    json_t *users = fake_load(&call->arena, "users");
    json_object_set_new(users, "user", json_pack("{s:s}", "sid", FAKE_USER_SID));
    return find_in(users, SidTypeUser, wanted) ||
           find_in(fake_all_groups(call), SidTypeAlias, wanted);
}

/* Sizes are in characters: with the NUL on failure, without it on success. */
static bool give_text(const wchar_t *text, wchar_t *out, DWORD *size)
{
    DWORD length = (DWORD)wcslen(text);
    bool fits = *size > length;
    if (fits)
        wmemcpy(out, text, length + 1);
    *size = length + !fits;
    return fits;
}

static DWORD look_up_name(struct fake_call *call, const wchar_t *name, PSID sid, DWORD *size,
                          SID_NAME_USE *use)
{
    const wchar_t *separator = wcschr(name, L'\\');
    struct principal found = {.name = sbx_narrow(&call->arena, separator ? separator + 1 : name)};
    if (!find_principal(call, &found))
        return ERROR_NONE_MAPPED;
    PSID value = fake_sid(&call->arena, found.sid);
    DWORD room = *size;
    *size = GetLengthSid(value);
    *use = found.use;
    return room >= *size && CopySid(room, sid, value) ? 0 : ERROR_INSUFFICIENT_BUFFER;
}

static BOOL WINAPI fake_LookupAccountNameW(LPCWSTR server, LPCWSTR name, PSID sid, DWORD *size,
                                           LPWSTR domain, DWORD *domain_size, SID_NAME_USE *use)
{
    require_level(server, 0, 0);
    bool fits = give_text(L"FAKE", domain, domain_size);
    FAKE_CALL(fake_begin, "LookupAccountNameW", look_up_name(call, name, sid, size, use));
    if (code == 0 && !fits)
        SetLastError(ERROR_INSUFFICIENT_BUFFER);
    return code == 0 && fits;
}
FAKE_IMPORT(LookupAccountNameW);

static DWORD look_up_sid(struct fake_call *call, PSID sid, wchar_t *name, DWORD *size,
                         SID_NAME_USE *use)
{
    struct principal found = {.sid = sbx_sid_text(&call->arena, sid)};
    if (!find_principal(call, &found))
        return ERROR_NONE_MAPPED;
    *use = found.use;
    return give_text(sbx_wide(&call->arena, found.name), name, size) ? 0
                                                                     : ERROR_INSUFFICIENT_BUFFER;
}

static BOOL WINAPI fake_LookupAccountSidW(LPCWSTR server, PSID sid, LPWSTR name, DWORD *size,
                                          LPWSTR domain, DWORD *domain_size, SID_NAME_USE *use)
{
    require_level(server, 0, 0);
    bool fits = give_text(L"FAKE", domain, domain_size);
    FAKE_CALL(fake_begin, "LookupAccountSidW", look_up_sid(call, sid, name, size, use));
    if (code == 0 && !fits)
        SetLastError(ERROR_INSUFFICIENT_BUFFER);
    return code == 0 && fits;
}
FAKE_IMPORT(LookupAccountSidW);
