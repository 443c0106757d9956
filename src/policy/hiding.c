#include "policy/hiding.h"

#include "base/path.h"
#include "base/system.h"
#include "policy/bounds.h"
#include "policy/defaults.h"

#include <stdlib.h>
#include <string.h>

/* A folder to list. */
struct visit {
    struct sbx_rule rule;
    bool is_bulk;   /* searched only as far as SBX_MOST_BULK_FOLDERS goes */
    bool is_hidden; /* false: something in it stays readable, so it is hidden entry by entry */
    bool is_linked; /* a link in a credential folder led here */
};

struct sbx_hiding {
    struct sbx_resolver *resolver;
    struct sbx_strings bulk_names;
    struct sbx_rules public_folders;
    struct sbx_rules shared_folders; /* with the homes */
    struct sbx_rules needed;         /* the workspace, the roots and the cache */
    struct sbx_strings tops;         /* the folders that have been searched, or will be */

    /* For one credential. */
    struct {
        struct visit *items;
        size_t count;
    } visits;
    size_t bulk_visits;
};

bool sbx_follow_rule(struct sbx_resolver *resolver, struct sbx_rule *rule)
{
    struct sbx_rule link = *rule;
    if (!sbx_path_resolve(resolver->arena, link.path, &rule->path, resolver->err))
        return false;
    struct sbx_strings links = {0};
    if (!sbx_equal(rule->path, link.path))
        links = sbx_links_on_the_way(resolver->arena, link.path);
    for (size_t i = 0; i < links.count; i++) {
        link.path = links.items[i];
        SBX_APPEND(resolver->arena, &resolver->guarded, link);
    }
    return true;
}

static void add_place(struct sbx_arena *arena, struct sbx_rules *places, const char *path)
{
    if (path && *path == '%')
        path = sbx_env_get(arena, sbx_copy_part(arena, path + 1, strlen(path) - 2));
    if (path && sbx_path_is_absolute(path))
        SBX_APPEND(arena, places, (struct sbx_rule){path, "", true});
}

struct sbx_hiding *sbx_hiding_begin(struct sbx_resolver *resolver)
{
    struct sbx_arena *arena = resolver->arena;
    const struct sbx_policy *policy = resolver->policy;
    struct sbx_hiding *hiding = sbx_alloc(arena, 1, sizeof *hiding);
    hiding->resolver = resolver;
    struct sbx_defaults rows = sbx_defaults_read(arena, "credential-links.txt");
    for (size_t i = 0; i < rows.count; i++) {
        struct sbx_default row = rows.items[i];
        if (sbx_equal(row.heading, "bulk"))
            sbx_strings_add(arena, &hiding->bulk_names, row.text);
        else if (sbx_equal(row.heading, "public"))
            add_place(arena, &hiding->public_folders, row.text);
        else
            add_place(arena, &hiding->shared_folders, row.text);
    }
    for (size_t i = 0; i < policy->homes.count; i++)
        add_place(arena, &hiding->shared_folders, policy->homes.items[i]);
    for (size_t i = 0; i < policy->roots.count; i++)
        add_place(arena, &hiding->needed, policy->roots.items[i].path);
    add_place(arena, &hiding->needed, policy->workspace);
    add_place(arena, &hiding->needed, policy->cache);
    return hiding;
}

static void plan_visit(struct sbx_hiding *hiding, struct visit visit)
{
    if (!visit.is_hidden || !visit.is_bulk || hiding->bulk_visits++ < SBX_MOST_BULK_FOLDERS)
        SBX_APPEND(hiding->resolver->arena, &hiding->visits, visit);
}

static void hide(struct sbx_hiding *hiding, struct visit found, enum sbx_file_kind kind)
{
    struct sbx_arena *arena = hiding->resolver->arena;
    struct sbx_policy *policy = hiding->resolver->policy;
    const char *path = found.rule.path;
    /* A socket, or a link to /dev/null. */
    if (kind == SBX_FILE_OTHER || sbx_rules_find(policy->allow_read, path))
        return;
    found.is_hidden =
        kind != SBX_FILE_FOLDER || !(sbx_rules_below(policy->allow_read, path) ||
                                     (found.is_linked && sbx_rules_below(hiding->needed, path)));
    found.rule.is_known_absent = kind == SBX_FILE_ABSENT;
    if (found.is_hidden)
        SBX_APPEND(arena, &policy->deny_read, found.rule);
    if (kind == SBX_FILE_FOLDER && !sbx_strings_contain(hiding->tops, path)) {
        sbx_strings_add(arena, &hiding->tops, path);
        plan_visit(hiding, found);
    }
}

/* gcloud links to Python, and Docker to its plugins and to the system's certificates. */
static bool is_public(const struct sbx_hiding *hiding, const char *path)
{
    const char *parent = sbx_path_parent(hiding->resolver->arena, path);
    return sbx_rules_find(hiding->public_folders, path) || sbx_equal(sbx_path_name(path), "bin") ||
           sbx_equal(sbx_path_name(parent), "bin");
}

static bool is_too_broad(const struct sbx_hiding *hiding, const char *path)
{
    return sbx_path_is_root(path) || sbx_rules_below(hiding->public_folders, path) ||
           sbx_rules_below(hiding->shared_folders, path) || sbx_rules_exact(hiding->needed, path);
}

static void hide_target(struct sbx_hiding *hiding, const struct visit *folder, const char *link)
{
    struct sbx_resolver *resolver = hiding->resolver;
    struct sbx_arena *arena = resolver->arena;
    const char *origin = sbx_format(arena, "default: credentials, through the link %s", link);
    struct visit found = {{link, origin, true}, folder->is_bulk, .is_linked = true};
    /* What cannot be resolved, such as a loop of links, cannot be read either. */
    if (!sbx_follow_rule(resolver, &found.rule))
        return;
    const char *target = found.rule.path;
    if (is_public(hiding, target) ||
        (folder->is_hidden && sbx_path_is_within(target, folder->rule.path)))
        return;
    if (!is_too_broad(hiding, target))
        hide(hiding, found, sbx_file_kind(target));
    else if (!sbx_rules_find(resolver->policy->allow_read, target))
        sbx_strings_add(arena, &resolver->policy->warnings,
                        sbx_format(arena,
                                   "%s stays readable, though the link %s among the credentials "
                                   "leads there: no command could run without it",
                                   target, link));
}

static int compare_entries(const void *left, const void *right)
{
    return strcmp(((const struct sbx_entry *)left)->name, ((const struct sbx_entry *)right)->name);
}

static void take_entry(struct sbx_hiding *hiding, const struct visit *folder,
                       struct sbx_entry entry)
{
    struct visit inner = *folder;
    inner.rule.path = sbx_path_join(hiding->resolver->arena, folder->rule.path, entry.name);
    inner.is_bulk |= sbx_strings_contain(hiding->bulk_names, entry.name);
    if (entry.kind == SBX_FILE_LINK)
        hide_target(hiding, folder, inner.rule.path);
    else if (folder->is_hidden)
        plan_visit(hiding, inner);
    else if (!sbx_rules_exact(hiding->needed, inner.rule.path) || !folder->is_linked)
        hide(hiding, inner, entry.kind);
}

static bool search_folder(struct sbx_hiding *hiding, struct visit folder)
{
    struct sbx_arena scratch = {0};
    struct sbx_entries entries = {0};
    bool is_listed = sbx_folder_list(&scratch, folder.rule.path, &entries, hiding->resolver->err);
    size_t wanted = 0;
    for (size_t i = 0; is_listed && i < entries.count; i++)
        if (!folder.is_hidden || entries.items[i].kind == SBX_FILE_LINK ||
            entries.items[i].kind == SBX_FILE_FOLDER)
            entries.items[wanted++] = entries.items[i];
    /* So that the same disk always gives the same policy. */
    if (wanted)
        qsort(entries.items, wanted, sizeof *entries.items, compare_entries);
    for (size_t i = 0; i < wanted; i++)
        take_entry(hiding, &folder, entries.items[i]);
    sbx_arena_free(&scratch);
    return is_listed || folder.is_hidden;
}

bool sbx_hide(struct sbx_hiding *hiding, struct sbx_rule rule, enum sbx_file_kind kind,
              bool is_profile)
{
    struct sbx_error *err = hiding->resolver->err;
    hiding->visits.items = NULL;
    hiding->visits.count = hiding->bulk_visits = 0;
    hide(hiding, (struct visit){rule, is_profile}, kind);
    for (size_t i = 0; i < hiding->visits.count; i++) {
        if (!search_folder(hiding, hiding->visits.items[i]))
            return false;
        if (hiding->visits.count > SBX_MOST_CREDENTIAL_FOLDERS) {
            sbx_fail(err, "%s and its links hold more folders than the limit of %d; one is %s",
                     rule.path, SBX_MOST_CREDENTIAL_FOLDERS, hiding->visits.items[i].rule.path);
            return sbx_advise(err, NULL,
                              "Move what is no secret out of it, or name that with --allow-read.");
        }
    }
    return true;
}
