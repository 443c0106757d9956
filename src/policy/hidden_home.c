/* --hide-home, and the hiding of a folder but for some things in it. */
#include "policy/resolver.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"

/* The launch will make the folders on the way to a cache, and what else comes there is hidden. */
static void add_absent_ways(struct sbx_arena *arena, const char *folder, struct sbx_rules spared,
                            struct sbx_entries *entries)
{
    for (size_t i = 0; i < spared.count; i++) {
        const char *way = spared.items[i].path;
        if (!sbx_path_is_within(way, folder))
            continue;
        while (!sbx_path_equal(sbx_path_parent(arena, way), folder))
            way = sbx_path_parent(arena, way);
        if (sbx_file_kind(way) == SBX_FILE_ABSENT)
            SBX_APPEND(arena, entries, (struct sbx_entry){sbx_path_name(way), SBX_FILE_ABSENT});
    }
}

bool sbx_hide_around(struct sbx_resolver *resolver, struct sbx_rule rule, struct sbx_rules spared)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_rules *hidden = &resolver->policy->deny_read;
    struct sbx_entries entries = {0};
    const char *folder = rule.path;
    if (sbx_rules_find(spared, folder)) {
        sbx_strings_add(arena, &resolver->policy->spared, folder);
        return true;
    }
    if (sbx_rules_exact(*hidden, folder))
        return true;
    if (!sbx_rules_below(spared, folder)) {
        SBX_APPEND(arena, hidden, rule);
        return true;
    }
    if (sbx_file_kind(folder) == SBX_FILE_FOLDER &&
        !sbx_folder_list(arena, folder, &entries, resolver->err))
        return false;
    add_absent_ways(arena, folder, spared, &entries);
    SBX_APPEND(arena, &entries, (struct sbx_entry){SBX_ANY_OTHER_NAME, SBX_FILE_ABSENT});
    for (size_t i = 0; i < entries.count; i++) {
        enum sbx_file_kind kind = entries.items[i].kind;
        rule.path = sbx_path_join(arena, folder, entries.items[i].name);
        /* What a link leads to has a rule of its own, or lies elsewhere. */
        if (kind != SBX_FILE_LINK && kind != SBX_FILE_OTHER &&
            !sbx_hide_around(resolver, rule, spared))
            return false;
    }
    return true;
}

/* Never the home folder itself, which some people have on PATH. */
static void spare(struct sbx_resolver *resolver, struct sbx_rules *spared, const char *path)
{
    struct sbx_strings homes = resolver->policy->homes;
    for (size_t i = 0; path && i < homes.count; i++)
        if (sbx_path_is_within(homes.items[i], path))
            return;
    if (path)
        SBX_APPEND(resolver->arena, spared, (struct sbx_rule){path, ""});
}

static void spare_with_links(struct sbx_resolver *resolver, struct sbx_rules *spared,
                             struct sbx_rules given)
{
    for (size_t i = 0; i < given.count; i++) {
        struct sbx_strings links = sbx_links_on_the_way(resolver->arena, given.items[i].path);
        for (size_t k = 0; k < links.count; k++)
            spare(resolver, spared, links.items[k]);
        const char *target;
        struct sbx_error ignored;
        if (sbx_path_resolve(resolver->arena, given.items[i].path, &target, &ignored) &&
            sbx_file_kind(target) != SBX_FILE_ABSENT)
            spare(resolver, spared, target);
    }
}

/* A command could turn .venv/bin into a link, and so choose what the next run reads. */
static void spare_search_path(struct sbx_resolver *resolver, struct sbx_rules *spared)
{
    struct sbx_arena *arena = resolver->arena;
    const char *variable = sbx_env_get(arena, "PATH"), *folder;
    struct sbx_strings typed = sbx_split(arena, variable ? variable : "", sbx_path_list_separator);
    struct sbx_error ignored;
    for (size_t i = 0; i < typed.count; i++)
        if (sbx_path_is_absolute(typed.items[i]) &&
            !sbx_links_on_the_way(arena, typed.items[i]).count &&
            sbx_path_resolve(arena, typed.items[i], &folder, &ignored))
            spare(resolver, spared, folder);
}

static struct sbx_rules what_stays_readable(struct sbx_resolver *resolver)
{
    const struct sbx_policy *policy = resolver->policy;
    struct sbx_rules spared = {0};
    spare(resolver, &spared, policy->workspace);
    spare(resolver, &spared, policy->cache);
    spare(resolver, &spared, policy->shared_temp);
    /* The private temp folders lie there, and the accounts can read nothing else in it. */
    spare(resolver, &spared, sbx_this_os == SBX_OS_WINDOWS ? policy->state : NULL);
    for (size_t i = 0; i < policy->roots.count; i++)
        spare(resolver, &spared, policy->roots.items[i].path);
    for (size_t i = 0; i < policy->agents.count; i++) {
        spare(resolver, &spared, policy->agents.items[i].folder);
        spare(resolver, &spared, policy->agents.items[i].empty_folder);
    }
    spare_with_links(resolver, &spared, policy->given[SBX_OPTION_ALLOW_READ]);
    spare_with_links(resolver, &spared, policy->given[SBX_OPTION_KEEP_READ]);
    spare_with_links(resolver, &spared, policy->given[SBX_OPTION_ALLOW_SOCKET]);
    spare_search_path(resolver, &spared);
    sbx_rules_settle(&spared);
    return spared;
}

bool sbx_hide_home(struct sbx_resolver *resolver)
{
    struct sbx_policy *policy = resolver->policy;
    if (!sbx_policy_is_on(policy, SBX_OPTION_HIDE_HOME))
        return true;
    const char *origin = policy->given[SBX_OPTION_HIDE_HOME].items[0].origin;
    if (policy->mode == SBX_MODE_UNELEVATED) {
        sbx_fail(resolver->err, "the unelevated mode cannot hide the home folder (%s)", origin);
        return sbx_advise(resolver->err, "config.valid",
                          "Run `sbx setup` once, and use --mode elevated.");
    }
    struct sbx_rules spared = what_stays_readable(resolver);
    for (size_t i = 0; i < policy->homes.count; i++) {
        const char *home = policy->homes.items[i];
        if (sbx_path_is_root(home))
            return sbx_fail(resolver->err, "the home folder cannot be hidden (%s): it is %s",
                            origin, home);
        struct sbx_rule rule = {home, sbx_format(resolver->arena, "the home folder, by %s", origin),
                                true};
        if (!sbx_hide_around(resolver, rule, spared))
            return false;
    }
    return true;
}
