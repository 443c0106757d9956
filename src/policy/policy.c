/* Questions to a resolved policy. */
#include "policy/policy.h"

#include "base/environment.h"
#include "base/path.h"
#include "base/system.h"

#include <string.h>

struct sbx_policy_verdict sbx_policy_judge(const struct sbx_policy *policy, const char *path)
{
    const struct sbx_rule *denied = sbx_rules_find(policy->deny_read, path);
    if (denied)
        return (struct sbx_policy_verdict){.rule = denied};
    const struct sbx_rule *root = sbx_rules_find(policy->roots, path);
    const struct sbx_rule *guard = sbx_rules_find(policy->protected_paths, path);
    bool writable = root && !(guard && sbx_path_is_within(guard->path, root->path));
    return (struct sbx_policy_verdict){true, writable, writable ? root : guard};
}

struct sbx_strings sbx_policy_environment(struct sbx_arena *arena, const struct sbx_policy *policy)
{
    struct sbx_strings env = sbx_env_all(arena);
    for (size_t i = 0; i < policy->unset_env.count; i++) {
        struct sbx_arena scratch = {0};
        struct sbx_strings kept = env;
        sbx_environment_unset(&scratch, &kept, policy->unset_env.items[i]);
        if (kept.count != env.count)
            sbx_environment_unset(arena, &env, policy->unset_env.items[i]);
        sbx_arena_free(&scratch);
    }
    sbx_environment_merge(arena, &env, policy->env);
    return env;
}

static json_t *paths_of(struct sbx_rules rules)
{
    json_t *paths = json_array();
    for (size_t i = 0; i < rules.count; i++)
        json_array_append_new(paths, sbx_json_text(rules.items[i].path));
    return paths;
}

static json_t *variables_of(struct sbx_strings env)
{
    struct sbx_arena arena = {0};
    json_t *variables = json_object();
    for (size_t i = 0; i < env.count; i++) {
        const char *name = sbx_environment_name(&arena, env.items[i]);
        json_object_set_new(variables, name, sbx_json_text(env.items[i] + strlen(name) + 1));
    }
    sbx_arena_free(&arena);
    return variables;
}

json_t *sbx_policy_to_json(const struct sbx_policy *policy)
{
    json_t *object = json_object();
    json_object_set_new(object, "schema", json_string("sbx-policy/1"));
    json_object_set_new(object, "mode", json_string(sbx_mode_name(policy->mode)));
    json_object_set_new(object, "workspace", sbx_json_text(policy->workspace));
    json_object_set_new(object, "config", sbx_json_text(policy->config_file));
    json_object_set_new(object, "writable_roots", paths_of(policy->roots));
    json_object_set_new(object, "protected", paths_of(policy->protected_paths));
    json_object_set_new(object, "deny_read", paths_of(policy->deny_read));
    json_object_set_new(object, "allow_read", paths_of(policy->allow_read));
    json_object_set_new(object, "network", json_boolean(policy->network));
    json_object_set_new(object, "temp", sbx_json_text(policy->shared_temp));
    json_object_set_new(object, "cache", sbx_json_text(policy->cache));
    json_object_set_new(object, "env", variables_of(policy->env));
    json_object_set_new(object, "unset_env", sbx_json_texts(policy->unset_env));
    return object;
}
