/* Each workspace has a cache of its own: one that the host's tools shared could be poisoned. */
#include "policy/resolver.h"

#include "base/environment.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/system.h"
#include "policy/own_folders.h"

#include <string.h>

static const struct {
    const char *variable;
    const char *folder;
} caches[] = {
    {"XDG_CACHE_HOME", ""},
    {"npm_config_cache", "npm"},
    {"pnpm_config_store_dir", "pnpm"},
    {"YARN_CACHE_FOLDER", "yarn"},
    {"BUN_INSTALL_CACHE_DIR", "bun"},
    {"PIP_CACHE_DIR", "pip"},
    {"UV_CACHE_DIR", "uv"},
    {"CARGO_HOME", "cargo"},
    {"GOCACHE", "go-build"},
    {"GOMODCACHE", "go-mod"},
    {"CCACHE_DIR", "ccache"},
    {"GRADLE_USER_HOME", "gradle"},
    {"NUGET_PACKAGES", "nuget"},
};

/* pytest makes a missing cache folder with mkdtemp, which a root on Windows refuses and which older
 * Pythons then retry for hours. So it gets a folder that exists; the user's own options win. */
static void move_pytest_cache(struct sbx_arena *arena, struct sbx_policy *policy)
{
    const char *given = sbx_env_get(arena, "PYTEST_ADDOPTS");
    sbx_environment_set(arena, &policy->env, "PYTEST_ADDOPTS",
                        sbx_format(arena, "-o cache_dir=$%s %s",
                                   policy->read_only ? "TEMP" : "XDG_CACHE_HOME",
                                   given ? given : ""));
}

bool sbx_resolve_cache(struct sbx_resolver *resolver)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_policy *policy = resolver->policy;
    const char *base = sbx_caches_folder(arena);
    if (!base)
        return true;
    if (sbx_this_os == SBX_OS_WINDOWS)
        move_pytest_cache(arena, policy);
    struct sbx_rule all = {base, "default: the caches of other workspaces", true};
    const char *folder = sbx_guard(resolver, all);
    if (policy->read_only || !folder)
        return true;

    const char *digest = sbx_sha256_hex(arena, policy->workspace, strlen(policy->workspace));
    policy->cache = sbx_path_join(arena, folder, sbx_copy_part(arena, digest, 24));
    for (size_t i = 0; i < SBX_COUNT(caches); i++)
        sbx_environment_set(arena, &policy->env, caches[i].variable,
                            sbx_path_join(arena, policy->cache, caches[i].folder));
    /* npm takes either spelling. */
    if (sbx_env_get(arena, "NPM_CONFIG_CACHE"))
        sbx_environment_set(arena, &policy->env, "NPM_CONFIG_CACHE",
                            sbx_path_join(arena, policy->cache, "npm"));
    return true;
}
