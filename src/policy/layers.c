/* Stacks the layers: the config, the profiles in their order, and the flags. */
#include "policy/layers.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/bounds.h"
#include "policy/builtin_profiles.h"
#include "policy/user_paths.h"

#include <string.h>

static bool lies_below(struct sbx_resolver *resolver, const char *inner, const char *outer)
{
    struct sbx_arena *arena = resolver->arena;
    const char *workspace = resolver->policy->workspace;
    struct sbx_error ignored;
    return sbx_path_resolve(arena, sbx_user_path(arena, inner, workspace, workspace), &inner,
                            &ignored) &&
           sbx_path_resolve(arena, sbx_user_path(arena, outer, workspace, workspace), &outer,
                            &ignored) &&
           sbx_path_is_within(inner, outer) && !sbx_path_equal(inner, outer);
}

/* A read-only folder above the workspace needs no rule, unless it lies in a writable one. */
static bool is_idle_above_workspace(struct sbx_resolver *resolver, struct sbx_layer layer,
                                    const char *text)
{
    bool is_idle = lies_below(resolver, "{workspace}", text);
    for (size_t i = 0; is_idle && i < layer.count; i++)
        is_idle = layer.items[i].option != SBX_OPTION_WRITE ||
                  !lies_below(resolver, text, layer.items[i].text);
    return is_idle;
}

/* One that a later layer describes again replaces the earlier. */
static void add_agent(struct sbx_resolver *resolver, struct sbx_agent agent)
{
    struct sbx_agents *agents = &resolver->policy->agents;
    for (size_t i = 0; i < agents->count; i++) {
        if (sbx_path_equal(strrchr(agents->items[i].usual_folder, '/'),
                           strrchr(agent.usual_folder, '/'))) {
            agents->items[i] = agent;
            return;
        }
    }
    SBX_APPEND(resolver->arena, agents, agent);
}

static bool add_text(struct sbx_resolver *resolver, const char *name, const char *text, size_t size,
                     const char *folder, struct sbx_config *merged)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_config config;
    if (!sbx_config_parse(arena, name, text, size, &config, resolver->err))
        return false;
    for (size_t i = 0; i < config.unless_above_workspace.count; i++)
        if (!is_idle_above_workspace(resolver, config.layer,
                                     config.unless_above_workspace.items[i].text))
            SBX_APPEND(arena, &config.layer, config.unless_above_workspace.items[i]);
    config.layer.folder = folder;
    SBX_APPEND(arena, &resolver->layers, config.layer);
    sbx_strings_extend(arena, &resolver->policy->warnings, config.warnings);
    sbx_strings_extend(arena, &merged->excluded_env, config.excluded_env);
    if (config.default_excludes.origin)
        merged->default_excludes = config.default_excludes;
    if (config.lists_reads) {
        resolver->lists_reads = config.lists_reads;
        resolver->listed_reads = config.listed_reads;
    }
    if (config.agent.origin)
        add_agent(resolver, config.agent);
    return true;
}

static bool add_file(struct sbx_resolver *resolver, const char *path, struct sbx_config *merged)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_buffer text;
    return sbx_file_read_text(arena, path, SBX_MOST_CONFIG_BYTES, &text, resolver->err) &&
           add_text(resolver, path, text.data, text.size, sbx_path_parent(arena, path), merged);
}

/* *path is the config's place even if there is none, or NULL if that cannot be known. */
static bool add_config(struct sbx_resolver *resolver, const char **path, struct sbx_config *merged)
{
    struct sbx_arena *arena = resolver->arena;
    const char *typed = sbx_layer_text(&resolver->flags->typed, SBX_OPTION_CONFIG);
    const char *base = sbx_user_folder(arena, SBX_FOLDER_CONFIG);
    if (base) {
        const char *own = sbx_path_join(arena, base, "sbx");
        sbx_guard(resolver, (struct sbx_rule){own, "default: sbx's own config", true});
        *path = sbx_path_join(arena, own, "config.toml");
        sbx_guard(resolver, (struct sbx_rule){*path, "default: sbx's own config", true});
    }
    if (typed) {
        if (!sbx_flag_path(arena, resolver->flags, typed, path, resolver->err))
            return false;
        sbx_guard(resolver, (struct sbx_rule){*path, "default: the config file in use", true});
    } else if (!*path || sbx_file_kind(*path) == SBX_FILE_ABSENT) {
        return true;
    }
    resolver->policy->config_file = *path;
    return add_file(resolver, *path, merged);
}

/* A name never means a file in the current folder, which a command may have written. *path is NULL
 * for a built-in profile. */
static bool find_profile(struct sbx_resolver *resolver, struct sbx_setting setting,
                         const char *folder, const char *config, const char **path)
{
    struct sbx_arena *arena = resolver->arena;
    if (!sbx_is_profile_name(setting.text)) {
        *path = sbx_user_path(arena, setting.text, folder, resolver->policy->workspace);
        return true;
    }
    const char *file = sbx_format(arena, "profiles/%s.toml", setting.text);
    file = config ? sbx_path_join(arena, sbx_path_parent(arena, config), file) : file;
    *path = config && sbx_file_kind(file) != SBX_FILE_ABSENT ? file : NULL;
    bool is_builtin = sbx_builtin_profile(arena, setting.text) != NULL;
    /* Only sbx's own folder is protected in every run. Elsewhere a command may have made it. */
    if (*path && is_builtin && sbx_layer_text(&resolver->flags->typed, SBX_OPTION_CONFIG)) {
        sbx_fail(resolver->err, "%s (%s) is both a built-in profile and %s", setting.text,
                 setting.origin, file);
        return sbx_advise(resolver->err, NULL, "Name that file by its path, or rename it.");
    }
    if (*path || is_builtin)
        return true;
    sbx_fail(resolver->err, "there is no profile called %s (%s): %s does not exist", setting.text,
             setting.origin, file);
    return sbx_advise(resolver->err, NULL, "Built in are %s. For a file of that name, write ./%s.",
                      sbx_join(arena, sbx_builtin_profile_names(arena), ", "), setting.text);
}

static bool add_profile(struct sbx_resolver *resolver, const char *name, const char *path,
                        struct sbx_config *merged)
{
    if (path) {
        sbx_guard(resolver, (struct sbx_rule){path, "default: a profile in use", true});
        return add_file(resolver, path, merged);
    }
    const char *text = sbx_builtin_profile(resolver->arena, name);
    return add_text(resolver, sbx_format(resolver->arena, "profile %s", name), text, strlen(text),
                    resolver->policy->workspace, merged);
}

static bool add_profiles(struct sbx_resolver *resolver, struct sbx_layer naming, const char *config,
                         struct sbx_config *merged)
{
    for (size_t i = 0; i < naming.count; i++) {
        const char *path, *name = naming.items[i].text;
        if (naming.items[i].option != SBX_OPTION_PROFILE)
            continue;
        if (!find_profile(resolver, naming.items[i], naming.folder, config, &path) ||
            !add_profile(resolver, name, path, merged))
            return false;
        SBX_APPEND(resolver->arena, &resolver->policy->given[SBX_OPTION_PROFILE],
                   (struct sbx_rule){path ? path : name, naming.items[i].origin, false});
        const struct sbx_setting *inner =
            sbx_layer_last(&resolver->layers.items[resolver->layers.count - 1], SBX_OPTION_PROFILE);
        if (inner)
            return sbx_fail(resolver->err, "%s: a profile cannot name other profiles",
                            inner->origin);
    }
    return true;
}

bool sbx_stack_layers(struct sbx_resolver *resolver, struct sbx_config *merged)
{
    struct sbx_layer typed = resolver->flags->typed;
    const char *config = NULL;
    if (!sbx_current_folder(resolver->arena, &typed.folder, resolver->err))
        return false;
    if (!add_config(resolver, &config, merged) ||
        (resolver->layers.count &&
         !add_profiles(resolver, resolver->layers.items[0], config, merged)) ||
        !add_profiles(resolver, typed, config, merged)) {
        resolver->err->check = "config.valid";
        return false;
    }
    SBX_APPEND(resolver->arena, &resolver->layers, typed);
    return true;
}
