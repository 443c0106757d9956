/* Each workspace has a cache of its own: one that the host's tools shared could be poisoned. */
#include "policy/resolver.h"

#include "base/environment.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/own_folders.h"

/* pytest makes a missing cache folder with mkdtemp, which a root on Windows refuses and which older
 * Pythons then retry for hours. So it gets a folder that exists; the user's own options win. */
static void move_pytest_cache(struct sbx_arena *arena, struct sbx_policy *policy)
{
    const char *given = sbx_environment_get(policy->variables.inherited, "PYTEST_ADDOPTS");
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

    policy->cache = sbx_path_join(arena, folder, sbx_cache_name(arena, policy->workspace));
    return true;
}
