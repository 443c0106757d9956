/* Each workspace has a cache of its own: one that the host's tools shared could be poisoned. */
#include "policy/resolver.h"

#include "base/environment.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/system.h"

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

bool sbx_resolve_cache(struct sbx_resolver *resolver)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_policy *policy = resolver->policy;
    const char *base = sbx_user_folder(arena, SBX_FOLDER_CACHE);
    if (!base)
        return true;
    struct sbx_rule all = {sbx_path_join(arena, base, "sbx/workspaces"),
                           "default: the caches of other workspaces", true};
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
