/* Opening, restricting and impersonating tokens. Each handle is a real one, with real rights, to
 * Wine's token; a table says which fake token it stands for. */
#include "fake_win32/processes.h"

struct open_token {
    HANDLE handle;
    DWORD process; /* 0: the token is in no process */
    json_t *token; /* then this is it */
};

static struct {
    struct open_token *items;
    size_t count;
} table;

static _Thread_local json_t *impersonated;

static struct open_token *find(HANDLE handle)
{
    for (size_t i = table.count; i-- > 0;)
        if (table.items[i].handle == handle)
            return &table.items[i];
    return NULL;
}

static HANDLE new_handle(DWORD process, json_t *token, DWORD rights)
{
    HANDLE handle = NULL;
    if (!FAKE_REAL(L"advapi32.dll", OpenProcessToken)(GetCurrentProcess(), rights, &handle))
        fake_misuse("Wine's token does not open");
    SBX_APPEND(&fake_heap, &table, (struct open_token){handle, process, token});
    return handle;
}

HANDLE fake_token_handle(json_t *token, DWORD rights)
{
    return new_handle(0, token, rights);
}

json_t *fake_token_of(HANDLE handle)
{
    const struct open_token *open = find(handle);
    if (!open)
        return NULL;
    return open->process ? json_object_get(fake_process_load(open->process), "token") : open->token;
}

void fake_token_save(HANDLE handle, json_t *token)
{
    const struct open_token *open = find(handle);
    if (!open->process)
        return;
    json_t *record = fake_process_load(open->process);
    json_object_set(record, "token", token);
    fake_process_save(open->process, record);
}

json_t *fake_effective_token(void)
{
    return impersonated ? impersonated
                        : json_object_get(fake_process_load(GetCurrentProcessId()), "token");
}

static BOOL WINAPI fake_OpenProcessToken(HANDLE process, DWORD rights, HANDLE *handle)
{
    if (fake_fails("OpenProcessToken"))
        return FALSE;
    DWORD id = GetProcessId(process);
    if (!id)
        return FALSE;
    const json_t *token = json_object_get(fake_process_load(id), "token");
    if (rights & ~fake_granted("Token", sbx_json_get_text(token, "self"), fake_effective_token()))
        return fake_refuse(ERROR_ACCESS_DENIED);
    *handle = new_handle(id, NULL, rights);
    return TRUE;
}
FAKE_IMPORT(OpenProcessToken);

static void make_deny_only(json_t *token, const char *sid)
{
    json_t *enabled = json_object_get(token, "enabled");
    for (size_t i = 0; i < json_array_size(enabled); i++) {
        if (sbx_equal(json_string_value(json_array_get(enabled, i)), sid)) {
            json_array_append(json_object_get(token, "deny_only"), json_array_get(enabled, i));
            json_array_remove(enabled, i);
        }
    }
}

static void delete_privilege(json_t *token, LUID unwanted)
{
    json_t *names = json_object_get(token, "privileges");
    for (size_t i = json_array_size(names); i-- > 0;) {
        LUID held = {0};
        LookupPrivilegeValueA(NULL, json_string_value(json_array_get(names, i)), &held);
        if (held.LowPart == unwanted.LowPart && held.HighPart == unwanted.HighPart)
            json_array_remove(names, i);
    }
}

/* For a token that is restricted already, the lists intersect. */
static bool restrict_to(json_t *token, const SID_AND_ATTRIBUTES *sids, DWORD count)
{
    const json_t *before = json_object_get(token, "restricting");
    json_t *after = json_array();
    for (DWORD i = 0; i < count; i++) {
        const char *sid = sbx_sid_text(&fake_heap, sids[i].Sid);
        if (!sid || sids[i].Attributes != 0)
            return false;
        if (json_array_size(before) == 0 || fake_list_has(before, sid))
            json_array_append_new(after, json_string(sid));
    }
    if (count > 0 && !fake_quirk("ignores", "restricting"))
        json_object_set_new(token, "restricting", after);
    return true;
}

static DWORD rights_of(HANDLE handle)
{
    DWORD rights = 0;
    for (DWORD right = 1; right <= WRITE_OWNER; right <<= 1)
        rights |= fake_handle_has(handle, right) ? right : 0;
    return rights;
}

static BOOL WINAPI fake_CreateRestrictedToken(HANDLE source, DWORD flags, DWORD disabled_count,
                                              SID_AND_ATTRIBUTES *disabled, DWORD deleted_count,
                                              LUID_AND_ATTRIBUTES *deleted, DWORD restricting_count,
                                              SID_AND_ATTRIBUTES *restricting, HANDLE *handle)
{
    if (fake_fails("CreateRestrictedToken"))
        return FALSE;
    json_t *token = json_deep_copy(fake_token_of(source));
    if (!token || (flags & SANDBOX_INERT))
        fake_misuse("CreateRestrictedToken is not faked for these arguments");
    if (!fake_handle_has(source, TOKEN_DUPLICATE))
        return fake_refuse(ERROR_ACCESS_DENIED);
    if (flags > 0xF || !restrict_to(token, restricting, restricting_count))
        return fake_refuse(ERROR_INVALID_PARAMETER);
    for (DWORD i = 0; i < disabled_count && !fake_quirk("ignores", "deny_only"); i++)
        make_deny_only(token, sbx_sid_text(&fake_heap, disabled[i].Sid));
    if (flags & DISABLE_MAX_PRIVILEGE)
        json_object_set_new(token, "privileges", json_pack("[s]", "SeChangeNotifyPrivilege"));
    for (DWORD i = 0; i < deleted_count && !fake_quirk("ignores", "privileges"); i++)
        delete_privilege(token, deleted[i].Luid);
    json_object_set_new(
        token, "write_restricted",
        json_boolean((flags & WRITE_RESTRICTED) && !fake_quirk("ignores", "write_restricted")));
    json_object_set_new(token, "limited_user", json_boolean(flags & LUA_TOKEN));
    *handle = fake_token_handle(token, rights_of(source));
    return TRUE;
}
FAKE_IMPORT(CreateRestrictedToken);

static BOOL WINAPI fake_ImpersonateLoggedOnUser(HANDLE handle)
{
    if (fake_fails("ImpersonateLoggedOnUser"))
        return FALSE;
    if (!fake_token_of(handle))
        return fake_refuse(ERROR_INVALID_HANDLE);
    if (!fake_handle_has(handle, TOKEN_QUERY | TOKEN_DUPLICATE))
        return fake_refuse(ERROR_ACCESS_DENIED);
    impersonated = fake_token_of(handle);
    return TRUE;
}
FAKE_IMPORT(ImpersonateLoggedOnUser);

static BOOL WINAPI fake_RevertToSelf(void)
{
    if (fake_fails("RevertToSelf"))
        return FALSE;
    impersonated = NULL;
    return TRUE;
}
FAKE_IMPORT(RevertToSelf);
