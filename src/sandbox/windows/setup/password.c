/* The accounts' passwords in the state file. */
#include "base/windows/win32.h"
#include "sandbox/windows/setup/state.h"

#include <stdlib.h>
#include <string.h>
#include <wincrypt.h>

/* Ties a blob to its account, so that it cannot be used for another. */
static DATA_BLOB entropy_of(const struct sbx_setup_account *account)
{
    return (DATA_BLOB){(DWORD)strlen(account->name), (BYTE *)account->name};
}

bool sbx_setup_password_seal(struct sbx_arena *arena, struct sbx_setup_state *state,
                             enum sbx_account_role role, const wchar_t *password,
                             struct sbx_error *err)
{
    struct sbx_setup_account *account = &state->accounts[role];
    DATA_BLOB plain = {(DWORD)(wcslen(password) * sizeof *password), (BYTE *)password};
    DATA_BLOB entropy = entropy_of(account);
    DATA_BLOB sealed = {0};
    /* The administrator may be another user, with other keys. So the key is the machine's, and it
     * is the file's DACL that keeps other users out. */
    if (!CryptProtectData(&plain, L"sbx", &entropy, NULL, NULL,
                          CRYPTPROTECT_LOCAL_MACHINE | CRYPTPROTECT_UI_FORBIDDEN, &sealed))
        return sbx_fail_native(err, GetLastError(), "CryptProtectData for %s", account->name);
    account->sealed_password = sbx_hex(arena, sealed.pbData, sealed.cbData);
    LocalFree(sealed.pbData);
    return true;
}

static void wipe(void *password)
{
    SecureZeroMemory(password, wcslen(password) * sizeof(wchar_t));
}

static DATA_BLOB bytes_of_hex(struct sbx_arena *arena, const char *hex)
{
    DATA_BLOB blob = {.cbData = (DWORD)(strlen(hex) / 2)};
    blob.pbData = sbx_alloc(arena, blob.cbData + 1, 1);
    for (size_t i = 0; i < blob.cbData; i++) {
        const char pair[] = {hex[2 * i], hex[2 * i + 1], 0};
        blob.pbData[i] = (BYTE)strtoul(pair, NULL, 16);
    }
    return blob;
}

bool sbx_setup_password_unseal(struct sbx_arena *arena, const struct sbx_setup_state *state,
                               enum sbx_account_role role, const wchar_t **password,
                               struct sbx_error *err)
{
    const struct sbx_setup_account *account = &state->accounts[role];
    DATA_BLOB sealed = bytes_of_hex(arena, account->sealed_password);
    DATA_BLOB entropy = entropy_of(account);
    DATA_BLOB plain = {0};
    if (!CryptUnprotectData(&sealed, NULL, &entropy, NULL, NULL, CRYPTPROTECT_UI_FORBIDDEN, &plain))
        return sbx_fail_native(err, GetLastError(), "cannot decrypt the password of %s",
                               account->name);
    wchar_t *text = sbx_alloc(arena, plain.cbData / sizeof *text + 2, sizeof *text);
    memcpy(text, plain.pbData, plain.cbData);
    SecureZeroMemory(plain.pbData, plain.cbData);
    LocalFree(plain.pbData);
    *password = sbx_defer(arena, wipe, text);
    return true;
}
