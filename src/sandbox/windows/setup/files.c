#include "sandbox/windows/setup/files.h"

#include "access/equivalence.h"
#include "base/file.h"
#include "sandbox/windows/files/file_security.h"

const char *sbx_setup_file_path(const struct sbx_setup_state *state, enum sbx_setup_file which)
{
    if (which == SBX_SETUP_FOLDER)
        return state->folder;
    return which == SBX_SETUP_RUNNER ? state->runner : state->state_file;
}

struct sbx_descriptor sbx_setup_file_descriptor(struct sbx_arena *arena,
                                                const struct sbx_setup_state *state,
                                                enum sbx_setup_file which)
{
    struct sbx_descriptor descriptor = {
        .control = SBX_SE_DACL_PROTECTED, .owner = sbx_sid_administrators, .has_dacl = true};
    struct sbx_ace system = {SBX_ACE_ALLOW, 0, FILE_ALL_ACCESS, sbx_sid_system};
    struct sbx_ace administrators = {SBX_ACE_ALLOW, 0, FILE_ALL_ACCESS, sbx_sid_administrators};
    struct sbx_ace reader = {SBX_ACE_ALLOW, 0, FILE_GENERIC_READ | FILE_EXECUTE, sbx_sid_users};
    if (which == SBX_SETUP_STATE_FILE) {
        reader.mask = FILE_GENERIC_READ;
        sbx_sid_from_text(state->user_sid, &reader.sid);
    }
    SBX_APPEND(arena, &descriptor.dacl, system);
    SBX_APPEND(arena, &descriptor.dacl, administrators);
    SBX_APPEND(arena, &descriptor.dacl, reader);
    return descriptor;
}

static bool same_dacl(const struct sbx_descriptor *found, const struct sbx_descriptor *wanted)
{
    return found->has_dacl && (found->control & SBX_SE_DACL_PROTECTED) &&
           sbx_acls_are_equivalent(&found->dacl, &wanted->dacl);
}

static enum sbx_item_status check(struct sbx_arena *arena, const struct sbx_setup_state *state,
                                  enum sbx_setup_file which, struct sbx_error *why)
{
    const char *path = sbx_setup_file_path(state, which);
    bool is_folder = which == SBX_SETUP_FOLDER;
    /* A file can be replaced. A folder's maker may still hold it open, whatever its DACL says. */
    enum sbx_item_status not_ours = is_folder ? SBX_ITEM_FOREIGN : SBX_ITEM_WRONG;
    enum sbx_file_kind kind = sbx_file_kind(path);
    if (kind == SBX_FILE_ABSENT)
        return SBX_FOUND(MISSING, sbx_fail(why, "%s does not exist", path));
    if (kind != SBX_FILE_HIDDEN && kind != (is_folder ? SBX_FILE_FOLDER : SBX_FILE_REGULAR)) {
        sbx_fail(why, "%s is not a plain %s", path, is_folder ? "folder" : "file");
        return not_ours;
    }

    struct sbx_descriptor found = {0};
    if (!sbx_path_read_security(arena, path, NULL, &found, why))
        return why->code == ERROR_ACCESS_DENIED && !is_folder ? SBX_ITEM_WRONG : SBX_ITEM_UNKNOWN;
    if (!sbx_sid_equal(&found.owner, &sbx_sid_administrators) &&
        !sbx_sid_equal(&found.owner, &sbx_sid_system)) {
        sbx_fail(why, "%s belongs to %s, not to Administrators", path,
                 sbx_sid_to_text(arena, &found.owner));
        return not_ours;
    }
    struct sbx_descriptor wanted = sbx_setup_file_descriptor(arena, state, which);
    if (!same_dacl(&found, &wanted))
        return SBX_FOUND(WRONG, sbx_fail(why, "%s lacks the permissions that set-up gives", path));
    return SBX_ITEM_PRESENT;
}

enum sbx_item_status sbx_setup_file_check(const struct sbx_setup_state *state,
                                          enum sbx_setup_file which, struct sbx_error *why)
{
    /* An open handle would keep set-up from replacing the file. */
    struct sbx_arena handles = {0};
    enum sbx_item_status status = check(&handles, state, which, why);
    sbx_arena_free(&handles);
    return status;
}
