/* Merges flags and config, then runs the steps that look at the disk. */
#include "policy/resolver.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/bounds.h"
#include "policy/config.h"

/* "D:x", which only Windows has, counts from the current folder of that drive. */
static const char *from_drive(struct sbx_arena *arena, const char *text, const char *folder)
{
    if (!text[0] || text[1] != ':' || sbx_path_is_absolute(text))
        return NULL;
    const char *drive = sbx_copy_part(arena, text, 2);
    const char *root = sbx_format(arena, "%s%c", drive, sbx_path_separator);
    struct sbx_error ignored;
    if (!sbx_path_is_root(root))
        return NULL;
    if (!sbx_path_is_within(folder, root) && !sbx_path_resolve(arena, drive, &folder, &ignored))
        folder = root;
    return sbx_path_join(arena, folder, text + 2);
}

const char *sbx_expand_path(struct sbx_arena *arena, const char *text, const char *folder)
{
    const char *on_drive = from_drive(arena, text, folder);
    if (on_drive)
        return on_drive;
    bool has_tilde =
        text[0] == '~' && (!text[1] || text[1] == '/' || text[1] == sbx_path_separator);
    const char *home = has_tilde ? sbx_user_folder(arena, SBX_FOLDER_HOME) : NULL;
    if (home)
        return sbx_path_join(arena, "", sbx_format(arena, "%s%s", home, text + 1));
    return sbx_path_join(arena, folder, text);
}

bool sbx_state_folder(struct sbx_arena *arena, const char **folder, struct sbx_error *err)
{
    const char *named = sbx_env_get(arena, "SBX_STATE_FOLDER");
    if (named && sbx_path_is_absolute(named))
        return sbx_path_resolve(arena, named, folder, err);
    const char *base = sbx_user_folder(arena, SBX_FOLDER_STATE);
    if (!base) {
        sbx_fail(err, "cannot tell where this user's home folder is");
        return sbx_advise(err, "state.files",
                          "Set HOME, or USERPROFILE and LOCALAPPDATA on Windows.");
    }
    bool holds_caches = sbx_equal(base, sbx_user_folder(arena, SBX_FOLDER_CACHE));
    return sbx_path_resolve(arena, sbx_path_join(arena, base, holds_caches ? "sbx/state" : "sbx"),
                            folder, err);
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
static bool load_config(struct sbx_resolver *resolver, const char *current,
                        struct sbx_config *config, const char **folder)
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
        path = sbx_expand_path(arena, resolver->flags->config, current);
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
};

static struct sbx_rules merge_paths(struct sbx_arena *arena, struct sources sources,
                                    struct sbx_rules rules, struct sbx_strings typed,
                                    const char *flag)
{
    for (size_t i = 0; i < rules.count; i++)
        rules.items[i].path = sbx_expand_path(arena, rules.items[i].path, sources.config_folder);
    for (size_t i = 0; i < typed.count; i++) {
        struct sbx_rule rule = {sbx_expand_path(arena, typed.items[i], sources.current_folder),
                                flag, false};
        SBX_APPEND(arena, &rules, rule);
    }
    return rules;
}

static struct sbx_strings merge_unset_env(struct sbx_arena *arena, const struct sbx_config *config,
                                          struct sbx_strings typed)
{
    struct sbx_strings globs = {0};
    for (size_t i = 0; i < config->unset_env.count; i++)
        sbx_strings_add(arena, &globs, config->unset_env.items[i].path);
    sbx_strings_extend(arena, &globs, typed);
    struct sbx_strings env = sbx_env_all(arena);
    for (size_t i = 0; config->excluded_env.count && i < env.count; i++) {
        const char *name = sbx_environment_name(arena, env.items[i]);
        for (size_t k = 0; k < config->excluded_env.count; k++) {
            if (sbx_glob_matches(config->excluded_env.items[k].path, name, true)) {
                sbx_strings_add(arena, &globs, name);
                break;
            }
        }
    }
    return globs;
}

static bool merge(struct sbx_resolver *resolver)
{
    struct sbx_arena *arena = resolver->arena;
    const struct sbx_policy_flags *flags = resolver->flags;
    struct sbx_policy *policy = resolver->policy;
    struct sbx_config config = {0};
    struct sources sources = {0};
    if (!sbx_current_folder(arena, &sources.current_folder, resolver->err))
        return false;
    if (!load_config(resolver, sources.current_folder, &config, &sources.config_folder)) {
        resolver->err->check = "config.valid";
        return false;
    }
    policy->read_only = flags->read_only || config.read_only;
    policy->network = flags->network || config.network;
    policy->unset_env = merge_unset_env(arena, &config, flags->unset_env);
    policy->workspace =
        sbx_expand_path(arena, flags->cwd ? flags->cwd : "", sources.current_folder);
    if (flags->temp)
        policy->shared_temp = sbx_expand_path(arena, flags->temp, sources.current_folder);
    resolver->write = merge_paths(arena, sources, config.writable_roots, flags->write, "--write");
    resolver->protect = merge_paths(arena, sources, config.protect, flags->protect, "--protect");
    resolver->deny_read =
        merge_paths(arena, sources, config.deny_read, flags->deny_read, "--deny-read");
    resolver->allow_read =
        merge_paths(arena, sources, config.allow_read, flags->allow_read, "--allow-read");
    return choose_mode(resolver, config.windows_mode);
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
    bool resolved =
        find_homes(resolver) && merge(resolver) &&
        check_counts(resolver, state.write.count, state.protect.count, state.deny_read.count) &&
        sbx_resolve_roots(resolver) && sbx_resolve_cache(resolver) && sbx_resolve_reads(resolver) &&
        sbx_resolve_repositories(resolver) && sbx_resolve_protection(resolver) &&
        check_counts(resolver, policy->roots.count, policy->protected_paths.count,
                     policy->deny_read.count) &&
        check_shared_temp(resolver);
    if (!resolved && !err->check)
        err->check = "workspace.roots";
    return resolved;
}
