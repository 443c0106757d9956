#include "base/environment.h"

#include "base/path.h"

#include <string.h>

/* Windows has names that begin with '=', such as "=C:". */
static size_t name_length(const char *entry)
{
    return *entry ? 1 + strcspn(entry + 1, "=") : 0;
}

/* Variable names follow the same rule on case as file names. */
static bool has_name(const char *entry, const char *name)
{
    if (((*entry ^ *name) & ~0x20) && !((*entry | *name) & 0x80))
        return false; /* as most are, by a first letter that is ASCII */
    size_t length = name_length(entry);
    return entry[length] == '=' && length == strlen(name) &&
           sbx_path_bytes_equal(entry, name, length);
}

const char *sbx_environment_get(struct sbx_strings env, const char *name)
{
    for (size_t i = 0; i < env.count; i++)
        if (has_name(env.items[i], name))
            return env.items[i] + strlen(name) + 1;
    return NULL;
}

void sbx_environment_set(struct sbx_arena *arena, struct sbx_strings *env, const char *name,
                         const char *value)
{
    struct sbx_strings kept = {sbx_alloc_list(arena, env->count + 1, sizeof *kept.items)};
    for (size_t i = 0; i < env->count; i++)
        if (!has_name(env->items[i], name))
            kept.items[kept.count++] = env->items[i];
    kept.items[kept.count++] = sbx_format(arena, "%s=%s", name, value);
    *env = kept;
}

void sbx_environment_unset(struct sbx_arena *arena, struct sbx_strings *env, const char *glob)
{
    bool ignore_case = sbx_path_equal("a", "A");
    struct sbx_strings kept = {0};
    for (size_t i = 0; i < env->count; i++)
        if (!sbx_glob_matches(glob, sbx_environment_name(arena, env->items[i]), ignore_case))
            sbx_strings_add(arena, &kept, env->items[i]);
    *env = kept;
}

void sbx_environment_merge(struct sbx_arena *arena, struct sbx_strings *env,
                           struct sbx_strings overrides)
{
    struct sbx_strings merged = {0};
    for (size_t i = 0; i < env->count; i++)
        if (!sbx_environment_get(overrides, sbx_environment_name(arena, env->items[i])))
            sbx_strings_add(arena, &merged, env->items[i]);
    sbx_strings_extend(arena, &merged, overrides);
    *env = merged;
}

const char *sbx_environment_name(struct sbx_arena *arena, const char *entry)
{
    return sbx_copy_part(arena, entry, name_length(entry));
}
