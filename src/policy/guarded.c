#include "policy/guarded.h"

#include "base/file.h"
#include "base/path.h"
#include "policy/defaults.h"
#include "policy/resolver.h"

#include <string.h>

#define NAMES "guarded.txt"

bool sbx_is_guarded_name(const char *name)
{
    struct sbx_arena arena = {0};
    struct sbx_defaults names = sbx_defaults_read(&arena, NAMES);
    bool is_one = sbx_path_equal(name, ".git");
    for (size_t i = 0; i < names.count; i++)
        is_one = is_one || sbx_path_equal(name, names.items[i].text);
    sbx_arena_free(&arena);
    return is_one;
}

struct sbx_strings sbx_hook_manager_names(struct sbx_arena *arena)
{
    struct sbx_defaults names = sbx_defaults_read(arena, NAMES);
    struct sbx_strings chosen = {0};
    for (size_t i = 0; i < names.count; i++)
        if (sbx_equal(names.items[i].heading, "hook manager"))
            sbx_strings_add(arena, &chosen, names.items[i].text);
    return chosen;
}

static bool is_work_tree(struct sbx_entries entries)
{
    for (size_t i = 0; i < entries.count; i++)
        if (sbx_path_equal(entries.items[i].name, ".git"))
            return true;
    return false;
}

struct sbx_strings sbx_links_below(struct sbx_arena *arena, const char *folder,
                                   bool skip_work_trees)
{
    struct sbx_strings folders = {0}, links = {0};
    sbx_strings_add(arena, &folders, folder);
    for (size_t next = 0; next < folders.count; next++) {
        struct sbx_arena scratch = {0};
        struct sbx_entries entries = {0};
        struct sbx_error ignored;
        const char *current = folders.items[next];
        if (!sbx_folder_list(&scratch, current, &entries, &ignored))
            sbx_strings_add(arena, &links, current);
        if (skip_work_trees && next > 0 && is_work_tree(entries))
            entries.count = 0;
        for (size_t i = 0; i < entries.count; i++) {
            enum sbx_file_kind kind = entries.items[i].kind;
            if (kind == SBX_FILE_LINK || kind == SBX_FILE_FOLDER)
                sbx_strings_add(arena, kind == SBX_FILE_LINK ? &links : &folders,
                                sbx_path_join(arena, current, entries.items[i].name));
        }
        sbx_arena_free(&scratch);
    }
    return links;
}

/* A link that leads out of the roots is followed no further: it could lead to all of /usr. */
static void guard_with_links(struct sbx_resolver *resolver, struct sbx_rule rule)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_strings folders = {0};
    const char *first = sbx_guard_or_watch(resolver, rule);
    if (first && sbx_file_kind(first) == SBX_FILE_FOLDER &&
        !sbx_rules_exact(resolver->named, first))
        sbx_strings_add(arena, &folders, first);
    for (size_t next = 0; next < folders.count; next++) {
        struct sbx_strings links = sbx_links_below(arena, folders.items[next], true);
        for (size_t i = 0; i < links.count; i++) {
            struct sbx_rule link = {
                links.items[i], sbx_format(arena, "default: %s leads here", links.items[i]), true};
            const char *target = sbx_guard_or_watch(resolver, link);
            bool is_new = target && sbx_rules_find(resolver->policy->roots, target) &&
                          sbx_file_kind(target) == SBX_FILE_FOLDER;
            for (size_t k = 0; is_new && k < folders.count; k++)
                is_new = !sbx_path_is_within(target, folders.items[k]);
            if (is_new)
                sbx_strings_add(arena, &folders, target);
        }
    }
}

void sbx_guard_settings(struct sbx_resolver *resolver, const char *top)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_defaults names = sbx_defaults_read(arena, NAMES);
    for (size_t i = 0; i < names.count; i++) {
        struct sbx_rule rule = {sbx_path_join(arena, top, names.items[i].text),
                                "default: settings that the host's tools run", true};
        if (sbx_file_kind(rule.path) != SBX_FILE_ABSENT)
            guard_with_links(resolver, rule);
        else if (sbx_policy_is_on(resolver->policy, SBX_OPTION_NEW_PROJECT))
            continue;
        else if (strchr(names.items[i].text, '/') &&
                 sbx_file_kind(sbx_path_parent(arena, rule.path)) == SBX_FILE_LINK)
            sbx_guard_or_watch(resolver, rule);
        else
            SBX_APPEND(arena, &resolver->watched, rule);
    }
}
