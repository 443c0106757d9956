#include "sandbox/linux/support.h"

#include "base/path.h"
#include "base/system.h"

#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

int sbx_landlock_abi(void)
{
    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    return abi < 0 ? 0 : (int)abi;
}

static bool is_in_reach(const struct sbx_policy *policy, const char *path)
{
    return sbx_rules_find(policy->roots, path) ||
           (policy->shared_temp && sbx_path_is_within(path, policy->shared_temp)) ||
           (policy->cache && sbx_path_is_within(path, policy->cache));
}

bool sbx_bubblewrap_find(struct sbx_arena *arena, const struct sbx_policy *policy,
                         const char **path, struct sbx_error *err)
{
    const char *search_path = sbx_env_get(arena, "PATH");
    struct sbx_strings folders = sbx_split(arena, search_path ? search_path : "/usr/bin:/bin", ':');
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = folders.items[i], *candidate = sbx_path_join(arena, folder, "bwrap");
        if (!sbx_path_is_absolute(folder) || access(candidate, X_OK) != 0 ||
            !sbx_path_resolve(arena, folder, &folder, err) ||
            !sbx_path_resolve(arena, candidate, path, err))
            continue;
        /* A read-only run must not trust what an earlier, writable one left in the workspace. */
        bool is_in_project = sbx_path_is_within(folder, policy->workspace) &&
                             !sbx_path_is_within("/usr/bin", policy->workspace);
        if (!is_in_project && !is_in_reach(policy, folder) && !is_in_reach(policy, *path))
            return true;
    }
    sbx_fail(err,
             "bubblewrap (bwrap) is not on PATH, outside the workspace and the writable roots");
    return sbx_advise(err, "linux.bubblewrap", "Install it: sudo apt-get install bubblewrap");
}
