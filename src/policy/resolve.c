/* Merges the layers, then runs the steps that look at the disk. */
#include "policy/resolver.h"

#include "base/environment.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/bounds.h"
#include "policy/layers.h"
#include "policy/user_paths.h"
#include "policy/variables.h"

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

/* A config may serve both systems, so Linux ignores its mode. */
static bool choose_mode(struct sbx_resolver *resolver)
{
    enum sbx_mode *mode = &resolver->policy->mode;
    const char *typed = sbx_layer_text(&resolver->flags->typed, SBX_OPTION_MODE);
    const struct sbx_setting *configured = NULL;
    for (size_t i = resolver->layers.count; !configured && i-- > 0;)
        configured = sbx_layer_last(&resolver->layers.items[i], SBX_OPTION_MODE);
    if (typed || !configured || sbx_this_os != SBX_OS_WINDOWS ||
        sbx_mode_parse(configured->text, mode, resolver->err))
        return true;
    sbx_fail(resolver->err, "%s: sandbox must be \"elevated\" or \"unelevated\"",
             configured->origin);
    resolver->err->check = "config.valid";
    return false;
}

/* All but the patterns, which may count from each root. */
static bool merge_layers(struct sbx_resolver *resolver)
{
    struct sbx_policy *policy = resolver->policy;
    struct sbx_config config = {0};
    const char *workspace = sbx_layer_text(&resolver->flags->typed, SBX_OPTION_CWD);
    if (!sbx_flag_path(resolver->arena, &(struct sbx_policy_flags){0}, workspace ? workspace : "",
                       &policy->workspace, resolver->err) ||
        !sbx_stack_layers(resolver, &config))
        return false;
    for (enum sbx_option_kind kind = SBX_SWITCH; kind < SBX_PATTERNS; kind++)
        if (!sbx_resolve_given(resolver, kind))
            return false;
    policy->read_only = sbx_policy_is_on(policy, SBX_OPTION_READ_ONLY);
    if (!sbx_resolve_openings(resolver) || !choose_mode(resolver) ||
        !sbx_resolve_tree_limits(policy, resolver->err))
        return false;
    sbx_environment_set(resolver->arena, &policy->env, "SBX_SANDBOX", sbx_mode_name(policy->mode));
    return sbx_resolve_variables(resolver, &config);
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
           check_count(resolver, resolver->policy->given[SBX_OPTION_ALLOW_READ].count,
                       SBX_MOST_ROOTS, "allow_read paths");
}

static bool resolve_shared_temp(struct sbx_resolver *resolver)
{
    struct sbx_rules given = resolver->policy->given[SBX_OPTION_TEMP];
    return !given.count || sbx_path_resolve(resolver->arena, given.items[0].path,
                                            &resolver->policy->shared_temp, resolver->err);
}

/* The temp folder is writable throughout, so nothing that needs protection may share it. */
static bool check_shared_temp(struct sbx_resolver *resolver)
{
    struct sbx_policy *policy = resolver->policy;
    const char *temp = policy->shared_temp;
    if (!temp)
        return true;
    const struct sbx_rule *clashes[] = {
        sbx_rules_below(policy->roots, temp),     sbx_rules_below(resolver->guarded, temp),
        sbx_rules_below(policy->deny_read, temp), sbx_rules_find(policy->deny_read, temp),
        sbx_rules_find(resolver->guarded, temp),
    };
    for (size_t i = 0; i < SBX_COUNT(clashes); i++) {
        if (clashes[i]) {
            sbx_fail(resolver->err, "the temp folder %s (%s) overlaps %s (%s)", temp,
                     policy->given[SBX_OPTION_TEMP].items[0].origin, clashes[i]->path,
                     clashes[i]->origin);
            return sbx_advise(resolver->err, NULL, "Name a folder that holds nothing else.");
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
    const struct sbx_rules *given = policy->given;
    /* No check of the doctor's has more to say of this. */
    if (!sbx_mode_parse(sbx_layer_text(&flags->typed, SBX_OPTION_MODE), &policy->mode, err))
        return false;
    bool resolved = find_homes(resolver) && merge_layers(resolver) &&
                    check_counts(resolver, given[SBX_OPTION_WRITE].count, 0, 0) &&
                    sbx_resolve_roots(resolver) && resolve_shared_temp(resolver) &&
                    sbx_resolve_given(resolver, SBX_PATTERNS) &&
                    check_counts(resolver, 0, given[SBX_OPTION_PROTECT].count,
                                 given[SBX_OPTION_DENY_READ].count) &&
                    sbx_resolve_cache(resolver) && sbx_resolve_sockets(resolver) &&
                    sbx_resolve_agents(resolver) && sbx_resolve_reads(resolver) &&
                    sbx_resolve_repositories(resolver) && sbx_resolve_protection(resolver) &&
                    check_counts(resolver, policy->roots.count, policy->protected_paths.count,
                                 policy->deny_read.count) &&
                    check_shared_temp(resolver);
    if (resolved) {
        sbx_resolve_loose_parts(resolver);
        sbx_resolve_git_variables(resolver);
        sbx_resolve_tools(resolver);
        sbx_open_agents(resolver);
    }
    if (!resolved && !err->check)
        err->check = "workspace.roots";
    return resolved;
}
