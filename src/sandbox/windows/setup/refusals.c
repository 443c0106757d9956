/* The record, in the user's state folder, of the passwords that Windows refused. */
#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "policy/own_folders.h"
#include "sandbox/windows/setup/state.h"

#include <string.h>

enum {
    REFUSAL_LIMIT = 256 /* bytes of a record */
};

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
