/* The registry values that keep the accounts off the logon screen. */
#include "setup/windows/machine.h"

#define SPECIAL_ACCOUNTS                                                                           \
    L"SOFTWARE\\Microsoft\\Windows NT\\CurrentVersion\\Winlogon\\SpecialAccounts"
#define USER_LIST SPECIAL_ACCOUNTS L"\\UserList"

static const char *hidden_title(const struct sbx_step *step)
{
    return sbx_format(step->machine->arena, "the registry value that hides %s",
                      sbx_step_account_name(step));
}

static const wchar_t *value_name(const struct sbx_step *step)
{
    return sbx_wide(step->machine->arena, sbx_step_account_name(step));
}

static enum sbx_item_status hidden_check(const struct sbx_step *step, struct sbx_error *why)
{
    DWORD shown = 0;
    DWORD size = sizeof shown;
    DWORD code = RegGetValueW(HKEY_LOCAL_MACHINE, USER_LIST, value_name(step), RRF_RT_REG_DWORD,
                              NULL, &shown, &size);
    if (code == ERROR_FILE_NOT_FOUND)
        return SBX_FOUND(MISSING, sbx_fail(why, "there is no such value"));
    if (code == ERROR_UNSUPPORTED_TYPE || code == ERROR_MORE_DATA ||
        (code == ERROR_SUCCESS && shown))
        return SBX_FOUND(WRONG, sbx_fail(why, "the account shows on the logon screen"));
    if (code != ERROR_SUCCESS)
        return SBX_FOUND(UNKNOWN, sbx_fail_native(why, code, "RegGetValueW"));
    return SBX_ITEM_PRESENT;
}

static bool hidden_make(const struct sbx_step *step, struct sbx_error *err)
{
    DWORD shown = 0;
    DWORD code = RegSetKeyValueW(HKEY_LOCAL_MACHINE, USER_LIST, value_name(step), REG_DWORD, &shown,
                                 sizeof shown);
    return code == ERROR_SUCCESS || sbx_fail_native(err, code, "RegSetKeyValueW");
}

static bool hidden_remove(const struct sbx_step *step, struct sbx_error *err)
{
    DWORD code = RegDeleteKeyValueW(HKEY_LOCAL_MACHINE, USER_LIST, value_name(step));
    return code == ERROR_SUCCESS || sbx_fail_native(err, code, "RegDeleteKeyValueW");
}

const struct sbx_part sbx_part_hidden = {
    "hidden", true, hidden_title, hidden_check, hidden_make, hidden_remove, .is_optional = true};

static DWORD delete_if_empty(const wchar_t *path)
{
    HKEY key = NULL;
    DWORD code = RegOpenKeyExW(HKEY_LOCAL_MACHINE, path, 0, KEY_QUERY_VALUE, &key);
    if (code != ERROR_SUCCESS)
        return code == ERROR_FILE_NOT_FOUND ? ERROR_SUCCESS : code;
    DWORD subkeys = 0;
    DWORD values = 0;
    code = RegQueryInfoKeyW(key, NULL, NULL, NULL, &subkeys, NULL, NULL, &values, NULL, NULL, NULL,
                            NULL);
    RegCloseKey(key);
    if (code != ERROR_SUCCESS || subkeys > 0 || values > 0)
        return code;
    return RegDeleteKeyW(HKEY_LOCAL_MACHINE, path);
}

/* Windows comes without these two keys. */
bool sbx_hidden_keys_tidy(struct sbx_error *err)
{
    DWORD code = delete_if_empty(USER_LIST);
    if (code == ERROR_SUCCESS)
        code = delete_if_empty(SPECIAL_ACCOUNTS);
    return code == ERROR_SUCCESS ||
           sbx_fail_native(err, code, "cannot remove the empty registry key SpecialAccounts");
}
