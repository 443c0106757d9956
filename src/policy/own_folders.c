#include "policy/own_folders.h"

#include "base/path.h"
#include "base/sha256.h"
#include "base/system.h"

#include <string.h>

static const char *below(struct sbx_arena *arena, enum sbx_user_folder which, const char *tail)
{
    const char *base = sbx_user_folder(arena, which);
    return base ? sbx_path_join(arena, base, tail) : NULL;
}

const char *sbx_default_state_folder(struct sbx_arena *arena)
{
    if (sbx_this_os == SBX_OS_WINDOWS)
        return below(arena, SBX_FOLDER_ACCOUNT_HOME, SBX_STATE_IN_PROFILE);
    bool holds_caches = sbx_equal(sbx_user_folder(arena, SBX_FOLDER_STATE),
                                  sbx_user_folder(arena, SBX_FOLDER_CACHE));
    return below(arena, SBX_FOLDER_STATE, holds_caches ? "sbx/state" : "sbx");
}

bool sbx_state_folder(struct sbx_arena *arena, const char **folder, struct sbx_error *err)
{
    const char *named = sbx_env_get(arena, "SBX_STATE_FOLDER");
    if (named && sbx_path_is_absolute(named))
        return sbx_path_resolve(arena, named, folder, err);
    const char *usual = sbx_default_state_folder(arena);
    if (!usual) {
        sbx_fail(err, "cannot tell where this user's home folder is");
        return sbx_advise(err, "state.files", "Set HOME, or USERPROFILE on Windows.");
    }
    return sbx_path_resolve(arena, usual, folder, err);
}

const char *sbx_caches_folder(struct sbx_arena *arena)
{
    if (sbx_this_os == SBX_OS_WINDOWS)
        return below(arena, SBX_FOLDER_HOME, SBX_FOLDER_IN_PROFILE "/" SBX_CACHES_NAME);
    return below(arena, SBX_FOLDER_CACHE, "sbx/" SBX_CACHES_NAME);
}

const char *sbx_cache_name(struct sbx_arena *arena, const char *workspace)
{
    return sbx_copy_part(arena, sbx_sha256_hex(arena, workspace, strlen(workspace)),
                         SBX_CACHE_NAME_LENGTH);
}
