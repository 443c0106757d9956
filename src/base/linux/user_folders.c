#include "base/system.h"

#include "base/child.h"
#include "base/path.h"

#include <pwd.h>
#include <unistd.h>

/* Takes `accounts`, which may be a failed open. */
static const char *home_among(struct sbx_arena *arena, FILE *accounts)
{
    const char *home = NULL;
    if (!accounts)
        return NULL;
    for (const struct passwd *entry; !home && (entry = fgetpwent(accounts)) != NULL;)
        if (entry->pw_uid == getuid())
            home = sbx_copy(arena, entry->pw_dir);
    fclose(accounts);
    return home;
}

/* A static executable cannot load name service modules, so getent speaks for those. */
static const char *account_home(struct sbx_arena *arena)
{
    const char *home = home_among(arena, fopen("/etc/passwd", "re"));
    if (home)
        return home;
    const char *argv[] = {"/usr/bin/getent", "passwd", sbx_format(arena, "%u", getuid()), NULL};
    const char *env[] = {"LC_ALL=C", NULL};
    struct sbx_child_request request = {
        .argv = {argv, 3}, .env = {env, 1}, .timeout_ms = 30000, .output_limit = 65536};
    struct sbx_child_result result;
    struct sbx_error ignored;
    if (!sbx_child_run(arena, &request, &result, &ignored) || !result.out.size)
        return NULL;
    return home_among(arena, fmemopen(result.out.data, result.out.size, "r"));
}

static const char *if_absolute(const char *path)
{
    return path && sbx_path_is_absolute(path) ? path : NULL;
}

static const char *xdg_folder(struct sbx_arena *arena, const char *variable, const char *in_home)
{
    const char *folder = if_absolute(sbx_env_get(arena, variable));
    const char *home = folder ? NULL : sbx_user_folder(arena, SBX_FOLDER_HOME);
    return home ? sbx_path_join(arena, home, in_home) : folder;
}

const char *sbx_user_folder(struct sbx_arena *arena, enum sbx_user_folder which)
{
    switch (which) {
    case SBX_FOLDER_CONFIG:
        return xdg_folder(arena, "XDG_CONFIG_HOME", ".config");
    case SBX_FOLDER_CACHE:
        return xdg_folder(arena, "XDG_CACHE_HOME", ".cache");
    case SBX_FOLDER_STATE:
        return xdg_folder(arena, "XDG_STATE_HOME", ".local/state");
    case SBX_FOLDER_HOME:
    case SBX_FOLDER_ACCOUNT_HOME:
        break;
    }
    const char *home = which == SBX_FOLDER_HOME ? if_absolute(sbx_env_get(arena, "HOME")) : NULL;
    return home ? home : if_absolute(account_home(arena));
}
