/* The two parts of HKLM that set-up changes, and the profiles that one of them lists. Every other
 * key is Wine's. state/registry.json: {path below CurrentVersion: {value's name: number or text}}
 */
#include "fake_win32/machine_call.h"

#include "base/file.h"

#include <string.h>
#include <userenv.h>

#define CURRENT_VERSION L"SOFTWARE\\Microsoft\\Windows NT\\CurrentVersion\\"
#define SPECIAL_ACCOUNTS "Winlogon\\SpecialAccounts"
#define REAL(name) FAKE_REAL(L"advapi32.dll", name)

static bool begins(const wchar_t *text, const wchar_t *prefix)
{
    return text && wcsncmp(text, prefix, wcslen(prefix)) == 0;
}

static bool is_faked(HKEY root, const wchar_t *path)
{
    return root == HKEY_LOCAL_MACHINE && (begins(path, CURRENT_VERSION SPECIAL_ACCOUNTS) ||
                                          begins(path, CURRENT_VERSION "ProfileList\\"));
}

static const char *key_name(struct fake_call *call, HKEY root, const wchar_t *path)
{
    if (!is_faked(root, path))
        fake_misuse("a change to Wine's registry, which all tests share");
    return sbx_narrow(&call->arena, path + wcslen(CURRENT_VERSION));
}

static DWORD get_value(struct fake_call *call, const char *key, const wchar_t *name, DWORD flags,
                       void *data, DWORD *size)
{
    json_t *values = json_object_get(fake_load(&call->arena, "registry"), key);
    json_t *value = json_object_get(values, sbx_narrow(&call->arena, name));
    if (!value)
        return ERROR_FILE_NOT_FOUND;
    if (!(flags & (json_is_string(value) ? RRF_RT_REG_SZ : RRF_RT_REG_DWORD)))
        return ERROR_UNSUPPORTED_TYPE;
    DWORD number = (DWORD)json_integer_value(value);
    const wchar_t *text = sbx_wide(&call->arena, json_string_value(value));
    DWORD room = *size;
    *size = (DWORD)(text ? (wcslen(text) + 1) * sizeof *text : sizeof number);
    if (room < *size)
        return ERROR_MORE_DATA;
    memcpy(data, text ? (const void *)text : &number, *size);
    return 0;
}

static DWORD get_firewall_policy(struct fake_call *call, DWORD *enabled)
{
    const json_t *setting = fake_host(call, "firewall_policy");
    *enabled = (DWORD)json_integer_value(setting);
    return setting ? 0 : ERROR_FILE_NOT_FOUND;
}

static LONG WINAPI fake_RegGetValueW(HKEY root, LPCWSTR path, LPCWSTR name, DWORD flags,
                                     DWORD *type, void *data, DWORD *size)
{
    if (begins(path, L"SOFTWARE\\Policies\\Microsoft\\WindowsFirewall\\")) {
        FAKE_CALL(fake_begin, "RegGetValueW", get_firewall_policy(call, data));
        return (LONG)code;
    }
    if (root == HKEY_CURRENT_USER && wcsstr(path, L"PowerShell")) {
        FAKE_CALL(fake_begin, "RegGetValueW",
                  get_value(call,
                            sbx_format(&call->arena, "HKCU\\%s", sbx_narrow(&call->arena, path)),
                            name, flags, data, size));
        return (LONG)code;
    }
    if (!is_faked(root, path))
        return REAL(RegGetValueW)(root, path, name, flags, type, data, size);
    FAKE_CALL(fake_begin, "RegGetValueW",
              get_value(call, key_name(call, root, path), name, flags, data, size));
    return (LONG)code;
}
FAKE_IMPORT(RegGetValueW);

static json_t *make_key(json_t *registry, const char *key)
{
    if (!json_object_get(registry, key))
        json_object_set_new(registry, key, json_object());
    return json_object_get(registry, key);
}

static DWORD set_value(struct fake_call *call, const char *key, const wchar_t *name, DWORD value)
{
    if (fake_switch("accounts cannot be hidden"))
        return ERROR_ACCESS_DENIED;
    json_t *registry = fake_load(&call->arena, "registry");
    make_key(registry, SPECIAL_ACCOUNTS);
    fake_set_number(make_key(registry, key), sbx_narrow(&call->arena, name), value);
    fake_commit(call, "registry", registry);
    return 0;
}

static LONG WINAPI fake_RegSetKeyValueW(HKEY root, LPCWSTR path, LPCWSTR name, DWORD type,
                                        const void *data, DWORD size)
{
    if (type != REG_DWORD || size != sizeof(DWORD))
        fake_misuse("only numbers can be set");
    FAKE_CALL(fake_begin_as_administrator, "RegSetKeyValueW",
              set_value(call, key_name(call, root, path), name, *(const DWORD *)data));
    return (LONG)code;
}
FAKE_IMPORT(RegSetKeyValueW);

static DWORD delete_value(struct fake_call *call, const char *key, const wchar_t *name)
{
    json_t *registry = fake_load(&call->arena, "registry");
    if (json_object_del(json_object_get(registry, key), sbx_narrow(&call->arena, name)) != 0)
        return ERROR_FILE_NOT_FOUND;
    fake_commit(call, "registry", registry);
    return 0;
}

static LONG WINAPI fake_RegDeleteKeyValueW(HKEY root, LPCWSTR path, LPCWSTR name)
{
    FAKE_CALL(fake_begin_as_administrator, "RegDeleteKeyValueW",
              delete_value(call, key_name(call, root, path), name));
    return (LONG)code;
}
FAKE_IMPORT(RegDeleteKeyValueW);

static DWORD count_subkeys(struct fake_call *call, json_t *registry, const char *key)
{
    DWORD count = 0;
    const char *other;
    json_t *values;
    json_object_foreach(registry, other, values)
    {
        count += sbx_starts_with(other, sbx_format(&call->arena, "%s\\", key));
    }
    return count;
}

/* Like the real one, it takes the key's values with it. */
static DWORD delete_key(struct fake_call *call, const char *key)
{
    json_t *registry = fake_load(&call->arena, "registry");
    if (count_subkeys(call, registry, key) > 0)
        return ERROR_ACCESS_DENIED;
    if (json_object_del(registry, key) != 0)
        return ERROR_FILE_NOT_FOUND;
    fake_commit(call, "registry", registry);
    return 0;
}

static LONG WINAPI fake_RegDeleteKeyW(HKEY root, LPCWSTR path)
{
    if (!is_faked(root, path))
        return REAL(RegDeleteKeyW)(root, path);
    FAKE_CALL(fake_begin_as_administrator, "RegDeleteKeyW",
              delete_key(call, key_name(call, root, path)));
    return (LONG)code;
}
FAKE_IMPORT(RegDeleteKeyW);

static DWORD rename_key(struct fake_call *call, const char *key, const wchar_t *name)
{
    json_t *registry = fake_load(&call->arena, "registry");
    const char *renamed =
        sbx_format(&call->arena, "ProfileList\\%s", sbx_narrow(&call->arena, name));
    if (!json_object_get(registry, key))
        return ERROR_FILE_NOT_FOUND;
    if (json_object_get(registry, renamed))
        return ERROR_ACCESS_DENIED;
    json_object_set(registry, renamed, json_object_get(registry, key));
    json_object_del(registry, key);
    fake_commit(call, "registry", registry);
    return 0;
}

static LONG WINAPI fake_RegRenameKey(HKEY root, LPCWSTR path, LPCWSTR name)
{
    FAKE_CALL(fake_begin_as_administrator, "RegRenameKey",
              rename_key(call, key_name(call, root, path), name));
    return (LONG)code;
}
FAKE_IMPORT(RegRenameKey);

/* One faked key is open at a time. Its handle points here. */
static struct {
    DWORD subkeys;
    DWORD values;
    bool may_query;
} open_key;

static DWORD open_faked(struct fake_call *call, const char *key, REGSAM access, HKEY *out)
{
    json_t *registry = fake_load(&call->arena, "registry");
    if (!json_object_get(registry, key))
        return ERROR_FILE_NOT_FOUND;
    open_key.subkeys = count_subkeys(call, registry, key);
    open_key.values = (DWORD)json_object_size(json_object_get(registry, key));
    open_key.may_query = access & KEY_QUERY_VALUE;
    *out = (HKEY)&open_key;
    return 0;
}

static LONG WINAPI fake_RegOpenKeyExW(HKEY root, LPCWSTR path, DWORD options, REGSAM access,
                                      HKEY *out)
{
    if (!is_faked(root, path))
        return REAL(RegOpenKeyExW)(root, path, options, access, out);
    FAKE_CALL(fake_begin, "RegOpenKeyExW",
              open_faked(call, key_name(call, root, path), access, out));
    return (LONG)code;
}
FAKE_IMPORT(RegOpenKeyExW);

static LONG WINAPI fake_RegQueryInfoKeyW(HKEY key, LPWSTR kind, DWORD *kind_size, DWORD *reserved,
                                         DWORD *subkeys, DWORD *longest_subkey, DWORD *longest_kind,
                                         DWORD *values, DWORD *longest_name, DWORD *longest_value,
                                         DWORD *descriptor_size, FILETIME *written)
{
    if (key != (HKEY)&open_key)
        return REAL(RegQueryInfoKeyW)(key, kind, kind_size, reserved, subkeys, longest_subkey,
                                      longest_kind, values, longest_name, longest_value,
                                      descriptor_size, written);
    if (fake_fails("RegQueryInfoKeyW"))
        return FAKE_ERROR;
    *subkeys = open_key.subkeys;
    *values = open_key.values;
    return open_key.may_query ? 0 : ERROR_ACCESS_DENIED;
}
FAKE_IMPORT(RegQueryInfoKeyW);

static LONG WINAPI fake_RegCloseKey(HKEY key)
{
    return key == (HKEY)&open_key ? 0 : REAL(RegCloseKey)(key);
}
FAKE_IMPORT(RegCloseKey);

static const char *profile_key(struct fake_call *call, const wchar_t *sid)
{
    return sbx_format(&call->arena, "ProfileList\\%s", sbx_narrow(&call->arena, sid));
}

static DWORD create_profile(struct fake_call *call, const wchar_t *sid, const wchar_t *name,
                            wchar_t *out, DWORD room)
{
    json_t *registry = fake_load(&call->arena, "registry");
    if (json_object_get(registry, profile_key(call, sid)))
        return ERROR_ALREADY_EXISTS;
    if (fake_switch("a profile cannot be made"))
        return ERROR_GEN_FAILURE;
    const char *folder = fake_path(
        &call->arena, sbx_format(&call->arena, "disk/Users/%s", sbx_narrow(&call->arena, name)));
    CreateDirectoryW(sbx_wide_path(&call->arena, folder), NULL);
    lstrcpynW(out, sbx_wide(&call->arena, folder), (int)room);
    json_object_set_new(registry, profile_key(call, sid),
                        json_pack("{s:s}", "ProfileImagePath", folder));
    fake_commit(call, "registry", registry);
    return 0;
}

static HRESULT WINAPI fake_CreateProfile(LPCWSTR sid, LPCWSTR name, LPWSTR out, DWORD room)
{
    FAKE_CALL(fake_begin_as_administrator, "CreateProfile",
              create_profile(call, sid, name, out, room));
    return HRESULT_FROM_WIN32(code);
}
FAKE_IMPORT(CreateProfile);

static DWORD delete_profile(struct fake_call *call, const wchar_t *sid)
{
    json_t *registry = fake_load(&call->arena, "registry");
    const char *folder =
        sbx_json_get_text(json_object_get(registry, profile_key(call, sid)), "ProfileImagePath");
    if (!folder)
        return ERROR_FILE_NOT_FOUND;
    if (json_is_true(fake_host(call, "profiles_in_use")))
        return ERROR_SHARING_VIOLATION;
    FAKE_REAL(L"kernel32.dll", RemoveDirectoryW)(sbx_wide_path(&call->arena, folder));
    json_object_del(registry, profile_key(call, sid));
    fake_commit(call, "registry", registry);
    return 0;
}

static BOOL WINAPI fake_DeleteProfileW(LPCWSTR sid, LPCWSTR folder, LPCWSTR server)
{
    if (folder || server)
        fake_misuse("DeleteProfileW with a path of the caller's choosing");
    FAKE_CALL(fake_begin_as_administrator, "DeleteProfileW", delete_profile(call, sid));
    return code == 0;
}
FAKE_IMPORT(DeleteProfileW);
