#include "policy/variables.h"

#include "base/environment.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/secrets.h"

#include <string.h>

enum {
    MOST_NAMES_IN_HINT = 8
};

static bool names_ignore_case(void)
{
    return sbx_path_equal("a", "A");
}

static bool matches_any(struct sbx_strings globs, const char *name, bool ignore_case)
{
    for (size_t i = 0; i < globs.count; i++)
        if (sbx_glob_matches(globs.items[i], name, ignore_case))
            return true;
    return false;
}

static const char *value_of(const char *entry, const char *name)
{
    entry += strlen(name);
    return entry + (*entry == '=');
}

static bool add_globs(struct sbx_arena *arena, struct sbx_rules given, struct sbx_strings *globs,
                      struct sbx_error *err)
{
    for (size_t i = 0; i < given.count; i++) {
        struct sbx_rule rule = given.items[i];
        if (strpbrk(rule.path + 1, "=,") || *rule.path == '$' || *rule.path == '%') {
            /* Whatever follows a = may be a secret. */
            sbx_fail(err, "%s: %.*s is not the name of one variable, or a pattern for it",
                     rule.origin, (int)strcspn(rule.path, "=") + 1, rule.path);
            return sbx_advise(err, "config.valid", "Give each name by itself, with no $ or value.");
        }
        sbx_strings_add(arena, globs, rule.path);
    }
    return true;
}

static bool set_variable(struct sbx_arena *arena, struct sbx_rule entry, struct sbx_policy *policy,
                         struct sbx_error *err)
{
    static const char *temp_names[] = {"TMPDIR", "TMP", "TEMP"};
    static const char *blocking_names[] = {"*_PROXY", "GIT_SSH_COMMAND"};
    const char *name = sbx_copy_part(arena, entry.path, strcspn(entry.path, "="));
    if (!*name || !entry.path[strlen(name)]) {
        sbx_fail(err, "%s needs NAME=VALUE", entry.origin);
        return sbx_advise(err, "config.valid", "To pass on a variable as it is, use --keep-env.");
    }
    if (matches_any((struct sbx_strings){temp_names, SBX_COUNT(temp_names)}, name,
                    names_ignore_case())) {
        sbx_fail(err, "%s: %s cannot be set, since it names the sandbox's temp folder",
                 entry.origin, name);
        return sbx_advise(err, "config.valid", "Choose that folder with --temp.");
    }
    if (policy->mode == SBX_MODE_UNELEVATED && !policy->network &&
        matches_any((struct sbx_strings){blocking_names, SBX_COUNT(blocking_names)}, name, true))
        sbx_strings_add(arena, &policy->warnings,
                        sbx_format(arena, "the unelevated mode's network block overrides %s (%s)",
                                   name, entry.origin));
    sbx_environment_set(arena, &policy->variables.set, name, value_of(entry.path, name));
    return true;
}

/* A layer unsets what an earlier one has set, but not what it sets itself. */
static bool set_variables(struct sbx_resolver *resolver, const struct sbx_layer *layer)
{
    struct sbx_policy *policy = resolver->policy;
    for (size_t i = 0; i < layer->count; i++)
        if (layer->items[i].option == SBX_OPTION_UNSET_ENV)
            sbx_environment_unset(resolver->arena, &policy->variables.set, layer->items[i].text);
    for (size_t i = 0; i < layer->count; i++) {
        struct sbx_rule entry = {layer->items[i].text, layer->items[i].origin};
        if (layer->items[i].option == SBX_OPTION_SET_ENV &&
            !set_variable(resolver->arena, entry, policy, resolver->err))
            return false;
    }
    return true;
}

static bool codex_would_remove(const struct sbx_config *config, const char *name)
{
    static const char *globs[] = {"*KEY*", "*SECRET*", "*TOKEN*"};
    return config->default_excludes.origin && !config->default_excludes.ignored &&
           matches_any((struct sbx_strings){globs, SBX_COUNT(globs)}, name, true);
}

static void sift(struct sbx_arena *arena, const struct sbx_config *config,
                 struct sbx_variables *variables)
{
    const struct sbx_secret_rules *rules = sbx_secret_rules(arena);
    struct sbx_strings env = sbx_env_all(arena), excluded = {0};
    bool ignore_case = names_ignore_case();
    for (size_t i = 0; i < env.count; i++) {
        const char *name = sbx_environment_name(arena, env.items[i]);
        const char *value = value_of(env.items[i], name), *shown = value;
        if (matches_any(config->excluded_env, name, true)) {
            sbx_strings_add(arena, &excluded, name);
            continue;
        }
        if (matches_any(variables->unset, name, ignore_case) ||
            sbx_environment_get(variables->set, name))
            continue;
        if (!matches_any(variables->keep, name, ignore_case))
            shown = codex_would_remove(config, name)
                        ? NULL
                        : sbx_without_secret(arena, rules, name, value);
        if (shown != value)
            sbx_strings_add(arena, shown ? &variables->trimmed : &variables->removed, name);
        if (shown)
            sbx_strings_add(arena, &variables->inherited,
                            shown == value ? env.items[i]
                                           : sbx_format(arena, "%s=%s", name, shown));
    }
    sbx_strings_extend(arena, &variables->unset, excluded);
    sbx_strings_sort(variables->removed);
    sbx_strings_sort(variables->trimmed);
}

bool sbx_resolve_variables(struct sbx_resolver *resolver, const struct sbx_config *config)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_policy *policy = resolver->policy;
    struct sbx_variables *variables = &policy->variables;
    if (!add_globs(arena, policy->given[SBX_OPTION_UNSET_ENV], &variables->unset, resolver->err) ||
        !add_globs(arena, policy->given[SBX_OPTION_KEEP_ENV], &variables->keep, resolver->err))
        return false;
    for (size_t i = 0; i < resolver->layers.count; i++)
        if (!set_variables(resolver, &resolver->layers.items[i]))
            return false;
    sift(arena, config, variables);
    if (config->default_excludes.ignored && variables->removed.count)
        sbx_strings_add(arena, &policy->warnings,
                        sbx_format(arena,
                                   "%s: ignore_default_excludes does not pass secrets on; name "
                                   "those that the command needs in keep_env, under [sbx]",
                                   config->default_excludes.origin));
    return true;
}

struct sbx_strings sbx_policy_environment(struct sbx_arena *arena, const struct sbx_policy *policy)
{
    struct sbx_strings env = policy->variables.inherited;
    sbx_environment_merge(arena, &env, policy->env);
    sbx_environment_merge(arena, &env, policy->variables.set);
    return env;
}

const char *sbx_policy_env_hint(struct sbx_arena *arena, const struct sbx_policy *policy)
{
    struct sbx_strings names = {0};
    sbx_strings_extend(arena, &names, policy->variables.removed);
    sbx_strings_extend(arena, &names, policy->variables.trimmed);
    if (!names.count)
        return NULL;
    const char *rest = "";
    if (names.count > MOST_NAMES_IN_HINT) {
        rest = sbx_format(arena, " and %zu more", names.count - MOST_NAMES_IN_HINT);
        names.count = MOST_NAMES_IN_HINT;
    }
    return sbx_format(arena,
                      "the command did not get the secrets in %s%s; --keep-env NAME passes one on",
                      sbx_printable(arena, sbx_join(arena, names, ", ")), rest);
}

static void add_values(struct sbx_arena *arena, const struct sbx_secret_rules *rules,
                       struct sbx_strings env, json_t *object)
{
    for (size_t i = 0; i < env.count; i++) {
        const char *name = sbx_environment_name(arena, env.items[i]);
        const char *value = value_of(env.items[i], name);
        bool is_shown = sbx_without_secret(arena, rules, name, value) == value;
        json_object_set_new(object, sbx_printable(arena, name),
                            sbx_json_text(is_shown ? value : NULL));
    }
}

void sbx_variables_to_json(const struct sbx_policy *policy, json_t *object)
{
    const struct sbx_variables *variables = &policy->variables;
    struct sbx_arena arena = {0};
    json_t *env = json_object(), *set = json_object();
    const struct sbx_secret_rules *rules = sbx_secret_rules(&arena);
    add_values(&arena, rules, policy->env, env);
    add_values(&arena, rules, variables->set, set);
    json_object_update(env, set);
    sbx_arena_free(&arena);
    json_object_set_new(object, "env", env);
    json_object_set_new(object, "set_env", set);
    json_object_set_new(object, "unset_env", sbx_json_texts(variables->unset));
    json_object_set_new(object, "removed_env", sbx_json_texts(variables->removed));
    json_object_set_new(object, "trimmed_env", sbx_json_texts(variables->trimmed));
}
