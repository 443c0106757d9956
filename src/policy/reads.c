/* The unreadable paths: credentials less allow_read, and deny_read. */
#include "policy/resolver.h"

#include "base/path.h"
#include "base/system.h"
#include "policy/credentials.h"
#include "policy/hiding.h"
#include "policy/settings.h"
#include "policy/wildcards.h"

#include <string.h>

#define CREDENTIALS "default: credentials"
#define MOST_LISTED 200

struct spot {
    const char *path; /* resolved; NULL if it cannot be, and so cannot be read either */
    enum sbx_file_kind kind;
    const struct sbx_entries *entries; /* of a folder, if they say what is absent */
};

struct known_folder {
    const char *tail;
    size_t length;
    struct spot spot;
};

/* Most credentials are absent. Each folder under a place is looked at once, and nothing under an
 * absent one at all. */
struct finder {
    struct sbx_resolver *resolver;
    const char *place;
    struct {
        struct known_folder *items;
        size_t count;
    } folders;
};

static struct spot follow(struct sbx_resolver *resolver, const char *path)
{
    struct sbx_rule rule = {path, CREDENTIALS, true};
    if (!sbx_follow_rule(resolver, &rule))
        return (struct spot){0};
    return (struct spot){rule.path, sbx_file_kind(rule.path)};
}

/* One listing spares a look for each credential. A file system may take a name outside ASCII for
 * one within it, and a long listing would cost more than it saves. */
static const struct sbx_entries *list_plain_names(struct sbx_arena *arena, struct spot folder)
{
    struct sbx_entries *entries = sbx_alloc(arena, 1, sizeof *entries);
    struct sbx_error ignored;
    if (folder.kind != SBX_FILE_FOLDER || !sbx_folder_list(arena, folder.path, entries, &ignored) ||
        entries->count > MOST_LISTED)
        return NULL;
    for (size_t i = 0; i < entries->count; i++)
        for (const char *letter = entries->items[i].name; *letter; letter++)
            if (*letter & 0x80)
                return NULL;
    return entries;
}

static bool may_hold(struct spot folder, const char *name)
{
    if (!folder.entries)
        return folder.kind == SBX_FILE_FOLDER || folder.kind == SBX_FILE_HIDDEN;
    for (size_t i = 0; i < folder.entries->count; i++)
        if (sbx_equal_ignoring_case(folder.entries->items[i].name, name))
            return true;
    return false;
}

static struct spot look_in(struct sbx_resolver *resolver, struct spot folder, const char *name)
{
    if (!folder.path || !*name)
        return folder;
    const char *path = sbx_path_join(resolver->arena, folder.path, name);
    enum sbx_file_kind kind = may_hold(folder, name) ? sbx_file_kind(path) : SBX_FILE_ABSENT;
    return kind == SBX_FILE_LINK ? follow(resolver, path) : (struct spot){path, kind};
}

/* Most of the credentials lie in the place itself, or in its .config. */
static bool holds_many(const char *tail, size_t length)
{
    return !length || (length == strlen(".config") && sbx_starts_with(tail, ".config"));
}

/* The folder that holds the last of the names in the first `length` bytes of `tail`, which
 * begins at *name. */
static struct spot folder_of(struct finder *finder, const char *tail, size_t length, size_t *name)
{
    struct sbx_resolver *resolver = finder->resolver;
    while (length && tail[length - 1] != '/')
        length--;
    *name = length;
    length -= length > 0;
    for (size_t i = finder->folders.count; i-- > 0;) {
        const struct known_folder *known = &finder->folders.items[i];
        if (known->length == length && memcmp(known->tail, tail, length) == 0)
            return known->spot;
    }
    size_t own = 0;
    struct spot spot =
        length ? folder_of(finder, tail, length, &own) : follow(resolver, finder->place);
    spot = look_in(resolver, spot, sbx_copy_part(resolver->arena, tail + own, length - own));
    if (holds_many(tail, length) && sbx_this_os == SBX_OS_LINUX)
        spot.entries = list_plain_names(resolver->arena, spot);
    SBX_APPEND(resolver->arena, &finder->folders, (struct known_folder){tail, length, spot});
    return spot;
}

static const char *stand_in_for(struct sbx_resolver *resolver, struct sbx_credential credential,
                                struct spot spot)
{
    struct sbx_policy *policy = resolver->policy;
    if (spot.kind != SBX_FILE_REGULAR || !credential.name ||
        sbx_rules_find(policy->allow_read, spot.path))
        return credential.stand_in;
    struct sbx_settings settings =
        sbx_settings_read(resolver->arena, policy, credential.name, spot.path);
    if (settings.problem)
        sbx_strings_add(resolver->arena, &policy->warnings,
                        sbx_format(resolver->arena, "the command may lack settings from %s: %s",
                                   spot.path, settings.problem));
    return settings.text ? settings.text : credential.stand_in;
}

static bool hide_spot(struct sbx_resolver *resolver, struct sbx_hiding *hiding,
                      struct sbx_credential credential, struct spot spot)
{
    struct sbx_rule rule = {spot.path, CREDENTIALS, true, stand_in_for(resolver, credential, spot)};
    return !spot.path || sbx_hide(hiding, rule, spot.kind, credential.is_profile);
}

static bool hide_credential(struct finder *finder, struct sbx_hiding *hiding,
                            struct sbx_credential credential)
{
    struct sbx_resolver *resolver = finder->resolver;
    if (finder->place != credential.place)
        *finder = (struct finder){resolver, credential.place};
    size_t start;
    struct spot folder = folder_of(finder, credential.tail, strlen(credential.tail), &start);
    const char *name = credential.tail + start;
    if (!strchr(name, '*'))
        return hide_spot(resolver, hiding, credential, look_in(resolver, folder, name));
    struct sbx_entries entries = {0};
    if (folder.entries)
        entries = *folder.entries;
    else if (folder.kind == SBX_FILE_FOLDER)
        sbx_folder_list(resolver->arena, folder.path, &entries, resolver->err);
    for (size_t i = 0; i < entries.count; i++)
        if (sbx_name_matches(name, entries.items[i].name) &&
            !hide_spot(resolver, hiding, credential,
                       look_in(resolver, folder, entries.items[i].name)))
            return false;
    return true;
}

static bool hide_credentials(struct sbx_resolver *resolver)
{
    struct sbx_arena *arena = resolver->arena;
    const char *folders[] = {resolver->policy->workspace, NULL};
    if (!sbx_current_folder(arena, &folders[1], resolver->err))
        return false;
    struct sbx_credentials credentials =
        sbx_credentials(arena, resolver->policy->homes, (struct sbx_strings){folders, 2});
    struct finder finder = {resolver};
    struct sbx_hiding *hiding = sbx_hiding_begin(resolver);
    for (size_t i = 0; i < credentials.count; i++)
        if (!hide_credential(&finder, hiding, credentials.items[i]))
            return false;
    return true;
}

static void warn_of_idle_allowances(struct sbx_resolver *resolver)
{
    struct sbx_policy *policy = resolver->policy;
    for (size_t i = 0; i < policy->allow_read.count; i++) {
        struct sbx_rule allowed = policy->allow_read.items[i];
        const struct sbx_rule *denial = sbx_rules_find(policy->deny_read, allowed.path);
        if (denial && !denial->is_default)
            sbx_strings_add(resolver->arena, &policy->warnings,
                            sbx_format(resolver->arena,
                                       "%s (%s) stays unreadable, since %s is (%s)", allowed.path,
                                       allowed.origin, denial->path, denial->origin));
    }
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

/* /proc/net and its like lead to sbx's own process here, and to another for each one inside. */
static bool check_not_per_process(struct sbx_resolver *resolver, const char *written,
                                  struct sbx_rule rule)
{
    const char *own;
    struct sbx_error ignored;
    if (!sbx_starts_with(written, "/proc/") ||
        !sbx_path_resolve(resolver->arena, "/proc/self", &own, &ignored) ||
        !sbx_path_is_within(rule.path, own))
        return true;
    sbx_fail(resolver->err, "%s (%s) cannot be made unreadable: each process has its own", written,
             rule.origin);
    return sbx_advise(resolver->err, NULL,
                      "Drop that rule. The command's /proc shows only the sandbox.");
}

bool sbx_resolve_reads(struct sbx_resolver *resolver)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_policy *policy = resolver->policy;
    for (size_t i = 0; i < resolver->policy->given[SBX_OPTION_ALLOW_READ].count; i++) {
        struct sbx_rule rule = resolver->policy->given[SBX_OPTION_ALLOW_READ].items[i];
        if (!sbx_follow_rule(resolver, &rule))
            return false;
        SBX_APPEND(arena, &policy->allow_read, rule);
    }
    sbx_rules_settle(&policy->allow_read);

    if (!hide_credentials(resolver) || !sbx_hide_agents(resolver) || !sbx_hide_home(resolver) ||
        !sbx_hide_unlisted(resolver))
        return false;
    for (size_t i = 0; i < resolver->policy->given[SBX_OPTION_DENY_READ].count; i++) {
        struct sbx_rule rule = resolver->policy->given[SBX_OPTION_DENY_READ].items[i];
        const char *written = rule.path;
        if (!sbx_follow_rule(resolver, &rule) || !check_not_per_process(resolver, written, rule))
            return false;
        SBX_APPEND(arena, &policy->deny_read, rule);
    }
    sbx_rules_settle(&policy->deny_read);
    warn_of_idle_allowances(resolver);

    for (size_t i = 0; i < policy->roots.count; i++)
        if (!check_reachable(resolver, policy->roots.items[i].path, "the writable root"))
            return false;
    return check_reachable(resolver, policy->workspace, "the workspace") &&
           (!policy->cache || check_reachable(resolver, policy->cache, "the workspace's cache"));
}
