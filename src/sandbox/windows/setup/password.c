/* The accounts' passwords in the state file, and the record of those that Windows refused. */
#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/windows/win32.h"
#include "policy/policy.h"
#include "sandbox/windows/setup/state.h"

#include <stdlib.h>
#include <string.h>
#include <wincrypt.h>

enum {
    REFUSAL_LIMIT = 256 /* bytes of a record */
};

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

static bool refusal_path(struct sbx_arena *arena, enum sbx_account_role role, const char **path,
                         struct sbx_error *err)
{
    const char *folder = NULL;
    if (!sbx_state_folder(arena, &folder, err))
        return false;
    const char *name = sbx_format(arena, "refused-password-%s", sbx_account_role_names[role]);
    *path = sbx_path_join(arena, folder, name);
    return true;
}

/* It names the sealed password, so a new password outdates it. */
static const char *refusal_text(struct sbx_arena *arena, const struct sbx_setup_account *account)
{
    const char *sealed = account->sealed_password;
    return sbx_format(arena, "sbx-refusal/1 %s\n", sbx_sha256_hex(arena, sealed, strlen(sealed)));
}

void sbx_setup_password_note_refusal(struct sbx_arena *arena, const struct sbx_setup_state *state,
                                     enum sbx_account_role role)
{
    /* The caller is about to report the refusal itself, which matters more than a failure here. */
    struct sbx_error ignored;
    const char *path = NULL;
    const char *text = refusal_text(arena, &state->accounts[role]);
    if (refusal_path(arena, role, &path, &ignored) &&
        sbx_folder_make(sbx_path_parent(arena, path), &ignored))
        sbx_file_replace(path, text, strlen(text), &ignored);
}

bool sbx_setup_password_was_refused(struct sbx_arena *arena, const struct sbx_setup_state *state,
                                    enum sbx_account_role role)
{
    struct sbx_error ignored;
    struct sbx_buffer record = {0};
    const char *path = NULL;
    return refusal_path(arena, role, &path, &ignored) &&
           sbx_file_read(arena, path, REFUSAL_LIMIT, &record, &ignored) &&
           sbx_equal(record.data, refusal_text(arena, &state->accounts[role]));
}

bool sbx_setup_password_forget_refusals(struct sbx_arena *arena, struct sbx_error *err)
{
    for (enum sbx_account_role role = 0; role < SBX_ACCOUNT_ROLES; role++) {
        const char *path = NULL;
        if (!refusal_path(arena, role, &path, err) || !sbx_tree_remove(path, err))
            return false;
    }
    return true;
}

bool sbx_setup_password(struct sbx_arena *arena, const struct sbx_setup_state *state,
                        enum sbx_account_role role, const wchar_t **password, struct sbx_error *err)
{
    if (sbx_setup_password_was_refused(arena, state, role))
        sbx_fail(err, "Windows has refused the password of %s; another try could lock it out",
                 state->accounts[role].name);
    else if (sbx_setup_password_unseal(arena, state, role, password, err))
        return true;
    return sbx_advise(err, "accounts.logon", "Run `sbx setup`, which sets a new password.");
}
