#include "verify/policy_keys.h"

static struct sbx_field *add_keys(struct sbx_field *next, bool switches)
{
    for (size_t i = 0; i < SBX_OPTION_COUNT; i++) {
        const struct sbx_policy_option *option = &sbx_policy_options[i];
        if (!option->is_not_for_cases && (option->kind == SBX_SWITCH) == switches)
            *next++ = (struct sbx_field){option->name, switches ? SBX_SHAPE_TRUE : SBX_SHAPE_WORDS};
    }
    return next;
}

struct sbx_policy_keys sbx_policy_keys(void)
{
    struct sbx_policy_keys keys = {0};
    /* A switch may set a launcher's list, which must not undo what a path has added to it. */
    add_keys(add_keys(keys.fields, true), false);
    return keys;
}

bool sbx_policy_keys_check(json_t *policy, const char *where, struct sbx_error *err)
{
    const struct sbx_policy_keys keys = sbx_policy_keys();
    return !policy || sbx_shape_check(policy, keys.fields, where, err);
}
