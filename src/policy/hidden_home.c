/* The hiding of a folder but for some things in it: the home folder, or the whole system. */
#include "policy/resolver.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/planted.h"
#include "policy/user_paths.h"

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

static void spare(struct sbx_resolver *resolver, struct sbx_rules *spared, const char *path)
{
    if (path)
        SBX_APPEND(resolver->arena, spared, (struct sbx_rule){path, ""});
}

static void spare_with_links(struct sbx_resolver *resolver, struct sbx_rules *spared,
                             const char *path)
{
    struct sbx_strings links = sbx_links_on_the_way(resolver->arena, path);
    for (size_t i = 0; i < links.count; i++)
        spare(resolver, spared, links.items[i]);
    struct sbx_error ignored;
    if (sbx_path_resolve(resolver->arena, path, &path, &ignored) &&
        sbx_file_kind(path) != SBX_FILE_ABSENT)
        spare(resolver, spared, path);
}

static void spare_given(struct sbx_resolver *resolver, struct sbx_rules *spared,
                        enum sbx_option_id id)
{
    for (size_t i = 0; i < resolver->policy->given[id].count; i++)
        spare_with_links(resolver, spared, resolver->policy->given[id].items[i].path);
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

static void spare_what_the_run_needs(struct sbx_resolver *resolver, struct sbx_rules *spared)
{
    const struct sbx_policy *policy = resolver->policy;
    spare(resolver, spared, policy->workspace);
    spare(resolver, spared, policy->cache);
    spare(resolver, spared, policy->shared_temp);
    /* The private temp folders lie there, and the accounts can read nothing else in it. */
    spare(resolver, spared, sbx_this_os == SBX_OS_WINDOWS ? policy->state : NULL);
    for (size_t i = 0; i < policy->roots.count; i++)
        spare(resolver, spared, policy->roots.items[i].path);
    for (size_t i = 0; i < policy->agents.count; i++) {
        spare(resolver, spared, policy->agents.items[i].folder);
        spare(resolver, spared, policy->agents.items[i].empty_folder);
    }
    spare_given(resolver, spared, SBX_OPTION_ALLOW_READ);
    spare_given(resolver, spared, SBX_OPTION_ALLOW_SOCKET);
}

/* Never the home folder itself, which some people have on PATH. */
static struct sbx_rules what_stays_at_home(struct sbx_resolver *resolver)
{
    struct sbx_strings homes = resolver->policy->homes;
    struct sbx_rules wanted = {0}, spared = {0};
    spare_what_the_run_needs(resolver, &wanted);
    spare_given(resolver, &wanted, SBX_OPTION_KEEP_READ);
    spare_search_path(resolver, &wanted);
    for (size_t i = 0; i < wanted.count; i++) {
        bool holds_home = false;
        for (size_t k = 0; k < homes.count; k++)
            holds_home |= sbx_path_is_within(homes.items[k], wanted.items[i].path);
        spare(resolver, &spared, holds_home ? NULL : wanted.items[i].path);
    }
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
    struct sbx_rules spared = what_stays_at_home(resolver);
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

static bool may_be_planted(struct sbx_resolver *resolver, const char *path)
{
    struct sbx_strings links = sbx_links_on_the_way(resolver->arena, path);
    for (size_t i = 0; i < links.count; i++)
        if (sbx_planting_ground(resolver->arena, links.items[i], resolver->policy->workspace))
            return true;
    return false;
}

/* With --hide-home, --keep-read has a list that is meant to narrow, and must not widen this. */
static void spare_listed(struct sbx_resolver *resolver, struct sbx_rules *spared)
{
    const struct sbx_policy *policy = resolver->policy;
    struct sbx_rules kept = policy->given[SBX_OPTION_KEEP_READ];
    for (size_t i = 0; i < resolver->listed_reads.count; i++) {
        const char *path = sbx_user_path(resolver->arena, resolver->listed_reads.items[i],
                                         policy->workspace, policy->workspace);
        if (!may_be_planted(resolver, path))
            spare_with_links(resolver, spared, path);
    }
    for (size_t i = 0; i < kept.count; i++)
        if (kept.items[i].is_default || !sbx_policy_is_on(policy, SBX_OPTION_HIDE_HOME))
            spare_with_links(resolver, spared, kept.items[i].path);
    spare_given(resolver, spared, SBX_OPTION_WRITE);
}

bool sbx_hide_unlisted(struct sbx_resolver *resolver)
{
    static const char *const sandboxes_own[] = {"/dev", "/proc", "/tmp", "/var/tmp"};
    struct sbx_policy *policy = resolver->policy;
    struct sbx_rules *readable = &policy->only_readable, spared = {0};
    if (!resolver->lists_reads)
        return true;
    spare_listed(resolver, readable);
    if (!sbx_rules_find(*readable, policy->workspace)) {
        sbx_fail(resolver->err, "the permissions (%s) do not let a command read the workspace %s",
                 resolver->lists_reads, policy->workspace);
        return sbx_advise(resolver->err, "config.valid",
                          "Add \":workspace_roots\" = \"read\" or \"write\" to their filesystem.");
    }
    spare_what_the_run_needs(resolver, readable);
    sbx_rules_settle(readable);
    for (size_t i = 0; i < readable->count; i++)
        spare(resolver, &spared, readable->items[i].path);
    for (size_t i = 0; i < SBX_COUNT(sandboxes_own); i++)
        spare_with_links(resolver, &spared, sandboxes_own[i]);
    /* Not even a credential's harmless settings show. */
    for (size_t i = 0; i < policy->deny_read.count; i++)
        if (!sbx_rules_find(*readable, policy->deny_read.items[i].path))
            policy->deny_read.items[i].stand_in = NULL;
    const char *origin = sbx_format(resolver->arena, "what the permissions do not list, by %s",
                                    resolver->lists_reads);
    return sbx_hide_around(resolver, (struct sbx_rule){"/", origin, true}, spared);
}
