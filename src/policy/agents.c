/* Finds the places of each [sbx.agent], and hides the private folders of all others. */
#include "policy/resolver.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/hiding.h"
#include "policy/own_folders.h"
#include "policy/planted.h"

#define OTHERS "default: the folders of agents"
#define VIEW "view-"

static bool find_all_folders(struct sbx_resolver *resolver, const char *home, const char **all)
{
    struct sbx_rule rule = {sbx_path_join(resolver->arena, home, SBX_AGENTS_IN_HOME), OTHERS, true};
    bool is_found = sbx_follow_rule(resolver, &rule);
    *all = rule.path;
    return is_found;
}

/* NULL if no variable moves it. */
static const char *moved_folder(struct sbx_arena *arena, const struct sbx_agent *agent,
                                const char *name)
{
    struct sbx_strings names = agent->variables.count ? agent->variables : agent->parent_variables;
    const char *value = sbx_env_get(arena, names.items[0]);
    if (!value || !sbx_path_is_absolute(value))
        return NULL;
    return sbx_path_join(arena, value, agent->variables.count ? "" : name);
}

static bool is_denied(struct sbx_resolver *resolver, const char *path)
{
    struct sbx_rules given = resolver->policy->given[SBX_OPTION_DENY_READ];
    for (size_t i = 0; i < given.count; i++) {
        struct sbx_rule rule = given.items[i];
        if (!sbx_follow_rule(resolver, &rule) || sbx_path_is_within(path, rule.path))
            return true;
    }
    return false;
}

static bool find_source(struct sbx_resolver *resolver, const struct sbx_agent *agent,
                        const char *typed, struct sbx_agent_item *item)
{
    struct sbx_policy *policy = resolver->policy;
    if (!sbx_check_planted(resolver->arena, agent->origin, typed, policy->workspace, resolver->err))
        return false;
    const char *source =
        sbx_guard_or_watch(resolver, (struct sbx_rule){typed, agent->origin, true});
    enum sbx_file_kind wanted = item->kind == SBX_AGENT_FOLDER ? SBX_FILE_FOLDER : SBX_FILE_REGULAR;
    if (!source || is_denied(resolver, source))
        return true;
    item->source = sbx_file_kind(source) == wanted ? source : NULL;
    /* The command can read a copy, so nothing should say that the original is hidden. */
    if (item->source)
        SBX_APPEND(resolver->arena,
                   &policy->given[item->kind >= SBX_AGENT_COPY ? SBX_OPTION_ALLOW_READ
                                                               : SBX_OPTION_KEEP_READ],
                   (struct sbx_rule){typed, agent->origin, true});
    return true;
}

static const char *typed_source(struct sbx_arena *arena, const struct sbx_agent_item *item,
                                const char *usual, const char *moved)
{
    const char *folder = item->lies_beside ? sbx_path_parent(arena, usual) : usual;
    return sbx_path_join(arena, moved ? moved : folder, item->name);
}

/* Runs share a folder only if they would fill it alike. Or one would bring in what the other may
 * not read, or the login of another account. */
static const char *place_in_store(struct sbx_resolver *resolver, struct sbx_agent *agent,
                                  const char *usual, const char *moved)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_strings differences = {0};
    for (size_t i = 0; i < agent->items.count; i++) {
        const struct sbx_agent_item *item = &agent->items.items[i];
        const char *source;
        if (item->kind != SBX_AGENT_NEED &&
            sbx_path_resolve(arena, typed_source(arena, item, usual, moved), &source,
                             resolver->err) &&
            is_denied(resolver, source))
            sbx_strings_add(arena, &differences, item->name);
    }
    agent->has_denied_item = differences.count > 0;
    if (moved && !sbx_path_equal(moved, usual))
        sbx_strings_add(arena, &differences, moved);
    if (!differences.count)
        return agent->store;
    const char *digest = sbx_cache_name(arena, sbx_join(arena, differences, "\n"));
    return sbx_path_join(arena, agent->store, sbx_format(arena, VIEW "%s", digest));
}

static bool find_places(struct sbx_resolver *resolver, const char *all, struct sbx_agent *agent)
{
    struct sbx_arena *arena = resolver->arena;
    const struct sbx_policy *policy = resolver->policy;
    const char *usual = sbx_expand_path(arena, agent->usual_folder, policy->workspace);
    const char *name = sbx_path_name(usual), *moved = moved_folder(arena, agent, name);
    agent->store = sbx_path_join(arena, all, sbx_cache_name(arena, policy->workspace));
    agent->folder = sbx_path_join(arena, place_in_store(resolver, agent, usual, moved), name);
    agent->empty_folder = sbx_path_join(arena, all, "empty");
    if (is_denied(resolver, agent->folder))
        return sbx_fail(resolver->err, "the agent's folder %s (%s) lies in an unreadable path",
                        agent->folder, agent->origin);
    for (size_t i = 0; i < agent->items.count; i++) {
        struct sbx_agent_item *item = &agent->items.items[i];
        if (item->kind == SBX_AGENT_NEED) {
            item->path = sbx_expand_path(arena, item->name, policy->workspace);
            sbx_guard(resolver,
                      (struct sbx_rule){sbx_path_parent(arena, item->path), agent->origin, true});
            continue;
        }
        item->path = sbx_path_join(arena, agent->folder, item->name);
        if (!find_source(resolver, agent, typed_source(arena, item, usual, moved), item))
            return false;
    }
    for (size_t i = 0; i < agent->renewals.count; i++) {
        struct sbx_renewal *renewal = &agent->renewals.items[i];
        renewal->is_reachable =
            policy->network ||
            sbx_host_judge(policy->openings.hosts, &renewal->service).ground == SBX_HOST_ALLOWED;
    }
    return true;
}

bool sbx_resolve_agents(struct sbx_resolver *resolver)
{
    struct sbx_policy *policy = resolver->policy;
    const char *all;
    if (!policy->agents.count)
        return true;
    if (!policy->homes.count)
        return sbx_fail(resolver->err, "an agent (%s) needs a home folder, and HOME is not set",
                        policy->agents.items[0].origin);
    bool is_found = find_all_folders(resolver, policy->homes.items[0], &all);
    for (size_t i = 0; is_found && i < policy->agents.count; i++)
        is_found = find_places(resolver, all, &policy->agents.items[i]);
    return is_found;
}

static struct sbx_strings folders_in(struct sbx_arena *arena, const char *folder)
{
    struct sbx_strings paths = {0};
    struct sbx_entries entries = {0};
    struct sbx_error ignored;
    sbx_folder_list(arena, folder, &entries, &ignored);
    for (size_t i = 0; i < entries.count; i++)
        if (entries.items[i].kind == SBX_FILE_FOLDER)
            sbx_strings_add(arena, &paths, sbx_path_join(arena, folder, entries.items[i].name));
    return paths;
}

static bool may_stay_readable(struct sbx_agents agents, const char *folder)
{
    for (size_t i = 0; i < agents.count; i++) {
        const char *own = agents.items[i].folder;
        if (agents.items[i].has_denied_item
                ? sbx_path_equal(own, folder)
                : sbx_path_equal(sbx_path_name(own), sbx_path_name(folder)))
            return true;
    }
    return false;
}

/* On Windows a rule must lie on the very folder, which has a root's entries of its own. It binds
 * all runs there, so one agent's folders are hidden from each other only for --deny-read. */
static void hide_each_folder(struct sbx_resolver *resolver, const char *all)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_policy *policy = resolver->policy;
    struct sbx_strings places = folders_in(arena, all);
    for (size_t i = 0, stores = places.count; i < places.count; i++) {
        struct sbx_strings folders = folders_in(arena, places.items[i]);
        for (size_t k = 0; k < folders.count; k++)
            if (i < stores && sbx_starts_with(sbx_path_name(folders.items[k]), VIEW))
                sbx_strings_add(arena, &places, folders.items[k]);
            else if (!may_stay_readable(policy->agents, folders.items[k]))
                SBX_APPEND(arena, &policy->deny_read,
                           (struct sbx_rule){folders.items[k], OTHERS, true});
    }
}

bool sbx_hide_agents(struct sbx_resolver *resolver)
{
    struct sbx_policy *policy = resolver->policy;
    struct sbx_rules own = {0};
    for (size_t i = 0; i < policy->agents.count; i++) {
        const struct sbx_agent *agent = &policy->agents.items[i];
        SBX_APPEND(resolver->arena, &own, (struct sbx_rule){agent->folder});
        SBX_APPEND(resolver->arena, &own, (struct sbx_rule){agent->empty_folder});
    }
    for (size_t i = 0; i < policy->homes.count; i++) {
        const char *all;
        if (!find_all_folders(resolver, policy->homes.items[i], &all))
            continue; /* so no command can read it either */
        SBX_APPEND(resolver->arena, &resolver->guarded, (struct sbx_rule){all, OTHERS, true});
        if (sbx_this_os == SBX_OS_WINDOWS)
            hide_each_folder(resolver, all);
        else if (!sbx_hide_around(resolver, (struct sbx_rule){all, OTHERS, true}, own))
            return false;
    }
    return true;
}

bool sbx_agents_will_make(struct sbx_agents agents, const char *path)
{
    for (size_t i = 0; i < agents.count; i++)
        if (sbx_path_is_within(path, agents.items[i].folder))
            return sbx_file_kind(agents.items[i].folder) == SBX_FILE_ABSENT;
    return false;
}

static void set_variables(struct sbx_resolver *resolver, struct sbx_strings names, const char *path)
{
    for (size_t i = 0; i < names.count; i++)
        sbx_environment_set(resolver->arena, &resolver->policy->env, names.items[i], path);
}

void sbx_open_agents(struct sbx_resolver *resolver)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_policy *policy = resolver->policy;
    for (size_t i = 0; i < policy->agents.count; i++) {
        const struct sbx_agent *agent = &policy->agents.items[i];
        SBX_APPEND(arena, &policy->roots, (struct sbx_rule){agent->folder, agent->origin, true});
        for (size_t k = 0; k < agent->items.count; k++) {
            struct sbx_agent_item item = agent->items.items[k];
            if (item.kind == SBX_AGENT_FOLDER ||
                (item.kind == SBX_AGENT_SETTING && (item.source || item.stand_in)))
                SBX_APPEND(arena, &policy->protected_paths,
                           (struct sbx_rule){item.path, agent->origin, false});
        }
        set_variables(resolver, agent->variables, agent->folder);
        set_variables(resolver, agent->parent_variables, sbx_path_parent(arena, agent->folder));
        sbx_rules_settle(&policy->roots);
        sbx_rules_settle(&policy->protected_paths);
    }
}
