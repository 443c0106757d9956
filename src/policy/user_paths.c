#include "policy/user_paths.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/wildcards.h"

#include <string.h>

#define WORKSPACE "{workspace}"

/* "D:x", which only Windows has, counts from the current folder of that drive. */
static const char *from_drive(struct sbx_arena *arena, const char *text, const char *folder)
{
    if (!text[0] || text[1] != ':' || sbx_path_is_absolute(text))
        return NULL;
    const char *drive = sbx_copy_part(arena, text, 2);
    const char *root = sbx_format(arena, "%s%c", drive, sbx_path_separator);
    struct sbx_error ignored;
    if (!sbx_path_is_root(root))
        return NULL;
    if (!sbx_path_is_within(folder, root) && !sbx_path_resolve(arena, drive, &folder, &ignored))
        folder = root;
    return sbx_path_join(arena, folder, text + 2);
}

static bool is_separator(char letter)
{
    return letter == '/' || letter == sbx_path_separator;
}

const char *sbx_expand_path(struct sbx_arena *arena, const char *text, const char *folder)
{
    const char *on_drive = from_drive(arena, text, folder);
    if (on_drive)
        return on_drive;
    bool has_tilde = text[0] == '~' && (!text[1] || is_separator(text[1]));
    const char *home = has_tilde ? sbx_user_folder(arena, SBX_FOLDER_HOME) : NULL;
    if (home)
        return sbx_path_join(arena, "", sbx_format(arena, "%s%s", home, text + 1));
    return sbx_path_join(arena, folder, text);
}

/* Resolved, the workspace puts no link of its own on the way to the path. */
const char *sbx_user_path(struct sbx_arena *arena, const char *text, const char *folder,
                          const char *workspace)
{
    struct sbx_error ignored;
    if (strstr(text, WORKSPACE)) {
        sbx_path_resolve(arena, workspace, &workspace, &ignored);
        text = sbx_replace(arena, text, WORKSPACE, workspace);
    }
    return sbx_expand_path(arena, text, folder);
}

bool sbx_flag_path(struct sbx_arena *arena, const struct sbx_policy_flags *flags, const char *text,
                   const char **path, struct sbx_error *err)
{
    const char *current;
    if (!sbx_current_folder(arena, &current, err))
        return false;
    const char *workspace = sbx_layer_text(&flags->typed, SBX_OPTION_CWD);
    *path = sbx_user_path(arena, text, current,
                          sbx_user_path(arena, workspace ? workspace : "", current, current));
    return true;
}

static bool is_there(const char *path)
{
    enum sbx_file_kind kind = sbx_file_kind(path);
    return kind != SBX_FILE_ABSENT && kind != SBX_FILE_HIDDEN;
}

static void warn(struct sbx_resolver *resolver, struct sbx_rule written, const char *what)
{
    sbx_strings_add(resolver->arena, &resolver->policy->warnings,
                    sbx_format(resolver->arena, "%s (%s) %s", written.path, written.origin, what));
}

/* The length of the folders before the first wildcard. */
static size_t head_length(const char *text)
{
    size_t length = strcspn(text, "*");
    while (length && !is_separator(text[length - 1]))
        length--;
    return length;
}

/* A command that made a file of the pattern's very name would void the rule for the next run. No
 * name on Windows holds a *. */
static void watch_literal(struct sbx_resolver *resolver, struct sbx_rule written,
                          const char *literal)
{
    struct sbx_error ignored;
    if (sbx_this_os == SBX_OS_LINUX && !is_there(literal) &&
        sbx_path_resolve(resolver->arena, literal, &written.path, &ignored)) {
        SBX_APPEND(resolver->arena, &resolver->watched, written);
        sbx_strings_add(resolver->arena, &resolver->policy->watch.patterns, written.path);
    }
}

static bool match_from(struct sbx_resolver *resolver, struct sbx_rule written, const char *folder,
                       struct sbx_strings *paths)
{
    struct sbx_arena *arena = resolver->arena;
    const char *workspace = resolver->policy->workspace;
    const char *literal = sbx_user_path(arena, written.path, folder, workspace);
    size_t length = head_length(written.path);
    const char *head =
        sbx_user_path(arena, sbx_copy_part(arena, written.path, length), folder, workspace);
    struct sbx_strings found = {0};
    struct sbx_error why;
    bool is_pattern = sbx_wildcards_expand(arena, head, written.path + length, &found, &why);
    if (is_there(literal)) {
        if (found.count > 1)
            warn(resolver, written, "is no pattern here, since a file has that very name");
        sbx_strings_add(arena, paths, literal);
        return true;
    }
    sbx_strings_extend(arena, paths, found);
    return is_pattern || sbx_fail(resolver->err, "cannot use the pattern %s (%s): %s", written.path,
                                  written.origin, why.message);
}

static bool match(struct sbx_resolver *resolver, struct sbx_rule written, const char *folder,
                  struct sbx_strings *paths)
{
    const struct sbx_policy *policy = resolver->policy;
    bool is_everywhere = sbx_starts_with(written.path, "**") && is_separator(written.path[2]);
    struct sbx_strings folders = {0};
    for (size_t i = 0; is_everywhere && i < policy->roots.count; i++)
        sbx_strings_add(resolver->arena, &folders, policy->roots.items[i].path);
    if (!folders.count)
        sbx_strings_add(resolver->arena, &folders, is_everywhere ? policy->workspace : folder);
    for (size_t i = 0; i < folders.count; i++) {
        if (!match_from(resolver, written, folders.items[i], paths))
            return false;
        watch_literal(
            resolver, written,
            sbx_user_path(resolver->arena, written.path, folders.items[i], policy->workspace));
    }
    return true;
}

static const char *spelling_mistake(const char *text, bool has_wildcards)
{
    if (strchr(text, '$') || sbx_glob_matches("*%?*%*", text, false))
        return "sbx expands ~ and {workspace}, but no variable";
    if (text[0] == '~' && text[1] && !is_separator(text[1]))
        return "~ expands only before a slash";
    if (!has_wildcards && strchr(text, '*'))
        return "only --deny-read and --protect take wildcards";
    if (strpbrk(text, "?[{"))
        return "sbx knows no placeholder but {workspace}, and no wildcard but * and **";
    if (strchr(text, '\\') && sbx_path_separator != '\\')
        return "a backslash is part of a name on this system";
    if (strchr(" \"'", text[0]) || strchr(" \"'", text[strlen(text) - 1]))
        return "the spaces or quotes around it are part of the name";
    return strchr(text, ',') ? "a comma does not separate paths" : NULL;
}

static bool means_something_from(struct sbx_resolver *resolver, struct sbx_rule written,
                                 const char *folder, bool is_pattern)
{
    struct sbx_strings paths = {0};
    return is_pattern ? match_from(resolver, written, folder, &paths) && paths.count
                      : is_there(sbx_path_join(resolver->arena, folder, written.path));
}

static void warn_of_mistake(struct sbx_resolver *resolver, struct sbx_rule written,
                            const char *folder, bool has_wildcards)
{
    struct sbx_arena *arena = resolver->arena;
    const char *workspace = resolver->policy->workspace, *text = written.path;
    const char *mistake = spelling_mistake(sbx_replace(arena, text, WORKSPACE, "w"), has_wildcards);
    bool is_relative = !sbx_path_is_absolute(text) && *text != '~' && !strstr(text, WORKSPACE) &&
                       !sbx_starts_with(text, "**");
    if (!mistake && is_relative && !sbx_equal(folder, workspace) &&
        means_something_from(resolver, written, workspace, has_wildcards && strchr(text, '*')))
        mistake = sbx_format(arena, "it counts from %s. For the workspace's, write %s/%s", folder,
                             WORKSPACE, text);
    if (mistake)
        warn(resolver, written, sbx_format(arena, "names nothing: %s", mistake));
}

static bool add_written(struct sbx_resolver *resolver, struct sbx_rule written, const char *folder,
                        bool has_wildcards, struct sbx_rules *rules)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_strings paths = {0};
    if (!has_wildcards || !strchr(written.path, '*'))
        sbx_strings_add(arena, &paths,
                        sbx_user_path(arena, written.path, folder, resolver->policy->workspace));
    else if (!match(resolver, written, folder, &paths))
        return false;
    if (!paths.count || !is_there(paths.items[0]))
        warn_of_mistake(resolver, written, folder, has_wildcards);
    for (size_t i = 0; i < paths.count; i++)
        SBX_APPEND(arena, rules, (struct sbx_rule){paths.items[i], written.origin, false});
    return true;
}

static bool apply(struct sbx_resolver *resolver, const struct sbx_setting *setting,
                  const char *folder)
{
    struct sbx_rules *given = &resolver->policy->given[setting->option];
    struct sbx_rule rule = {setting->text, setting->origin, false};
    enum sbx_option_kind kind = sbx_policy_options[setting->option].kind;
    if (setting->option == SBX_OPTION_PROFILE)
        return true; /* found when the layers were stacked */
    if (kind == SBX_PATHS || kind == SBX_PATTERNS)
        return add_written(resolver, rule, folder, kind == SBX_PATTERNS, given);
    if (setting->option == SBX_OPTION_CWD)
        rule.path = resolver->policy->workspace;
    else if (kind == SBX_ONE_PATH)
        rule.path = sbx_user_path(resolver->arena, rule.path, folder, resolver->policy->workspace);
    if (!sbx_option_repeats(setting->option))
        *given = (struct sbx_rules){0};
    if (!setting->is_off)
        SBX_APPEND(resolver->arena, given, rule);
    return true;
}

bool sbx_resolve_given(struct sbx_resolver *resolver, enum sbx_option_kind kind)
{
    for (size_t n = 0; n < resolver->layers.count; n++) {
        const struct sbx_layer *layer = &resolver->layers.items[n];
        for (size_t i = 0; i < layer->count; i++)
            if (sbx_policy_options[layer->items[i].option].kind == kind &&
                !apply(resolver, &layer->items[i], layer->folder))
                return false;
    }
    return true;
}
