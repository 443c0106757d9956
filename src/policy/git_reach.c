#include "policy/git_reach.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/git_commands.h"
#include "policy/resolver.h"

#include <string.h>

#define MOST_CONFIG_FILES 256 /* that one repository's config includes */
#define COMMAND_AFTER "command after "

struct walk {
    struct sbx_arena *arena;
    struct sbx_defaults keys;
    struct sbx_git_places *places;
    struct sbx_error *err;
    struct sbx_strings seen;
};

static bool read_config(struct walk *walk, const char *path, enum sbx_git_use use);

static void add(struct walk *walk, enum sbx_git_use use, const char *path)
{
    SBX_APPEND(walk->arena, walk->places, (struct sbx_git_place){use, path});
}

static void add_programs(struct walk *walk, const char *key, const char *value)
{
    for (size_t i = 0; i < walk->keys.count; i++) {
        const char *heading = walk->keys.items[i].heading;
        if (!strchr(walk->keys.items[i].text, '.') ||
            !sbx_glob_matches(walk->keys.items[i].text, key, true))
            continue;
        const char *prefix = sbx_starts_with(heading, COMMAND_AFTER)
                                 ? heading + strlen(COMMAND_AFTER)
                                 : (*value == '!' ? "!" : "");
        if (sbx_equal(heading, "folder"))
            add(walk, SBX_GIT_TEMPLATE, value);
        else if (sbx_starts_with(value, prefix))
            sbx_git_command_places(walk->arena, walk->keys, value + strlen(prefix), walk->places);
        return;
    }
}

/* `folder` is the one that a relative include counts from. */
static bool read_setting(struct walk *walk, const char *key, const char *value, const char *folder)
{
    if (!value || !*value)
        return true;
    SBX_APPEND(walk->arena, &walk->places->settings,
               (struct sbx_git_setting){.key = key, .value = value});
    if (sbx_equal_ignoring_case(key, "include.path") ||
        sbx_glob_matches("includeif.*.path", key, true))
        return read_config(walk, sbx_expand_path(walk->arena, value, folder), SBX_GIT_INCLUDE);
    if (sbx_equal_ignoring_case(key, "core.hookspath"))
        add(walk, SBX_GIT_HOOKS, value);
    else
        add_programs(walk, key, value);
    return true;
}

static bool is_surely_empty(struct sbx_arena *arena, const char *file)
{
    struct sbx_buffer text;
    struct sbx_error ignored;
    enum sbx_file_kind kind = sbx_file_kind(file);
    return kind == SBX_FILE_REGULAR ? sbx_file_read(arena, file, 0, &text, &ignored)
                                    : kind != SBX_FILE_HIDDEN;
}

static bool read_config(struct walk *walk, const char *path, enum sbx_git_use use)
{
    struct sbx_arena *arena = walk->arena;
    struct sbx_buffer text;
    const char *file;
    add(walk, use, path);
    if (sbx_file_kind(path) == SBX_FILE_ABSENT)
        return true;
    if (!sbx_path_resolve(arena, path, &file, walk->err)) {
        walk->places->closed = path;
        return true;
    }
    if (sbx_strings_contain(walk->seen, file))
        return true;
    sbx_strings_add(arena, &walk->seen, file);
    if (walk->seen.count > MOST_CONFIG_FILES)
        return sbx_fail(walk->err, "%s includes more than the limit of %d files",
                        walk->seen.items[0], MOST_CONFIG_FILES);
    if (!sbx_git_file_read(arena, file, &text, walk->err))
        return false;
    if (!text.size && !is_surely_empty(arena, file))
        walk->places->closed = path;
    struct sbx_git_config config = sbx_git_config_parse(arena, text.data, text.size);
    const char *folder = sbx_path_parent(arena, path);
    for (size_t i = 0; i < config.count; i++)
        if (!read_setting(walk, config.items[i].key, config.items[i].value, folder))
            return false;
    return true;
}

static const char *under_variable(struct sbx_arena *arena, const char *variable, const char *tail)
{
    const char *folder = sbx_env_get(arena, variable);
    return folder && sbx_path_is_absolute(folder) ? sbx_path_join(arena, folder, tail) : NULL;
}

static bool read_environment(struct walk *walk, const char *folder)
{
    struct sbx_arena *arena = walk->arena;
    for (size_t i = 0; i < walk->keys.count; i++) {
        const char *line = sbx_equal(walk->keys.items[i].heading, "variable")
                               ? sbx_env_get(arena, walk->keys.items[i].text)
                               : NULL;
        if (line)
            sbx_git_command_places(arena, walk->keys, line, walk->places);
    }
    const char *templates = sbx_env_get(arena, "GIT_TEMPLATE_DIR");
    if (templates)
        add(walk, SBX_GIT_TEMPLATE, templates);
    for (int i = 0;; i++) {
        const char *key = sbx_env_get(arena, sbx_format(arena, "GIT_CONFIG_KEY_%d", i));
        if (!key)
            return true;
        const char *value = sbx_env_get(arena, sbx_format(arena, "GIT_CONFIG_VALUE_%d", i));
        if (!read_setting(walk, key, value, folder))
            return false;
    }
}

bool sbx_git_user_read(struct sbx_arena *arena, struct sbx_git_user *user, struct sbx_error *err)
{
    *user = (struct sbx_git_user){.keys = sbx_defaults_read(arena, SBX_GIT_PROGRAM_KEYS)};
    return sbx_current_folder(arena, &user->current_folder, err) &&
           sbx_git_user_read_again(arena, user, err);
}

bool sbx_git_user_read_again(struct sbx_arena *arena, struct sbx_git_user *user,
                             struct sbx_error *err)
{
    user->places = (struct sbx_git_places){0};
    struct walk walk = {arena, user->keys, &user->places, err};
    const char *xdg = sbx_env_get(arena, "XDG_CONFIG_HOME"), *current = user->current_folder;
    bool is_windows = sbx_this_os == SBX_OS_WINDOWS;
    const char *files[] = {
        sbx_env_get(arena, "GIT_CONFIG_SYSTEM"),
        sbx_env_get(arena, "GIT_CONFIG_GLOBAL"),
        is_windows ? under_variable(arena, "ProgramFiles", "Git/etc/gitconfig") : "/etc/gitconfig",
        is_windows ? under_variable(arena, "HOME", ".gitconfig") : NULL,
        is_windows ? under_variable(arena, "HOME", ".config/git/config") : NULL,
        "~/.gitconfig",
        xdg ? sbx_path_join(arena, xdg, "git/config") : "~/.config/git/config",
    };
    for (size_t i = 0; i < SBX_COUNT(files); i++)
        if (files[i] &&
            !read_config(&walk, sbx_expand_path(arena, files[i], current), SBX_GIT_CONFIG))
            return false;
    return read_environment(&walk, current);
}

bool sbx_git_reach(struct sbx_arena *arena, const struct sbx_git_user *user,
                   const struct sbx_repository *repository, struct sbx_git_places *places,
                   struct sbx_error *err)
{
    *places = (struct sbx_git_places){0};
    struct walk walk = {arena, user->keys, places, err};
    for (size_t i = 0; i < user->places.settings.count; i++)
        SBX_APPEND(arena, &places->settings, user->places.settings.items[i]);
    bool is_whole =
        read_config(&walk, sbx_path_join(arena, repository->common, "config"), SBX_GIT_CONFIG) &&
        read_config(&walk, sbx_path_join(arena, repository->own, "config.worktree"),
                    SBX_GIT_CONFIG);
    for (size_t i = 0; i < user->places.count; i++)
        if (user->places.items[i].use >= SBX_GIT_HOOKS)
            SBX_APPEND(arena, places, user->places.items[i]);
    for (size_t i = 0, count = places->count; i < count; i++) {
        struct sbx_git_place place = places->items[i];
        places->items[i].path = sbx_expand_path(arena, place.path, repository->top);
        places->items[i].follows_top = !sbx_path_is_absolute(place.path) && *place.path != '~';
        /* The serving side of a fetch or push runs in the git folder. */
        if (sbx_starts_with(place.path, ".."))
            add(&walk, place.use, sbx_path_join(arena, repository->own, place.path));
    }
    return is_whole;
}
