/* The unreadable paths: credentials less allow_read, and deny_read. */
#include "policy/resolver.h"

#include "base/file.h"
#include "base/path.h"
#include "policy/credentials.h"

#define CREDENTIALS "default: credentials"

/* Sets *resolved. The links on the way are protected, or the next run would deny something else. */
static bool follow(struct sbx_resolver *resolver, struct sbx_rule rule, const char **resolved)
{
    if (!sbx_path_resolve(resolver->arena, rule.path, resolved, resolver->err))
        return false;
    struct sbx_strings links = {0};
    if (!sbx_equal(*resolved, rule.path))
        links = sbx_links_on_the_way(resolver->arena, rule.path);
    for (size_t i = 0; i < links.count; i++) {
        rule.path = links.items[i];
        SBX_APPEND(resolver->arena, &resolver->guarded, rule);
    }
    return true;
}

static bool deny_credential(struct sbx_resolver *resolver, const char *path, bool look_inside);

/* A dotfile manager leaves links in ~/.ssh whose targets are the real keys. */
static bool deny_entries(struct sbx_resolver *resolver, const char *folder, bool links_only)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_entries entries;
    if (!sbx_folder_list(arena, folder, &entries, resolver->err))
        return links_only;
    for (size_t i = 0; i < entries.count; i++) {
        const char *path = sbx_path_join(arena, folder, entries.items[i].name), *target;
        bool is_link = entries.items[i].kind == SBX_FILE_LINK;
        if (is_link ? !sbx_path_resolve(arena, path, &target, resolver->err) ||
                          sbx_file_kind(target) != SBX_FILE_REGULAR
                    : links_only)
            continue;
        if (!deny_credential(resolver, path, false))
            return false;
    }
    return true;
}

static bool deny_credential(struct sbx_resolver *resolver, const char *path, bool look_inside)
{
    struct sbx_policy *policy = resolver->policy;
    struct sbx_rule rule = {path, CREDENTIALS, true};
    /* What cannot be resolved, such as a loop of links, cannot be read either. */
    if (!follow(resolver, rule, &rule.path) || sbx_rules_find(policy->allow_read, rule.path))
        return true;
    enum sbx_file_kind kind = sbx_file_kind(rule.path);
    if (kind == SBX_FILE_OTHER)
        return true; /* a link to /dev/null */
    if (kind == SBX_FILE_FOLDER && sbx_rules_below(policy->allow_read, rule.path))
        return deny_entries(resolver, rule.path, false);
    SBX_APPEND(resolver->arena, &policy->deny_read, rule);
    return kind != SBX_FILE_FOLDER || !look_inside || deny_entries(resolver, rule.path, true);
}

static bool check_reachable(struct sbx_resolver *resolver, const char *path, const char *what)
{
    const struct sbx_rule *denial = sbx_rules_find(resolver->policy->deny_read, path);
    if (!denial)
        return true;
    sbx_fail(resolver->err, "%s %s lies in %s, which is unreadable (%s)", what, path, denial->path,
             denial->origin);
    return sbx_advise(resolver->err, NULL,
                      denial->is_default ? "To lift that rule: --allow-read %s"
                                         : "Deny less than all of %s.",
                      denial->path);
}

bool sbx_resolve_reads(struct sbx_resolver *resolver)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_policy *policy = resolver->policy;
    for (size_t i = 0; i < resolver->allow_read.count; i++) {
        struct sbx_rule rule = resolver->allow_read.items[i];
        if (!follow(resolver, rule, &rule.path))
            return false;
        SBX_APPEND(arena, &policy->allow_read, rule);
    }
    sbx_rules_settle(&policy->allow_read);

    struct sbx_strings credentials = sbx_credential_paths(arena, policy->homes);
    for (size_t i = 0; i < credentials.count; i++)
        if (!deny_credential(resolver, credentials.items[i], true))
            return false;
    for (size_t i = 0; i < resolver->deny_read.count; i++) {
        struct sbx_rule rule = resolver->deny_read.items[i];
        if (!follow(resolver, rule, &rule.path))
            return false;
        SBX_APPEND(arena, &policy->deny_read, rule);
    }
    sbx_rules_settle(&policy->deny_read);

    for (size_t i = 0; i < policy->roots.count; i++)
        if (!check_reachable(resolver, policy->roots.items[i].path, "the writable root"))
            return false;
    return check_reachable(resolver, policy->workspace, "the workspace") &&
           (!policy->cache || check_reachable(resolver, policy->cache, "the workspace's cache"));
}
