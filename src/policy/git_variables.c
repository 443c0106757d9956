/* The settings that sbx passes to the command's git in its environment. */
#include "policy/resolver.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"
#include "policy/ruling.h"

#include <stdlib.h>
#include <string.h>

#define COUNT "GIT_CONFIG_COUNT"
#define FILTER "filter.lfs.process"
#define USUAL_FILTER "git-lfs filter-process"

/* git runs a filter with sh on Windows too, and writes paths with slashes there. */
static const char *quoted(struct sbx_arena *arena, const char *path)
{
    path = sbx_replace(arena, path, sbx_format(arena, "%c", sbx_path_separator), "/");
    return sbx_format(arena, "'%s'", sbx_replace(arena, path, "'", "'\\''"));
}

/* A branch of sh's `case`, or NULL. LFS finds the objects of an alternate, and so its own. */
static const char *branch_for(struct sbx_resolver *resolver, struct sbx_known_repository known)
{
    struct sbx_arena *arena = resolver->arena;
    const char *filter = sbx_git_config_last(known.places.settings, FILTER);
    const char *common = known.where.common, *store = sbx_path_join(arena, common, "lfs");
    if (!filter || !sbx_starts_with(filter, USUAL_FILTER) ||
        sbx_file_kind(store) != SBX_FILE_FOLDER || sbx_is_open_in_root(resolver->policy, store) ||
        sbx_strings_contain(resolver->policy->watch.loose_git_folders, common))
        return NULL;
    return sbx_format(arena,
                      "%s) GIT_ALTERNATE_OBJECT_DIRECTORIES=%s/objects exec git "
                      "-c lfs.storage=\"$TMPDIR/sbx-lfs\" lfs filter-process%s;;",
                      quoted(arena, common), quoted(arena, common), filter + strlen(USUAL_FILTER));
}

/* Numbered after those that the caller passes in this way. */
static void add_setting(struct sbx_resolver *resolver, const char *key, const char *value)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_policy *policy = resolver->policy;
    const char *given = sbx_environment_get(sbx_policy_environment(arena, policy), COUNT);
    unsigned long count = given ? strtoul(given, NULL, 10) : 0;
    sbx_environment_set(arena, &policy->env, sbx_format(arena, "GIT_CONFIG_KEY_%lu", count), key);
    sbx_environment_set(arena, &policy->env, sbx_format(arena, "GIT_CONFIG_VALUE_%lu", count),
                        value);
    sbx_environment_set(arena, &policy->env, COUNT, sbx_format(arena, "%lu", count + 1));
}

/* To see whether a file has changed, git runs the filter of LFS, which stores a copy of it in the
 * git folder. Where that is read-only, the filter gets a store in the temp folder instead. */
static void move_lfs_store(struct sbx_resolver *resolver)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_policy *policy = resolver->policy;
    struct sbx_strings branches = {0};
    for (size_t i = 0; i < policy->watch.repositories.count; i++) {
        const char *branch = branch_for(resolver, policy->watch.repositories.items[i]);
        if (branch && !sbx_strings_contain(branches, branch))
            sbx_strings_add(arena, &branches, branch);
    }
    const char *others = sbx_git_config_last(policy->git_user.places.settings, FILTER);
    if (branches.count)
        add_setting(
            resolver, FILTER,
            sbx_format(
                arena,
                "case $(git rev-parse --path-format=absolute --git-common-dir) in %s esac; %s",
                sbx_join(arena, branches, " "), others ? others : USUAL_FILTER));
}

void sbx_resolve_git_variables(struct sbx_resolver *resolver)
{
    if (sbx_environment_get(resolver->policy->variables.set, COUNT))
        return;
    move_lfs_store(resolver);
    /* In the background git's upkeep would be ended with the run, and leave its locks. */
    if (resolver->repository.top) {
        add_setting(resolver, "gc.autoDetach", "false");
        add_setting(resolver, "maintenance.autoDetach", "false");
    }
}
