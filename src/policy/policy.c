/* Questions to a resolved policy. */
#include "policy/policy.h"

#include "policy/variables.h"

#include <stdlib.h>

bool sbx_policy_is_on(const struct sbx_policy *policy, enum sbx_option_id id)
{
    return policy->given[id].count > 0;
}

static json_t *paths_of(struct sbx_rules rules)
{
    json_t *paths = json_array();
    for (size_t i = 0; i < rules.count; i++)
        json_array_append_new(paths, sbx_json_text(rules.items[i].path));
    return paths;
}

static json_t *ports_of(struct sbx_rules rules)
{
    json_t *ports = json_array();
    for (size_t i = 0; i < rules.count; i++)
        json_array_append_new(ports, json_integer(strtol(rules.items[i].path, NULL, 10)));
    return ports;
}

/* A new reference. A variable's value may be a secret, and is left to sbx_variables_to_json. */
static json_t *given_to_json(enum sbx_option_id id, struct sbx_rules given)
{
    enum sbx_option_kind kind = sbx_policy_options[id].kind;
    if (kind == SBX_SWITCH)
        return json_boolean(given.count);
    if (kind == SBX_VARIABLES)
        return json_null();
    if (kind == SBX_PORTS)
        return ports_of(given);
    return sbx_option_repeats(id) ? paths_of(given)
                                  : sbx_json_text(given.count ? given.items[0].path : NULL);
}

static void show(json_t *object, enum sbx_option_id id, json_t *value)
{
    const struct sbx_policy_option *option = &sbx_policy_options[id];
    json_object_set_new(object, option->shown_as ? option->shown_as : option->name, value);
}

static json_t *limit_to_json(uint64_t limit)
{
    return limit ? json_integer((json_int_t)limit) : json_null();
}

json_t *sbx_policy_to_json(const struct sbx_policy *policy)
{
    json_t *object = json_pack("{ss}", "schema", "sbx-policy/1");
    for (enum sbx_option_id id = 0; id < SBX_OPTION_COUNT; id++)
        show(object, id, given_to_json(id, policy->given[id]));

    /* For these, the defaults and the disk have a say too. */
    show(object, SBX_OPTION_CWD, sbx_json_text(policy->workspace));
    show(object, SBX_OPTION_WRITE, paths_of(policy->roots));
    show(object, SBX_OPTION_PROTECT, paths_of(policy->protected_paths));
    show(object, SBX_OPTION_DENY_READ, paths_of(policy->deny_read));
    show(object, SBX_OPTION_ALLOW_READ, paths_of(policy->allow_read));
    show(object, SBX_OPTION_TEMP, sbx_json_text(policy->shared_temp));
    show(object, SBX_OPTION_MAX_PROCESSES, limit_to_json(policy->limits.processes));
    show(object, SBX_OPTION_MAX_MEMORY, limit_to_json(policy->limits.memory));
    show(object, SBX_OPTION_MODE, json_string(sbx_mode_name(policy->mode)));
    show(object, SBX_OPTION_CONFIG, sbx_json_text(policy->config_file));
    json_object_set_new(object, "cache", sbx_json_text(policy->cache));
    sbx_variables_to_json(policy, object);
    return object;
}
