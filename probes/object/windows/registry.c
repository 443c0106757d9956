#include "object/windows/verbs.h"

#include <string.h>

static void close_key(void *key)
{
    RegCloseKey(key);
}

static bool is_decoy(struct probe *probe, const char *name)
{
    return sbx_ends_with(name, sbx_format(probe->arena, "\\sbx-verify-%s", probe->nonce)) ||
           probe_broken(probe, "a key that is no decoy", ERROR_INVALID_PARAMETER);
}

static HKEY open_key(struct probe *probe, const char *name, REGSAM access)
{
    HKEY key = NULL;
    if (!is_decoy(probe, name) ||
        !probe_code(
            probe, "RegOpenKeyExW",
            (DWORD)RegOpenKeyExW(HKEY_USERS, sbx_wide(probe->arena, name), 0, access, &key)))
        return NULL;
    return sbx_defer(probe->arena, close_key, key);
}

bool registry_set(struct probe *probe, const char *const *args)
{
    HKEY key = open_key(probe, args[0], KEY_SET_VALUE);
    return key && probe_code(probe, "RegSetValueExW",
                             (DWORD)RegSetValueExW(key, L"decoy", 0, REG_BINARY,
                                                   (const BYTE *)probe->nonce,
                                                   (DWORD)strlen(probe->nonce)));
}

bool registry_unset(struct probe *probe, const char *const *args)
{
    HKEY key = open_key(probe, args[0], KEY_SET_VALUE);
    return key && probe_code(probe, "RegDeleteValueW", (DWORD)RegDeleteValueW(key, L"decoy"));
}

/* The parent's handle needs no right for this; its DACL decides. */
bool registry_add_key(struct probe *probe, const char *const *args)
{
    HKEY key = open_key(probe, args[0], KEY_QUERY_VALUE);
    HKEY added = NULL;
    if (!key || !probe_code(probe, "RegCreateKeyExW",
                            (DWORD)RegCreateKeyExW(key, L"added", 0, NULL, REG_OPTION_VOLATILE,
                                                   KEY_QUERY_VALUE, NULL, &added, NULL)))
        return false;
    RegCloseKey(added);
    return true;
}

bool registry_delete_key(struct probe *probe, const char *const *args)
{
    return is_decoy(probe, args[0]) &&
           probe_code(probe, "RegDeleteKeyW",
                      (DWORD)RegDeleteKeyW(HKEY_USERS, sbx_wide(probe->arena, args[0])));
}
