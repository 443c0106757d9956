#include "policy/builtin_profiles.h"

#include "base/embedded.h"

#include <string.h>

extern const struct sbx_embedded_file sbx_builtin_profiles[];

struct sbx_strings sbx_builtin_profile_names(struct sbx_arena *arena)
{
    struct sbx_strings names = {0};
    for (const struct sbx_embedded_file *file = sbx_builtin_profiles; file->name; file++)
        sbx_strings_add(arena, &names, sbx_copy_part(arena, file->name, strcspn(file->name, ".")));
    return names;
}

const char *sbx_builtin_profile(struct sbx_arena *arena, const char *name)
{
    const char *wanted = sbx_format(arena, "%s.toml", name);
    for (const struct sbx_embedded_file *file = sbx_builtin_profiles; file->name; file++)
        if (sbx_equal(file->name, wanted))
            return file->data;
    return NULL;
}

bool sbx_is_profile_name(const char *word)
{
    return !strpbrk(word, "./\\:");
}
