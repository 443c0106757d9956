#include "policy/resolver.h"

#include "base/file.h"
#include "base/path.h"

#define MOST_LINKS 40

static void follow(struct sbx_arena *arena, const char *path, struct sbx_strings *links)
{
    size_t root_length = sbx_path_root_length(path);
    const char *done = sbx_copy_part(arena, path, root_length);
    struct sbx_strings names = sbx_split(arena, path + root_length, sbx_path_separator);
    size_t lost = 0; /* how deep the path has gone into what is no folder */
    for (size_t i = 0; i < names.count && links->count < MOST_LINKS; i++) {
        struct sbx_error ignored;
        const char *name = names.items[i], *target;
        bool is_up = sbx_equal(name, "..");
        if (sbx_equal(name, "."))
            continue;
        if (lost) {
            lost = is_up ? lost - 1 : lost + 1;
            continue;
        }
        const char *next = is_up ? sbx_path_parent(arena, done) : sbx_path_join(arena, done, name);
        enum sbx_file_kind kind = sbx_file_kind(next);
        if (kind != SBX_FILE_LINK) {
            /* On Windows a folder that this user may not look at can still be passed. */
            if (is_up || kind == SBX_FILE_FOLDER ||
                (kind == SBX_FILE_HIDDEN && sbx_path_separator == '\\'))
                done = next;
            else
                lost = 1;
            continue;
        }
        if (!sbx_path_resolve(arena, done, &done, &ignored))
            return;
        sbx_strings_add(arena, links, sbx_path_join(arena, done, name));
        if (sbx_link_read(arena, next, &target, &ignored))
            follow(arena, sbx_path_join(arena, done, target), links);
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

const char *sbx_guard_way(struct sbx_resolver *resolver, struct sbx_rule rule)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_error ignored;
    const char *resolved;
    if (!sbx_path_resolve(arena, rule.path, &resolved, &ignored))
        resolved = NULL;
    struct sbx_strings links = {0};
    if (!sbx_equal(resolved, rule.path))
        links = sbx_links_on_the_way(arena, rule.path);
    /* A path that fails for another reason than its links is kept, for the backend to refuse. */
    if (!resolved && !links.count && !rule.is_default)
        SBX_APPEND(arena, &resolver->guarded, rule);
    for (size_t i = 0; i < links.count; i++) {
        rule.path = links.items[i];
        SBX_APPEND(arena, &resolver->guarded, rule);
    }
    return resolved;
}

const char *sbx_guard(struct sbx_resolver *resolver, struct sbx_rule rule)
{
    rule.path = sbx_guard_way(resolver, rule);
    if (rule.path)
        SBX_APPEND(resolver->arena, &resolver->guarded, rule);
    return rule.path;
}

const char *sbx_guard_or_watch(struct sbx_resolver *resolver, struct sbx_rule rule)
{
    rule.path = sbx_guard_way(resolver, rule);
    if (!rule.path)
        return NULL;
    bool is_absent = sbx_file_kind(rule.path) == SBX_FILE_ABSENT;
    struct sbx_rules *list = is_absent ? &resolver->watched : &resolver->guarded;
    SBX_APPEND(resolver->arena, list, rule);
    return rule.path;
}
