#include "policy/tool_places.h"

#include "base/child.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/defaults.h"
#include "policy/rules.h"
#include "policy/ruling.h"
#include "policy/settings.h"

#include <ctype.h>
#include <string.h>

#define NO_VARIABLE "-"

struct entry {
    const char *variable;
    const char *own;
    bool is_install;
    bool is_left_out;
    struct sbx_strings places, patterns, programs;
};

const char *sbx_tool_variable(const struct sbx_tool_setup *setup, const char *name)
{
    const char *value = sbx_environment_get(setup->policy->variables.inherited, name);
    return value && *value ? value : NULL;
}

const char *sbx_tool_place(const struct sbx_tool_setup *setup, const char *name, const char *folder,
                           const char *tail)
{
    const char *value = sbx_tool_variable(setup, name);
    return value && sbx_path_is_absolute(value) ? value : sbx_path_join(setup->arena, folder, tail);
}

bool sbx_tool_setup_begin(struct sbx_arena *arena, struct sbx_policy *policy,
                          struct sbx_tool_setup *setup)
{
    *setup = (struct sbx_tool_setup){arena, policy, sbx_user_folder(arena, SBX_FOLDER_HOME),
                                     sbx_user_folder(arena, SBX_FOLDER_CONFIG),
                                     sbx_user_folder(arena, SBX_FOLDER_CACHE)};
    if (!setup->home || !setup->config || !setup->cache)
        return false;
    setup->data = sbx_this_os == SBX_OS_WINDOWS
                      ? setup->cache
                      : sbx_tool_place(setup, "XDG_DATA_HOME", setup->home, ".local/share");
    return true;
}

/* Most policies have no root but the workspace, and need no look at the disk for this. */
bool sbx_tool_place_is_root(const struct sbx_tool_setup *setup, const char *path)
{
    const struct sbx_policy *policy = setup->policy;
    struct sbx_error ignored;
    return sbx_is_open_in_root(policy, path) ||
           (policy->roots.count > 1 && sbx_path_resolve(setup->arena, path, &path, &ignored) &&
            sbx_is_open_in_root(policy, path));
}

void sbx_tool_set(const struct sbx_tool_setup *setup, const char *name, const char *value)
{
    char *capitals = sbx_copy(setup->arena, name);
    for (char *at = capitals; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    if (sbx_tool_variable(setup, capitals))
        sbx_environment_set(setup->arena, &setup->policy->env, capitals, value);
    sbx_environment_set(setup->arena, &setup->policy->env, name, value);
}

const char *sbx_tool_in_cache(const struct sbx_tool_setup *setup, const char *tail)
{
    return sbx_path_join(setup->arena, setup->policy->cache, tail);
}

bool sbx_tool_has(const struct sbx_tool_setup *setup, const char *folder, const char *tail)
{
    return sbx_file_kind(sbx_path_join(setup->arena, folder, tail)) != SBX_FILE_ABSENT;
}

const char *sbx_tool_readable(const struct sbx_tool_setup *setup, const char *path)
{
    struct sbx_error ignored;
    return sbx_path_resolve(setup->arena, path, &path, &ignored) &&
                   sbx_policy_ruling(setup->policy, path, SBX_ACTION_READ).allowed
               ? path
               : NULL;
}

void sbx_tool_add_file(const struct sbx_tool_setup *setup, const char *path, const char *text)
{
    SBX_APPEND(setup->arena, &setup->policy->loans.files, (struct sbx_cache_file){path, text});
}

const char *sbx_tool_settings(const struct sbx_tool_setup *setup, const char *name,
                              const char *path)
{
    struct sbx_error ignored;
    if (sbx_file_kind(path) == SBX_FILE_ABSENT ||
        !sbx_path_resolve(setup->arena, path, &path, &ignored))
        return NULL;
    const struct sbx_rule *denial = sbx_rules_find(setup->policy->deny_read, path);
    return (denial && !denial->is_default) || sbx_file_kind(path) != SBX_FILE_REGULAR
               ? NULL
               : sbx_settings_read(setup->arena, setup->policy, name, path).text;
}

const char *sbx_last_value(struct sbx_arena *arena, const char *text, const char *start,
                           const char *ends)
{
    const char *value = NULL;
    while (text && (text = strstr(text, start)) != NULL)
        value = text += strlen(start);
    return value ? sbx_copy_part(arena, value, strcspn(value, ends)) : NULL;
}

void sbx_tool_add_words(const struct sbx_tool_setup *setup, const char *name, const char *words)
{
    const char *given = sbx_tool_variable(setup, name);
    sbx_tool_set(setup, name, given ? sbx_format(setup->arena, "%s %s", given, words) : words);
}

const char *sbx_tool_program(const struct sbx_tool_setup *setup, const char *name)
{
    const struct sbx_policy *policy = setup->policy;
    const char *found =
        sbx_program_find(setup->arena, name, policy->variables.inherited, policy->workspace);
    return found ? sbx_tool_readable(setup, found) : NULL;
}

bool sbx_tool_can_download(const struct sbx_tool_setup *setup)
{
    const struct sbx_policy *policy = setup->policy;
    return policy->network || policy->openings.hosts.count || policy->openings.ports.count;
}

static const char *below(struct sbx_arena *arena, const char *folder, const char *tail)
{
    return sbx_equal(tail, ".") ? folder : sbx_path_join(arena, folder, tail);
}

static const char *expand(const struct sbx_tool_setup *setup, const char *text)
{
    const char *folder = sbx_starts_with(text, "{home}")     ? setup->home
                         : sbx_starts_with(text, "{config}") ? setup->config
                         : sbx_starts_with(text, "{cache}")  ? setup->cache
                                                             : setup->data;
    return sbx_path_join(setup->arena, folder, strchr(text, '/') + 1);
}

static void take_detail(const struct sbx_tool_setup *setup, struct entry *entry, const char *line)
{
    struct sbx_arena *arena = setup->arena;
    struct sbx_strings words = sbx_split(arena, line, ' ');
    const char *word = words.items[0], *text = words.items[1];
    if (sbx_equal(word, "any") || sbx_equal(word, sbx_os_name))
        sbx_strings_add(arena, &entry->places, expand(setup, text));
    else if (sbx_equal(word, "link"))
        sbx_strings_add(arena, &entry->patterns, text);
    else if (sbx_equal(word, "programs"))
        sbx_strings_add(arena, &entry->programs, text);
    else if (sbx_equal(word, "unless"))
        entry->is_left_out =
            !sbx_tool_variable(setup, entry->variable) &&
            sbx_file_kind(sbx_path_join(arena, setup->policy->workspace, text)) != SBX_FILE_ABSENT;
}

/* A relative value is a place in the project, or means something else to its tool. */
static bool is_the_users_to_place(const struct sbx_tool_setup *setup, const struct entry *entry)
{
    for (size_t i = 0; entry->is_install && i < entry->places.count; i++) {
        const char *place = entry->places.items[i];
        if (!sbx_path_is_absolute(place) || sbx_tool_place_is_root(setup, place))
            return true;
        for (size_t k = 0; k < entry->programs.count; k++)
            if (sbx_tool_place_is_root(setup, below(setup->arena, place, entry->programs.items[k])))
                return true;
    }
    return false;
}

/* cargo reads the .cargo of each folder above the project itself, and would add its lists twice. */
static bool is_found_anyway(const struct sbx_tool_setup *setup, const char *place)
{
    struct sbx_error ignored;
    const char *above;
    return sbx_equal(sbx_path_name(place), ".cargo") &&
           sbx_path_resolve(setup->arena, sbx_path_parent(setup->arena, place), &above, &ignored) &&
           sbx_path_is_within(setup->policy->workspace, above);
}

static const char *place_to_borrow_from(const struct sbx_tool_setup *setup,
                                        const struct entry *entry)
{
    for (size_t i = 0; i < entry->places.count; i++) {
        const char *place = entry->places.items[i];
        if (sbx_path_is_absolute(place) && sbx_file_kind(place) != SBX_FILE_ABSENT)
            return is_found_anyway(setup, place) ? NULL : place;
    }
    return NULL;
}

static void place(const struct sbx_tool_setup *setup, struct entry entry,
                  struct sbx_strings *programs)
{
    struct sbx_arena *arena = setup->arena;
    const char *value = sbx_tool_variable(setup, entry.variable);
    if (value) {
        /* Of a list, such as GOPATH, the first is the one that is written. */
        entry.places = sbx_split(arena, value, sbx_path_list_separator);
        entry.places.count = entry.places.count > 0;
    }
    if (entry.is_left_out || is_the_users_to_place(setup, &entry))
        return;
    if (!sbx_equal(entry.variable, NO_VARIABLE))
        sbx_tool_set(setup, entry.variable, entry.own);
    for (size_t i = 0; i < entry.programs.count; i++)
        sbx_strings_add(arena, programs, below(arena, entry.own, entry.programs.items[i]));
    if (entry.patterns.count)
        SBX_APPEND(
            arena, &setup->policy->loans,
            (struct sbx_loan){entry.own, place_to_borrow_from(setup, &entry), entry.patterns});
}

/* At the end, so that what one run installs cannot pass for the host's program in the next. */
static void extend_search_path(const struct sbx_tool_setup *setup, struct sbx_strings programs)
{
    const char *given = sbx_tool_variable(setup, "PATH"),
               separator[] = {sbx_path_list_separator, 0};
    if (given && programs.count && !strchr(setup->policy->cache, *separator))
        sbx_tool_set(setup, "PATH",
                     sbx_format(setup->arena, "%s%s%s", given, separator,
                                sbx_join(setup->arena, programs, separator)));
}

void sbx_place_tools(const struct sbx_tool_setup *setup)
{
    struct sbx_arena *arena = setup->arena;
    struct sbx_defaults rows = sbx_defaults_read(arena, "tools.txt");
    struct sbx_strings programs = {0};
    for (size_t i = 0; i < rows.count;) {
        struct sbx_strings words = sbx_split(arena, rows.items[i].text, ' ');
        struct entry entry = {words.items[0], below(arena, setup->policy->cache, words.items[2]),
                              sbx_equal(rows.items[i].heading, "installs")};
        while (++i < rows.count && *rows.items[i].text == ' ')
            take_detail(setup, &entry, rows.items[i].text);
        place(setup, entry, &programs);
    }
    extend_search_path(setup, programs);
}
