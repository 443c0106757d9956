/* Merges flags and config, then runs the steps that look at the disk. */
#include "policy/resolver.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/bounds.h"
#include "policy/user_paths.h"
#include "policy/variables.h"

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

static bool find_homes(struct sbx_resolver *resolver)
{
    const char *homes[] = {sbx_user_folder(resolver->arena, SBX_FOLDER_HOME),
                           sbx_user_folder(resolver->arena, SBX_FOLDER_ACCOUNT_HOME)};
    for (size_t i = 0; i < SBX_COUNT(homes); i++) {
        if (homes[i] && !sbx_path_resolve(resolver->arena, homes[i], &homes[i], resolver->err))
            return false;
        if (homes[i] && !sbx_strings_contain(resolver->policy->homes, homes[i]))
            sbx_strings_add(resolver->arena, &resolver->policy->homes, homes[i]);
    }
    return sbx_state_folder(resolver->arena, &resolver->policy->state, resolver->err);
}

/* Sets *folder to the one that the config's relative paths count from. */
static bool load_config(struct sbx_resolver *resolver, struct sbx_config *config,
                        const char **folder)
{
    struct sbx_arena *arena = resolver->arena;
    const char *base = sbx_user_folder(arena, SBX_FOLDER_CONFIG), *path = NULL;
    if (base) {
        const char *own = sbx_path_join(arena, base, "sbx");
        sbx_guard(resolver, (struct sbx_rule){own, "default: sbx's own config", true});
        path = sbx_path_join(arena, own, "config.toml");
        sbx_guard(resolver, (struct sbx_rule){path, "default: sbx's own config", true});
    }
    if (resolver->flags->config) {
        if (!sbx_flag_path(arena, resolver->flags, resolver->flags->config, &path, resolver->err))
            return false;
        sbx_guard(resolver, (struct sbx_rule){path, "default: the config file in use", true});
    } else if (!path || sbx_file_kind(path) == SBX_FILE_ABSENT) {
        return true;
    }
    struct sbx_buffer text;
    resolver->policy->config_file = path;
    *folder = sbx_path_parent(arena, path);
    return sbx_file_read_text(arena, path, SBX_MOST_CONFIG_BYTES, &text, resolver->err) &&
           sbx_config_parse(arena, path, text.data, text.size, config, resolver->err);
}

static bool choose_mode(struct sbx_resolver *resolver, struct sbx_rule configured)
{
    enum sbx_mode *mode = &resolver->policy->mode;
    if (!sbx_mode_parse(resolver->flags->mode, mode, resolver->err))
        return false;
    if (resolver->flags->mode || *mode == SBX_MODE_LINUX ||
        sbx_mode_parse(configured.path, mode, resolver->err))
        return true;
    sbx_fail(resolver->err, "%s: sandbox must be \"elevated\" or \"unelevated\"",
             configured.origin);
    resolver->err->check = "config.valid";
    return false;
}

struct sources {
    const char *current_folder;
    const char *config_folder;
    struct sbx_config config;
};

static bool merge(struct sbx_resolver *resolver, struct sources *sources)
{
    struct sbx_arena *arena = resolver->arena;
    const struct sbx_policy_flags *flags = resolver->flags;
    const struct sbx_config *config = &sources->config;
    struct sbx_policy *policy = resolver->policy;
    struct sbx_error *err = resolver->err;
    if (!sbx_current_folder(arena, &sources->current_folder, err))
        return false;
    if (!load_config(resolver, &sources->config, &sources->config_folder)) {
        err->check = "config.valid";
        return false;
    }
    policy->read_only = flags->read_only || config->read_only;
    policy->network = flags->network || config->network;
    const struct sbx_policy_flags from_here = {0};
    return sbx_flag_path(arena, &from_here, flags->cwd ? flags->cwd : "", &policy->workspace,
                         err) &&
           (!flags->temp || sbx_flag_path(arena, flags, flags->temp, &policy->shared_temp, err)) &&
           choose_mode(resolver, config->windows_mode) &&
           sbx_resolve_variables(arena, flags, config, policy, err);
}

static struct sbx_written_paths written(const struct sources *sources, struct sbx_rules configured,
                                        struct sbx_strings typed, const char *flag,
                                        bool has_wildcards)
{
    return (struct sbx_written_paths){
        configured, sources->config_folder, typed, sources->current_folder, flag, has_wildcards};
}

static bool merge_grants(struct sbx_resolver *resolver, const struct sources *sources)
{
    const struct sbx_policy_flags *flags = resolver->flags;
    const struct sbx_config *config = &sources->config;
    return sbx_resolve_written(
               resolver, written(sources, config->writable_roots, flags->write, "--write", false),
               &resolver->write) &&
           sbx_resolve_written(
               resolver,
               written(sources, config->allow_read, flags->allow_read, "--allow-read", false),
               &resolver->allow_read);
}

/* After the roots, since a pattern may count from each of them. */
static bool merge_restrictions(struct sbx_resolver *resolver, const struct sources *sources)
{
    const struct sbx_policy_flags *flags = resolver->flags;
    const struct sbx_config *config = &sources->config;
    return sbx_resolve_written(resolver,
                               written(sources, config->protect, flags->protect, "--protect", true),
                               &resolver->protect) &&
           sbx_resolve_written(
               resolver, written(sources, config->deny_read, flags->deny_read, "--deny-read", true),
               &resolver->deny_read);
}

static bool check_count(struct sbx_resolver *resolver, size_t count, size_t most, const char *what)
{
    if (count <= most)
        return true;
    sbx_fail(resolver->err, "%zu %s are more than the limit of %zu", count, what, most);
    return sbx_advise(resolver->err, NULL, "Name a folder that holds several of them instead.");
}

static bool check_counts(struct sbx_resolver *resolver, size_t roots, size_t guards, size_t denials)
{
    return check_count(resolver, roots, SBX_MOST_ROOTS, "writable roots") &&
           check_count(resolver, guards, SBX_MOST_PROTECTED, "protected paths") &&
           check_count(resolver, denials, SBX_MOST_UNREADABLE, "unreadable paths") &&
           check_count(resolver, resolver->allow_read.count, SBX_MOST_ROOTS, "allow_read paths");
}

/* The temp folder is writable throughout, so nothing that needs protection may share it. */
static bool check_shared_temp(struct sbx_resolver *resolver)
{
    struct sbx_policy *policy = resolver->policy;
    if (!policy->shared_temp)
        return true;
    if (!sbx_path_resolve(resolver->arena, policy->shared_temp, &policy->shared_temp,
                          resolver->err))
        return false;
    const char *temp = policy->shared_temp;
    const struct sbx_rule *clashes[] = {
        sbx_rules_below(policy->roots, temp),     sbx_rules_below(resolver->guarded, temp),
        sbx_rules_below(policy->deny_read, temp), sbx_rules_find(policy->deny_read, temp),
        sbx_rules_find(resolver->guarded, temp),
    };
    for (size_t i = 0; i < SBX_COUNT(clashes); i++) {
        if (clashes[i]) {
            sbx_fail(resolver->err, "--temp %s overlaps %s (%s)", temp, clashes[i]->path,
                     clashes[i]->origin);
            return sbx_advise(resolver->err, NULL, "Give --temp a folder of its own.");
        }
    }
    return true;
}

bool sbx_policy_resolve(struct sbx_arena *arena, const struct sbx_policy_flags *flags,
                        struct sbx_policy *policy, struct sbx_error *err)
{
    *policy = (struct sbx_policy){0};
    struct sbx_resolver state = {.arena = arena, .flags = flags, .policy = policy, .err = err};
    struct sbx_resolver *resolver = &state;
    struct sources sources = {0};
    bool resolved =
        find_homes(resolver) && merge(resolver, &sources) && merge_grants(resolver, &sources) &&
        check_counts(resolver, state.write.count, 0, 0) && sbx_resolve_roots(resolver) &&
        merge_restrictions(resolver, &sources) &&
        check_counts(resolver, state.write.count, state.protect.count, state.deny_read.count) &&
        sbx_resolve_cache(resolver) && sbx_resolve_reads(resolver) &&
        sbx_resolve_repositories(resolver) && sbx_resolve_protection(resolver) &&
        check_counts(resolver, policy->roots.count, policy->protected_paths.count,
                     policy->deny_read.count) &&
        check_shared_temp(resolver);
    if (!resolved && !err->check)
        err->check = "workspace.roots";
    return resolved;
}
