/* Questions to a resolved policy. */
#include "policy/policy.h"

#include "base/path.h"
#include "policy/variables.h"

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

static json_t *paths_of(struct sbx_rules rules)
{
    json_t *paths = json_array();
    for (size_t i = 0; i < rules.count; i++)
        json_array_append_new(paths, sbx_json_text(rules.items[i].path));
    return paths;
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
    sbx_variables_to_json(policy, object);
    return object;
}
