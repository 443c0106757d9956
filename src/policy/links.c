#include "policy/resolver.h"

#include "base/file.h"
#include "base/path.h"

#define MOST_LINKS 40

static void follow(struct sbx_arena *arena, const char *path, struct sbx_strings *links)
{
    size_t root_length = sbx_path_root_length(path);
    const char *done = sbx_copy_part(arena, path, root_length);
    struct sbx_strings names = sbx_split(arena, path + root_length, sbx_path_separator);
    for (size_t i = 0; i < names.count && links->count < MOST_LINKS; i++) {
        struct sbx_error ignored;
        const char *next = sbx_path_join(arena, done, names.items[i]), *target;
        if (sbx_file_kind(next) == SBX_FILE_LINK) {
            sbx_strings_add(arena, links, next);
            if (sbx_link_read(arena, next, &target, &ignored))
                follow(arena, sbx_path_join(arena, done, target), links);
        }
        if (!sbx_path_resolve(arena, next, &done, &ignored))
            return;
    }
}

struct sbx_strings sbx_links_on_the_way(struct sbx_arena *arena, const char *path)
{
    struct sbx_strings links = {0};
    follow(arena, path, &links);
    return links;
}

const char *sbx_guard(struct sbx_resolver *resolver, struct sbx_rule rule)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_error ignored;
    const char *resolved;
    if (!sbx_path_resolve(arena, rule.path, &resolved, &ignored))
        resolved = NULL;
    struct sbx_strings paths = {0};
    if (!sbx_equal(resolved, rule.path))
        paths = sbx_links_on_the_way(arena, rule.path);
    /* A path that fails for another reason than its links is kept, for the backend to refuse. */
    if (resolved || (!paths.count && !rule.is_default))
        sbx_strings_add(arena, &paths, resolved ? resolved : rule.path);
    for (size_t i = 0; i < paths.count; i++) {
        rule.path = paths.items[i];
        SBX_APPEND(arena, &resolver->guarded, rule);
    }
    return resolved;
}
