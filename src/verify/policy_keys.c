#include "verify/policy_keys.h"

struct sbx_policy_keys sbx_policy_keys(void)
{
    struct sbx_policy_keys keys = {0};
    struct sbx_field *next = keys.fields;
    for (size_t i = 0; i < SBX_OPTION_COUNT; i++) {
        const struct sbx_policy_option *option = &sbx_policy_options[i];
        if (!option->is_not_for_cases)
            *next++ = (struct sbx_field){
                option->name, option->kind == SBX_SWITCH ? SBX_SHAPE_TRUE : SBX_SHAPE_WORDS};
    }
    return keys;
}

bool sbx_policy_keys_check(json_t *policy, const char *where, struct sbx_error *err)
{
    const struct sbx_policy_keys keys = sbx_policy_keys();
    return !policy || sbx_shape_check(policy, keys.fields, where, err);
}
