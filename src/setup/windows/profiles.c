/* Each account's profile: made once here, so that no logon ever gets a temporary one. */
#include "base/file.h"
#include "setup/windows/machine.h"

#include <userenv.h>

#define PROFILE_LIST "SOFTWARE\\Microsoft\\Windows NT\\CurrentVersion\\ProfileList"

enum {
    PATH_SIZE = 1024
};

struct profile {
    const char *folder;  /* NULL if it is not registered */
    bool has_backup_key; /* Windows set the real one aside, as <SID>.bak, after it failed to load */
};

static const char *profile_title(const struct sbx_step *step)
{
    return sbx_format(step->machine->arena, "the profile of %s", sbx_step_account_name(step));
}

static wchar_t *key_path(const struct sbx_step *step, const char *suffix)
{
    struct sbx_arena *arena = step->machine->arena;
    return sbx_wide(arena,
                    sbx_format(arena, PROFILE_LIST "\\%s%s", sbx_step_account_sid(step), suffix));
}

static bool read_folder(const struct sbx_step *step, const char *suffix, const char **folder,
                        struct sbx_error *err)
{
    wchar_t path[PATH_SIZE];
    DWORD size = sizeof path;
    /* The value is a REG_EXPAND_SZ, which comes back expanded as a REG_SZ. */
    DWORD code = RegGetValueW(HKEY_LOCAL_MACHINE, key_path(step, suffix), L"ProfileImagePath",
                              RRF_RT_REG_SZ, NULL, path, &size);
    *folder = code == ERROR_SUCCESS ? sbx_narrow(step->machine->arena, path) : NULL;
    return code == ERROR_SUCCESS || code == ERROR_FILE_NOT_FOUND ||
           sbx_fail_native(err, code, "RegGetValueW in ProfileList");
}

static bool read_profile(const struct sbx_step *step, struct profile *profile,
                         struct sbx_error *err)
{
    const char *backup = NULL;
    if (!read_folder(step, "", &profile->folder, err) || !read_folder(step, ".bak", &backup, err))
        return false;
    profile->has_backup_key = backup != NULL;
    return true;
}

static enum sbx_item_status profile_check(const struct sbx_step *step, struct sbx_error *why)
{
    struct profile profile = {0};
    if (sbx_step_account_sid(step) && !read_profile(step, &profile, why))
        return SBX_ITEM_UNKNOWN;
    bool folder_exists = profile.folder && sbx_file_kind(profile.folder) != SBX_FILE_ABSENT;
    sbx_step_note(step, "registered", profile.folder != NULL);
    sbx_step_note(step, "has_backup_key", profile.has_backup_key);
    sbx_step_note(step, "folder_exists", folder_exists);
    if (profile.has_backup_key)
        return SBX_FOUND(WRONG, sbx_fail(why, "Windows has set it aside as broken"));
    if (!profile.folder)
        return SBX_FOUND(MISSING, sbx_fail(why, "there is no such profile"));
    if (!folder_exists)
        return SBX_FOUND(WRONG, sbx_fail(why, "its folder %s is gone", profile.folder));
    return SBX_ITEM_PRESENT;
}

static bool delete_profile(const struct sbx_step *step, struct sbx_error *err)
{
    if (DeleteProfileW(sbx_wide(step->machine->arena, sbx_step_account_sid(step)), NULL, NULL))
        return true;
    sbx_fail_native(err, GetLastError(), "DeleteProfileW");
    return sbx_advise(err, NULL, "End the processes of %s, or restart Windows, and try again.",
                      sbx_step_account_name(step));
}

static bool profile_remove(const struct sbx_step *step, struct sbx_error *err)
{
    struct profile profile = {0};
    if (!read_profile(step, &profile, err) || (profile.folder && !delete_profile(step, err)))
        return false;
    if (!profile.has_backup_key)
        return true;
    /* Under its own name again, Windows deletes the key and the folder that it names. */
    DWORD code = RegRenameKey(HKEY_LOCAL_MACHINE, key_path(step, ".bak"),
                              sbx_wide(step->machine->arena, sbx_step_account_sid(step)));
    return code == ERROR_SUCCESS ? delete_profile(step, err)
                                 : sbx_fail_native(err, code, "RegRenameKey in ProfileList");
}

static bool profile_make(const struct sbx_step *step, struct sbx_error *err)
{
    struct sbx_arena *arena = step->machine->arena;
    wchar_t folder[MAX_PATH];
    if (!profile_remove(step, err))
        return false;
    HRESULT result = CreateProfile(sbx_wide(arena, sbx_step_account_sid(step)),
                                   sbx_wide(arena, sbx_step_account_name(step)), folder, MAX_PATH);
    return SUCCEEDED(result) || sbx_fail_native(err, (uint32_t)result, "CreateProfile");
}

const struct sbx_part sbx_part_profile = {"profile",          true,         profile_title,
                                          profile_check,      profile_make, profile_remove,
                                          .is_optional = true};
