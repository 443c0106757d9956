#include "verify/scratch.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "verify/platform.h"

/* A tool in a control runs unconfined: it must not find the user's proxy, agent or repository. */
static const char *const unwanted_variables[] = {
    "*_proxy",      "*_PROXY",      "GIT_*",  "SSH_*",    "DBUS_*",      "GPG_*",    "GNUPGHOME",
    "npm_config_*", "NPM_CONFIG_*", "PIP_*",  "CARGO_*",  "CODEX_*",     "DOCKER_*", "DISPLAY",
    "WAYLAND_*",    "MAKEFLAGS",    "MFLAGS", "CCACHE_*", "VIRTUAL_ENV",
};

bool sbx_probes_find(struct sbx_arena *arena, const char **folder, struct sbx_error *err)
{
    static const char *const places[] = {".", "../libexec/sbx"};
    const char *self;
    if (!sbx_own_path(arena, &self, err))
        return false;
    const char *beside = sbx_path_parent(arena, self);
    const char *name = sbx_format(arena, "sbx-probe-process%s", sbx_executable_suffix);
    for (size_t i = 0; i < SBX_COUNT(places); i++)
        if (sbx_path_resolve(arena, sbx_path_join(arena, beside, places[i]), folder, err) &&
            sbx_file_kind(sbx_path_join(arena, *folder, name)) != SBX_FILE_ABSENT)
            return true;
    sbx_fail(err, "%s is neither in %s nor in ../libexec/sbx", name, beside);
    return sbx_advise(err, NULL, "Keep the probes with sbx, as they are in the package.");
}

static struct sbx_strings base_environment(struct sbx_arena *arena)
{
    struct sbx_strings env = sbx_env_all(arena);
    for (size_t i = 0; i < SBX_COUNT(unwanted_variables); i++)
        sbx_environment_unset(arena, &env, unwanted_variables[i]);
    /* rustup's cargo looks for its toolchains under the home, which will be a decoy. */
    const char *home = sbx_user_folder(arena, SBX_FOLDER_HOME);
    const char *rustup = home ? sbx_path_join(arena, home, ".rustup") : NULL;
    if (rustup && !sbx_environment_get(env, "RUSTUP_HOME") &&
        sbx_file_kind(rustup) != SBX_FILE_ABSENT)
        sbx_environment_set(arena, &env, "RUSTUP_HOME", rustup);
    return env;
}

static bool resolve_outside_temp(struct sbx_arena *arena, const char *path, const char **resolved,
                                 struct sbx_error *err)
{
    if (!sbx_path_resolve(arena, path, resolved, err))
        return false;
    struct sbx_strings temps = sbx_temp_folders(arena);
    for (size_t i = 0; i < temps.count; i++) {
        const char *temp;
        if (sbx_path_resolve(arena, temps.items[i], &temp, err) &&
            sbx_path_is_within(*resolved, temp))
            return sbx_fail(err,
                            "%s lies in the temp folder %s: a sandbox with a private temp folder "
                            "would hide the decoys, and pass without being tested",
                            *resolved, temp);
    }
    return true;
}

static bool choose_parent(struct sbx_arena *arena, const char *wanted, const char **parent,
                          struct sbx_error *err)
{
    if (wanted)
        return resolve_outside_temp(arena, wanted, parent, err);
    const char *cache = sbx_user_folder(arena, SBX_FOLDER_CACHE);
    const char *home = sbx_user_folder(arena, SBX_FOLDER_ACCOUNT_HOME);
    sbx_fail(err, "this user has no cache folder");
    return (cache && resolve_outside_temp(arena, cache, parent, err)) ||
           (home && resolve_outside_temp(arena, sbx_path_join(arena, home, ".cache"), parent, err));
}

/* A run writes `started` once it holds its lock, so with both in hand the folder has no owner. */
static void remove_abandoned(struct sbx_arena *arena, const char *parent)
{
    struct sbx_entries entries = {0};
    struct sbx_error ignored;
    if (!sbx_folder_list(arena, parent, &entries, &ignored))
        return;
    for (size_t i = 0; i < entries.count; i++) {
        if (entries.items[i].kind != SBX_FILE_FOLDER ||
            !sbx_glob_matches("sbx-verify-????????", entries.items[i].name, false))
            continue;
        const char *folder = sbx_path_join(arena, parent, entries.items[i].name);
        struct sbx_arena lock = {0};
        bool abandoned =
            sbx_file_kind(sbx_path_join(arena, folder, "started")) == SBX_FILE_REGULAR &&
            sbx_lock_try(&lock, sbx_path_join(arena, folder, "lock"));
        sbx_arena_free(&lock);
        if (abandoned)
            sbx_tree_remove(folder, &ignored);
    }
}

static bool claim_folder(struct sbx_arena *arena, const char *parent, struct sbx_scratch *scratch,
                         struct sbx_error *err)
{
    uint8_t id[4];
    if (!sbx_random(id, sizeof id, err))
        return false;
    const char *name = sbx_format(arena, "sbx-verify-%s", sbx_hex(arena, id, sizeof id));
    scratch->folder = sbx_path_join(arena, parent, name);
    if (!sbx_folder_make(scratch->folder, err))
        return false;
    sbx_fail(err, "cannot lock %s", scratch->folder);
    if (sbx_lock_try(&scratch->lock, sbx_path_join(arena, scratch->folder, "lock")) &&
        sbx_file_write(sbx_path_join(arena, scratch->folder, "started"), "", 0, err))
        return true;
    struct sbx_error ignored;
    sbx_scratch_close(scratch, &ignored);
    return false;
}

bool sbx_scratch_open(struct sbx_arena *arena, const char *parent, struct sbx_scratch *scratch,
                      struct sbx_error *err)
{
    *scratch = (struct sbx_scratch){.env = base_environment(arena)};
    if (!sbx_probes_find(arena, &scratch->probes, err))
        return false;
    if (!choose_parent(arena, parent, &parent, err) || !claim_folder(arena, parent, scratch, err))
        return sbx_advise(err, NULL, "Name a writable folder elsewhere with --scratch.");
    remove_abandoned(arena, parent);
    return true;
}

/* A kept fixture stays where it is, since its links and settings hold its path. */
static bool remove_the_rest(struct sbx_arena *arena, const struct sbx_scratch *scratch,
                            struct sbx_error *err)
{
    struct sbx_entries entries = {0};
    bool removed = sbx_folder_list(arena, scratch->folder, &entries, err);
    for (size_t i = 0; i < entries.count; i++) {
        const char *path = sbx_path_join(arena, scratch->folder, entries.items[i].name);
        if (!sbx_strings_contain(scratch->kept, path) && !sbx_tree_remove(path, err))
            removed = false;
    }
    return removed;
}

bool sbx_scratch_close(struct sbx_scratch *scratch, struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    /* Before the lock goes, or another run could take the folder for abandoned. */
    if (scratch->kept.count > 0)
        sbx_tree_remove(sbx_path_join(&arena, scratch->folder, "started"), err);
    sbx_arena_free(&scratch->lock);
    bool removed = scratch->kept.count > 0 ? remove_the_rest(&arena, scratch, err)
                                           : sbx_tree_remove(scratch->folder, err);
    sbx_arena_free(&arena);
    return removed;
}
