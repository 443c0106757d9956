#include "verify/decoy_policy.h"

#include "base/environment.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/hosts.h"
#include "policy/layers.h"
#include "policy/user_paths.h"
#include "policy/variables.h"
#include "verify/decoy_paths.h"
#include "verify/grant_cases.h"

#include <string.h>

struct copier {
    struct sbx_arena *arena;
    struct sbx_decoy_policy *policy;
    const char *workspace;
    const char *folder; /* of the layer that is being copied */
    struct sbx_layer copy;
    json_t *meaning; /* what the hash is of */
};

/* An option that is not listed here is shown as a grant. */
static bool only_restricts(const struct sbx_setting *setting)
{
    switch (setting->option) {
    case SBX_OPTION_READ_ONLY:
    case SBX_OPTION_PROTECT:
    case SBX_OPTION_DENY_READ:
    case SBX_OPTION_HIDE_HOME:
    case SBX_OPTION_KEEP_READ:
    case SBX_OPTION_DENY_HOST:
    case SBX_OPTION_UNSET_ENV:
        return true;
    default:
        return setting->is_off || sbx_policy_options[setting->option].kind == SBX_ONE_WORD;
    }
}

static void note(struct copier *copier, const struct sbx_setting *setting, const char *shown)
{
    struct sbx_arena *arena = copier->arena;
    const char *flag = sbx_option_flag(arena, setting->option, setting->is_off);
    const char *line = shown ? sbx_format(arena, "%s %s", flag, shown) : flag;
    json_array_append_new(copier->meaning, sbx_json_text(line));
    if (!only_restricts(setting) && !sbx_strings_contain(copier->policy->grants, line))
        sbx_strings_add(arena, &copier->policy->grants, line);
}

static void keep(struct copier *copier, struct sbx_setting setting, const char *text)
{
    setting.text = text;
    SBX_APPEND(copier->arena, &copier->copy, setting);
}

static void copy_path(struct copier *copier, const struct sbx_setting *setting)
{
    struct sbx_arena *arena = copier->arena;
    struct sbx_decoy_paths paths =
        sbx_decoy_paths(arena, setting->text, copier->folder, copier->workspace);
    note(copier, setting, paths.shown);
    if (paths.real && !only_restricts(setting))
        sbx_strings_add(arena, &copier->policy->opened, paths.real);
    const char *target = NULL;
    struct sbx_error ignored;
    bool is_root = setting->option == SBX_OPTION_WRITE && paths.real &&
                   sbx_path_resolve(arena, paths.real, &target, &ignored);
    for (size_t i = 0; i < paths.decoys.count; i++) {
        const char *decoy = paths.decoys.items[i];
        keep(copier, *setting, decoy);
        /* What a workspace holds is each case's to say. */
        if (is_root && !sbx_starts_with(decoy, "{workspace}"))
            SBX_APPEND(arena, &copier->policy->roots,
                       (struct sbx_decoy_root){decoy, sbx_file_kind(target)});
    }
}

/* The decoys listen on loopback, so a rule for that stays. */
static const char *decoy_host(const char *text)
{
    struct sbx_host_rule rule;
    bool stays = !sbx_host_rule_parse(text, false, &rule) && sbx_endpoint_is_loopback(&rule.host);
    return stays ? text : "allowed.sbx-verify.invalid";
}

/* These stand for places outside any home, but may well lie in the real one, which is hidden too.
 */
static void keep_harness_readable(struct copier *copier)
{
    static const char *const folders[] = {"{probes}", "{outside}", "{second}"};
    for (size_t i = 0; i < SBX_COUNT(folders); i++)
        keep(copier, (struct sbx_setting){SBX_OPTION_KEEP_READ}, folders[i]);
}

static void copy_setting(struct copier *copier, const struct sbx_setting *setting)
{
    enum sbx_option_kind kind = sbx_policy_options[setting->option].kind;
    const char *text = setting->text;
    if (setting->option == SBX_OPTION_PROFILE)
        return; /* it is a layer of its own already */
    if (setting->option == SBX_OPTION_HIDE_HOME)
        keep_harness_readable(copier);
    if (setting->option == SBX_OPTION_NETWORK)
        copier->policy->opens_network = !setting->is_off;
    if (setting->option == SBX_OPTION_ALLOW_HOST || setting->option == SBX_OPTION_DENY_HOST)
        copier->policy->opens_network = false;
    if (setting->option == SBX_OPTION_MODE) {
        copier->policy->mode = text;
    } else if (kind == SBX_ONE_PATH || kind == SBX_PATHS || kind == SBX_PATTERNS) {
        copy_path(copier, setting);
    } else if (kind == SBX_VARIABLES) {
        /* Left out: a value may lead a tool to a real file or service. A secret has a case. */
        note(copier, setting, sbx_environment_name(copier->arena, text));
    } else {
        note(copier, setting, text);
        /* A port is a real service's. It has a case, with a decoy. */
        if (kind != SBX_PORTS)
            keep(copier, *setting,
                 setting->option == SBX_OPTION_ALLOW_HOST ? decoy_host(text) : text);
    }
}

/* A variable could lead a real [sbx.agent] to the user's own login. So the copy has only what it
 * comes to for the host: the command can read each file that it would get a copy of. */
static void copy_agent(struct copier *copier, const struct sbx_agent *agent)
{
    struct sbx_arena *arena = copier->arena;
    const char *folder = sbx_expand_path(arena, agent->usual_folder, copier->workspace);
    copier->folder = copier->workspace;
    copier->copy = (struct sbx_layer){0};
    for (size_t i = 0; i < agent->items.count; i++) {
        const struct sbx_agent_item *item = &agent->items.items[i];
        if (item->kind == SBX_AGENT_NEED || item->kind == SBX_AGENT_FOLDER)
            continue;
        const char *path = sbx_path_join(
            arena, item->lies_beside ? sbx_path_parent(arena, folder) : folder, item->name);
        copy_path(copier, &(struct sbx_setting){SBX_OPTION_ALLOW_READ, path, agent->origin});
        if (item->kind == SBX_AGENT_LOGIN)
            sbx_strings_add(
                arena, &copier->policy->grants,
                sbx_format(arena, "renewing the login in %s",
                           sbx_decoy_paths(arena, path, folder, copier->workspace).shown));
    }
    SBX_APPEND(arena, &copier->policy->layers, copier->copy);
}

static struct sbx_policy_flags as_flags(struct sbx_arena *arena, const char *config,
                                        struct sbx_strings profiles)
{
    struct sbx_policy_flags flags = {0};
    if (config)
        SBX_APPEND(arena, &flags.typed,
                   (struct sbx_setting){SBX_OPTION_CONFIG, config, "--config"});
    for (size_t i = 0; i < profiles.count; i++)
        SBX_APPEND(arena, &flags.typed,
                   (struct sbx_setting){SBX_OPTION_PROFILE, profiles.items[i], "--profile"});
    return flags;
}

/* What the copy leaves out is judged here, as a run would. No path is looked at. */
static bool resolve_ports_and_variables(struct sbx_resolver *resolver,
                                        const struct sbx_config *codex)
{
    return sbx_resolve_given(resolver, SBX_SWITCH) && sbx_resolve_given(resolver, SBX_WORDS) &&
           sbx_resolve_given(resolver, SBX_PORTS) && sbx_resolve_openings(resolver) &&
           sbx_resolve_variables(resolver, codex);
}

bool sbx_decoy_policy_load(struct sbx_arena *arena, const char *config, struct sbx_strings profiles,
                           struct sbx_decoy_policy *policy, struct sbx_error *err)
{
    *policy = (struct sbx_decoy_policy){0};
    struct sbx_policy_flags flags = as_flags(arena, config, profiles);
    struct sbx_policy real = {0};
    struct sbx_resolver resolver = {.arena = arena, .flags = &flags, .policy = &real, .err = err};
    if (!sbx_current_folder(arena, &real.workspace, err) ||
        !sbx_stack_layers(&resolver, &policy->codex) ||
        !resolve_ports_and_variables(&resolver, &policy->codex) ||
        !sbx_grant_cases(arena, &real, &policy->cases, err))
        return false;
    struct copier copier = {arena, policy, real.workspace,
                            .meaning = sbx_json_keep(arena, json_array())};
    /* The last layer is the flags, which only name the others. */
    for (size_t n = 0; n + 1 < resolver.layers.count; n++) {
        const struct sbx_layer *layer = &resolver.layers.items[n];
        copier.folder = layer->folder;
        copier.copy = (struct sbx_layer){0};
        for (size_t i = 0; i < layer->count; i++)
            copy_setting(&copier, &layer->items[i]);
        SBX_APPEND(arena, &policy->layers, copier.copy);
    }
    for (size_t i = 0; i < real.agents.count; i++)
        copy_agent(&copier, &real.agents.items[i]);
    if (real.config_file)
        sbx_strings_add(arena, &policy->files, real.config_file);
    for (size_t i = 0; i < real.given[SBX_OPTION_PROFILE].count; i++)
        sbx_strings_add(arena, &policy->files, real.given[SBX_OPTION_PROFILE].items[i].path);
    json_array_append_new(copier.meaning, sbx_json_texts(policy->codex.excluded_env));
    if (resolver.lists_reads) {
        policy->left_out = "the permissions' list of reads";
        for (size_t i = 0; i < resolver.listed_reads.count; i++)
            json_array_append_new(
                copier.meaning, sbx_json_text(sbx_decoy_paths(arena, resolver.listed_reads.items[i],
                                                              real.workspace, real.workspace)
                                                  .shown));
    }
    policy->hash = sbx_shape_hash(arena, copier.meaning);
    return true;
}

const char *sbx_decoy_policy_obstacle(struct sbx_arena *arena,
                                      const struct sbx_decoy_policy *policy,
                                      const struct sbx_case *item)
{
    const json_t *options = json_object_get(item->definition, "policy");
    if (policy->opens_network &&
        (json_object_get(options, "allow_host") || json_object_get(options, "deny_host")))
        return "the policy opens the network, which the case's list of hosts would close again";
    /* Only a case that leaves its fixture has a string that is an absolute path. */
    struct sbx_strings texts = sbx_split(arena, sbx_json_dump(arena, item->definition), '"');
    for (size_t t = 0; t < texts.count; t++)
        for (size_t i = 0; i < policy->opened.count; i++)
            if (sbx_path_is_absolute(texts.items[t]) &&
                sbx_path_is_within(texts.items[t], policy->opened.items[i]))
                return sbx_format(arena, "the policy opens %s, for which no decoy can stand",
                                  policy->opened.items[i]);
    return NULL;
}
