#include "sandbox/windows/setup/state.h"

#include "access/sid.h"
#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/windows/win32.h"

#include <shlobj.h>
#include <string.h>

static const char schema[] = "sbx-setup/1";
const char *const sbx_account_role_names[SBX_ACCOUNT_ROLES] = {"offline", "online"};

enum {
    TAG_LENGTH = 9 /* with it, "SbxOffline-" fills the 20 characters that a name may have */
};

bool sbx_setup_state_name(struct sbx_arena *arena, const char *user_sid,
                          struct sbx_setup_state *state, struct sbx_error *err)
{
    PSID own = NULL;
    if (!user_sid) {
        if (!sbx_current_user_sid(arena, &own, err))
            return false;
        user_sid = sbx_sid_text(arena, own);
    }
    /* Not ProgramData: there, any user can make the folder first and own it. */
    const char *program_files = NULL;
    if (!sbx_known_folder(arena, &FOLDERID_ProgramFiles, &program_files, err))
        return false;

    const char *hash = sbx_sha256_hex(arena, user_sid, strlen(user_sid));
    const char *tag = sbx_copy_part(arena, hash, TAG_LENGTH);
    const char *folder = sbx_path_join(arena, program_files, sbx_format(arena, "sbx-%s", tag));
    *state = (struct sbx_setup_state){
        .user_sid = user_sid,
        .tag = tag,
        .group_name = sbx_format(arena, "SbxUsers-%s", tag),
        .folder = folder,
        .state_file = sbx_path_join(arena, folder, "setup.json"),
        .runner = sbx_path_join(arena, folder, "sbx-runner.exe"),
    };
    state->accounts[SBX_ACCOUNT_OFFLINE].name = sbx_format(arena, "SbxOffline-%s", tag);
    state->accounts[SBX_ACCOUNT_ONLINE].name = sbx_format(arena, "SbxOnline-%s", tag);
    return true;
}

static bool is_sid(const char *text)
{
    struct sbx_sid sid;
    return sbx_sid_from_text(text, &sid);
}

static bool unpack_account(json_t *value, struct sbx_setup_account *account)
{
    json_int_t password_set = 0;
    if (json_unpack(value, "{s:s, s:s, s:I}", "sid", &account->sid, "sealed_password",
                    &account->sealed_password, "password_set", &password_set) != 0)
        return false;
    account->password_set = password_set;
    return is_sid(account->sid);
}

static bool unpack(json_t *document, struct sbx_setup_state *state)
{
    const char *user_sid = NULL;
    int allow_loopback = 0;
    state->filter_revision = 1;
    if (json_unpack(document, "{s:s, s:s, s:b, s?i}", "user_sid", &user_sid, "group_sid",
                    &state->group_sid, "allow_loopback", &allow_loopback, "filter_revision",
                    &state->filter_revision) != 0)
        return false;
    state->allow_loopback = allow_loopback != 0;
    for (size_t role = 0; role < SBX_ACCOUNT_ROLES; role++) {
        json_t *account = json_object_get(document, sbx_account_role_names[role]);
        if (!unpack_account(account, &state->accounts[role]))
            return false;
    }
    return sbx_equal(user_sid, state->user_sid) && is_sid(state->group_sid);
}

static bool read_record(struct sbx_arena *arena, struct sbx_setup_state *state,
                        struct sbx_error *err)
{
    json_t *document = NULL;
    if (!sbx_json_load(arena, state->state_file, SBX_SETUP_STATE_LIMIT, &document, err))
        return false;
    if (!sbx_equal(sbx_json_get_text(document, "schema"), schema))
        return sbx_fail(err, "%s is not in the format %s", state->state_file, schema);
    struct sbx_setup_state whole = *state;
    if (!unpack(document, &whole))
        return sbx_fail(err, "%s is damaged, or is another user's", state->state_file);
    *state = whole;
    return true;
}

bool sbx_setup_state_read(struct sbx_arena *arena, struct sbx_setup_state *state,
                          struct sbx_error *err)
{
    if (sbx_file_kind(state->state_file) == SBX_FILE_ABSENT) {
        sbx_fail(err, "the elevated sandbox is not set up for this user");
        return sbx_advise(err, "setup.state",
                          "Run `sbx setup` once; it asks for an administrator. Without one, use "
                          "`--mode unelevated`, which does not stop direct sockets, reading your "
                          "profile, deleting or moving files outside the workspace, or reading "
                          "and ending your processes.");
    }
    return read_record(arena, state, err) ||
           sbx_advise(err, "setup.state", "Run `sbx setup` to repair the set-up.");
}

bool sbx_setup_state_load(struct sbx_arena *arena, struct sbx_setup_state *state,
                          struct sbx_error *err)
{
    return sbx_setup_state_name(arena, NULL, state, err) && sbx_setup_state_read(arena, state, err);
}

bool sbx_setup_has_permit(const struct sbx_setup_state *state)
{
    return state->filter_revision > SBX_OLDEST_SOUND_REVISION && !state->allow_loopback;
}

json_t *sbx_setup_state_to_json(struct sbx_arena *arena, const struct sbx_setup_state *state)
{
    json_t *document = json_pack("{s:s, s:s, s:s?, s:b, s:i}", "schema", schema, "user_sid",
                                 state->user_sid, "group_sid", state->group_sid, "allow_loopback",
                                 state->allow_loopback, "filter_revision", state->filter_revision);
    for (size_t role = 0; role < SBX_ACCOUNT_ROLES; role++) {
        const struct sbx_setup_account *account = &state->accounts[role];
        json_object_set_new(document, sbx_account_role_names[role],
                            json_pack("{s:s?, s:s?, s:I}", "sid", account->sid, "sealed_password",
                                      account->sealed_password, "password_set",
                                      (json_int_t)account->password_set));
    }
    return sbx_json_keep(arena, document);
}
