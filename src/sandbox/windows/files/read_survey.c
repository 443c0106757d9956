/* What the sandbox accounts may read. They start with what Users may read, which leaves out the
 * real user's profile. */
#include "sandbox/windows/files/survey.h"

#include "base/file.h"
#include "base/path.h"
#include "sandbox/windows/files/places.h"
#include "sandbox/windows/files/profile_layout.h"
#include "windows_grants/grant_plan.h"
#include "windows_grants/ledger.h"

struct reader {
    struct sbx_survey *survey;
    struct sbx_strings closed;   /* no grant goes on these, nor an inheritable one above them */
    struct sbx_strings app_data; /* listed, but their children are not granted wholesale */
    struct sbx_strings covered;  /* system folders, and what a root's entries open already */
    struct sbx_strings checked;  /* ancestors that have been looked at */
};

static enum sbx_access_verdict account_reading(const struct sbx_survey *survey, const char *path,
                                               bool with_group)
{
    struct sbx_arena arena = {0};
    struct sbx_token token =
        sbx_token_of_any_user(&arena, with_group ? &survey->request->identity.group : NULL);
    struct sbx_descriptor descriptor;
    struct sbx_error ignored;
    enum sbx_access_verdict verdict = SBX_ACCESS_UNKNOWN;
    if (sbx_path_read_security(&arena, path, NULL, &descriptor, &ignored))
        verdict = sbx_access_check(&descriptor, &token, FILE_READ_DATA, &sbx_file_mapping).verdict;
    sbx_arena_free(&arena);
    return verdict;
}

/* In doubt, yes: that grants nothing, and denies a credential. */
static bool account_may_read(const struct sbx_survey *survey, const char *path, bool with_group)
{
    return account_reading(survey, path, with_group) != SBX_ACCESS_DENIED;
}

/* A file opens by name whatever its folder allows, and one that was moved in has kept its ACL. */
static bool holds_readable_file(const struct sbx_survey *survey, const char *folder)
{
    struct sbx_arena arena = {0};
    struct sbx_entries entries = {0};
    struct sbx_error ignored;
    bool holds = false;
    if (sbx_folder_list(&arena, folder, &entries, &ignored))
        for (size_t i = 0; !holds && i < entries.count; i++)
            holds = entries.items[i].kind == SBX_FILE_REGULAR &&
                    account_reading(survey, sbx_path_join(&arena, folder, entries.items[i].name),
                                    true) == SBX_ACCESS_ALLOWED;
    sbx_arena_free(&arena);
    return holds;
}

/* Whether a recorded grant, finished or not, is on the path or passes something on to it. */
static bool is_under_grant(const struct sbx_grant_plan *ledger, const char *path)
{
    for (size_t i = 0; i < ledger->count; i++) {
        const struct sbx_grant *entry = &ledger->items[i];
        if (entry->group.revision && sbx_grant_is_deep(entry) &&
            sbx_path_is_within(path, entry->path))
            return true;
    }
    return false;
}

struct sbx_strings sbx_survey_hidden(struct sbx_survey *survey)
{
    const struct sbx_policy *policy = survey->request->policy;
    struct sbx_strings hidden = {0};
    for (size_t i = 0; i < policy->deny_read.count; i++) {
        const struct sbx_rule *rule = &policy->deny_read.items[i];
        enum sbx_file_kind kind = sbx_survey_kind(survey, rule->path);
        if (kind == SBX_FILE_ABSENT && !rule->is_default)
            sbx_survey_warn(survey,
                            sbx_format(survey->arena,
                                       "%s (%s) does not exist, and is made unreadable only "
                                       "by the first launch after it does",
                                       rule->path, rule->origin));
        if (kind == SBX_FILE_ABSENT || (kind == SBX_FILE_HIDDEN && rule->is_default))
            continue;
        /* A credential that is out of reach anyway keeps its ACL as it is. */
        if (!rule->is_default || sbx_rules_find(policy->roots, rule->path) ||
            is_under_grant(survey->ledger, rule->path) ||
            account_may_read(survey, rule->path, true) ||
            (kind == SBX_FILE_FOLDER && holds_readable_file(survey, rule->path)))
            sbx_strings_add(survey->arena, &hidden, rule->path);
    }
    return hidden;
}

static bool is_closed(const struct reader *reader, const char *path)
{
    return sbx_within_any(reader->closed, path) || sbx_is_remote(path) ||
           sbx_glob_matches("ntuser.*", sbx_path_name(path), true);
}

static bool must_be_split(const struct reader *reader, const char *path)
{
    const struct sbx_strings *lists[] = {&reader->closed, &reader->app_data};
    for (size_t i = 0; i < SBX_COUNT(lists); i++)
        for (size_t j = 0; j < lists[i]->count; j++)
            if (sbx_path_is_within(lists[i]->items[j], path))
                return true;
    return false;
}

/* By the ledger's word, so that a warm launch reads no ACL for these. */
static void add_unseen(struct sbx_survey *survey, enum sbx_grant_kind kind, const char *path)
{
    struct sbx_arena handles = {0};
    struct sbx_object_request request = {path};
    struct sbx_object object;
    struct sbx_error ignored;
    bool usable = !sbx_survey_has(survey, kind, path) &&
                  sbx_object_open(&handles, &request, &object, &ignored) && !object.is_link;
    sbx_arena_free(&handles);
    if (!usable)
        return;
    struct sbx_grant grant = {kind, path, object.id, survey->request->identity.group};
    const struct sbx_grant *entry = sbx_ledger_find(survey->ledger, &grant);
    grant.done = entry && entry->done;
    struct sbx_grant_plan *plan =
        kind == SBX_GRANT_READ && object.is_folder ? &survey->later : &survey->now;
    SBX_APPEND(survey->arena, plan, grant);
}

/* Whether the path is not granted unless it is asked for by name. */
static bool is_kept_back(const struct sbx_survey *survey, const char *path, bool is_folder)
{
    return sbx_paths_contain(survey->request->policy->homes,
                             sbx_path_parent(survey->arena, path)) &&
           !sbx_top_entry_is_shared(sbx_path_name(path), is_folder);
}

static void queue_children(const struct sbx_survey *survey, enum sbx_grant_kind kind,
                           struct sbx_strings *queue, const char *folder)
{
    struct sbx_arena *arena = survey->arena;
    struct sbx_entries entries = {0};
    struct sbx_error ignored;
    if (!sbx_folder_list(arena, folder, &entries, &ignored))
        return;
    for (size_t i = 0; i < entries.count; i++) {
        const char *path = sbx_path_join(arena, folder, entries.items[i].name);
        bool is_folder = entries.items[i].kind == SBX_FILE_FOLDER;
        if ((is_folder || entries.items[i].kind == SBX_FILE_REGULAR) &&
            (kind != SBX_GRANT_READ || !is_kept_back(survey, path, is_folder)))
            sbx_strings_add(arena, queue, path);
    }
}

/* Grants a tree in the largest pieces that hold nothing closed. */
static void add_pieces(const struct reader *reader, enum sbx_grant_kind kind, const char *top)
{
    struct sbx_survey *survey = reader->survey;
    struct sbx_strings queue = {0};
    sbx_strings_add(survey->arena, &queue, top);
    for (size_t i = 0; i < queue.count; i++) {
        const char *path = queue.items[i];
        if (is_closed(reader, path) ||
            (kind == SBX_GRANT_READ && sbx_within_any(reader->covered, path)))
            continue;
        if (!must_be_split(reader, path)) {
            add_unseen(survey, kind, path);
            continue;
        }
        add_unseen(survey, SBX_GRANT_LIST, path);
        if (!sbx_paths_contain(reader->app_data, path))
            queue_children(survey, kind, &queue, path);
    }
}

/* An entry that is there, but not in the ledger, is needed too: it must be recorded again. */
static bool needs_listing(const struct sbx_survey *survey, const char *path)
{
    return !account_may_read(survey, path, is_under_grant(survey->ledger, path));
}

/* Node and others look at every folder on the way to a path. */
static void add_ancestors(struct reader *reader, const char *path)
{
    struct sbx_survey *survey = reader->survey;
    struct sbx_descriptor descriptor;
    struct sbx_error err;
    while (path && !sbx_is_remote(path) && !sbx_path_is_root(path)) {
        path = sbx_path_parent(survey->arena, path);
        if (sbx_paths_contain(reader->checked, path))
            return;
        sbx_strings_add(survey->arena, &reader->checked, path);
        if (!sbx_within_any(reader->covered, path) &&
            !sbx_rules_find(survey->request->policy->deny_read, path) &&
            needs_listing(survey, path) &&
            !sbx_survey_add(survey, SBX_GRANT_LIST, path, &descriptor, &err))
            sbx_survey_warn(survey, err.message);
    }
}

static bool add_at_once(struct reader *reader, enum sbx_grant_kind kind, const char *path,
                        struct sbx_error *err)
{
    struct sbx_survey *survey = reader->survey;
    struct sbx_descriptor descriptor;
    add_ancestors(reader, path);
    if (is_closed(reader, path) || sbx_survey_kind(survey, path) == SBX_FILE_ABSENT ||
        sbx_survey_has(survey, kind, path) ||
        (kind == SBX_GRANT_READ && sbx_within_any(reader->covered, path)) ||
        account_may_read(survey, path, false))
        return true;
    if (!must_be_split(reader, path))
        return sbx_survey_add(survey, kind, path, &descriptor, err);
    add_pieces(reader, kind, path);
    return true;
}

/* No promise rests on this. A command that cannot read the path says so itself. */
static void add_needed(struct reader *reader, const char *path)
{
    struct sbx_error err;
    if (!add_at_once(reader, SBX_GRANT_READ, path, &err))
        sbx_survey_warn(reader->survey, err.message);
}

/* With its folder, which holds its libraries, unless people save other things there. */
static void add_program(struct reader *reader, const char *program)
{
    const struct sbx_survey *survey = reader->survey;
    const char *folder = sbx_path_parent(survey->arena, program);
    bool is_alone = sbx_paths_contain(survey->request->policy->homes, folder) ||
                    is_kept_back(survey, folder, true);
    add_needed(reader, is_alone ? program : folder);
}

static void add_tools(const struct reader *reader, const char *home, struct sbx_strings search_path)
{
    struct sbx_arena *arena = reader->survey->arena;
    const char *app_data = sbx_path_join(arena, home, "AppData");
    struct sbx_strings folders = sbx_tool_folders(arena, home);
    sbx_strings_extend(arena, &folders, search_path);
    struct sbx_strings granted = {0};
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = folders.items[i];
        struct sbx_error ignored;
        if (!sbx_path_is_absolute(folder) || sbx_is_remote(folder) ||
            !sbx_path_resolve(arena, folder, &folder, &ignored) ||
            !sbx_path_is_within(folder, app_data) || sbx_within_any(granted, folder))
            continue;
        sbx_strings_add(arena, &granted, folder);
        add_pieces(reader, SBX_GRANT_READ, folder);
    }
}

static struct reader reader_for(struct sbx_survey *survey)
{
    struct sbx_arena *arena = survey->arena;
    const struct sbx_policy *policy = survey->request->policy;
    struct reader reader = {survey, .app_data = sbx_app_data_places(arena, policy),
                            .covered = sbx_system_places(arena)};
    sbx_strings_extend(arena, &reader.covered, sbx_plan_writable(arena, &survey->now));
    for (size_t i = 0; i < policy->deny_read.count; i++)
        if (policy->deny_read.items[i].is_default)
            sbx_strings_add(arena, &reader.closed, policy->deny_read.items[i].path);
    sbx_strings_add(arena, &reader.closed, policy->state);
    for (size_t i = 0; i < policy->homes.count; i++) {
        const char *home = policy->homes.items[i];
        sbx_strings_add(arena, &reader.closed, sbx_path_join(arena, home, SBX_FOLDER_IN_PROFILE));
        /* The user's second registry hive is in there. */
        sbx_strings_add(arena, &reader.closed,
                        sbx_path_join(arena, home, "AppData/Local/Microsoft/Windows"));
    }
    return reader;
}

bool sbx_survey_reads(struct sbx_survey *survey, struct sbx_error *err)
{
    struct sbx_arena *arena = survey->arena;
    const struct sbx_policy *policy = survey->request->policy;
    const char *program = survey->request->program;
    struct reader reader = reader_for(survey);
    for (size_t i = 0; i < policy->allow_read.count; i++)
        if (!add_at_once(&reader, SBX_GRANT_ALLOW_READ, policy->allow_read.items[i].path, err))
            return false;
    /* These may be credentials, which no lasting grant may reach. */
    sbx_strings_extend(arena, &reader.closed, sbx_rule_paths(arena, policy->allow_read));

    struct sbx_strings writable = sbx_plan_writable(arena, &survey->now);
    for (size_t i = 0; i < writable.count; i++)
        add_ancestors(&reader, writable.items[i]);
    add_ancestors(&reader, survey->reserved->temp);
    if (program && !sbx_path_resolve(arena, program, &program, err))
        return false;
    add_needed(&reader, policy->workspace);
    if (program)
        add_program(&reader, program);
    for (size_t i = 0; i < policy->repositories.count; i++)
        add_needed(&reader, policy->repositories.items[i]);
    const char *variable = survey->request->search_path;
    struct sbx_strings search_path = sbx_split(arena, variable ? variable : "", ';');
    for (size_t i = 0; i < policy->homes.count; i++) {
        add_pieces(&reader, SBX_GRANT_READ, policy->homes.items[i]);
        add_tools(&reader, policy->homes.items[i], search_path);
    }
    sbx_plan_tools_first(arena, &survey->later, search_path);
    return true;
}
