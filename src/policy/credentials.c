#include "policy/credentials.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/defaults.h"
#include "policy/resolver.h"

#include <string.h>

#define WSL_PROFILES "/mnt/c/Users"

struct collector {
    struct sbx_arena *arena;
    struct sbx_strings homes;
    struct sbx_strings folders;
    struct sbx_credentials rows; /* this system's, with no place */
    struct sbx_credentials found;
};

/* Cuts "left = right" in two. *right is NULL if there is none. */
static const char *left_of(struct sbx_arena *arena, const char *text, const char **right)
{
    const char *sign = strstr(text, " = ");
    *right = sign ? sign + strlen(" = ") : NULL;
    return sign ? sbx_copy_part(arena, text, (size_t)(sign - text)) : text;
}

static struct sbx_credentials rows_for(struct sbx_arena *arena, struct sbx_defaults list,
                                       const char *system)
{
    struct sbx_credentials rows = {0};
    for (size_t i = 0; i < list.count; i++) {
        const char *heading = list.items[i].heading;
        if (!sbx_starts_with(heading, "any") && !sbx_starts_with(heading, system))
            continue;
        struct sbx_credential row = {.is_profile = sbx_ends_with(heading, " profiles")};
        row.name = row.tail = left_of(arena, list.items[i].text, &row.stand_in);
        SBX_APPEND(arena, &rows, row);
    }
    return rows;
}

static void add_home(struct collector *collector, struct sbx_credentials rows, const char *home)
{
    for (size_t i = 0; i < rows.count; i++) {
        struct sbx_credential row = rows.items[i];
        row.place = home;
        SBX_APPEND(collector->arena, &collector->found, row);
    }
}

static bool is_usual_place(const struct collector *collector, const char *place, const char *part)
{
    for (size_t i = 0; i < collector->homes.count; i++)
        if (sbx_path_equal(place, sbx_path_join(collector->arena, collector->homes.items[i], part)))
            return true;
    return false;
}

/* `part` is what the place stands for, as credential-moves.txt writes it. */
static void add_moved(struct collector *collector, const char *place, const char *part)
{
    struct sbx_arena *arena = collector->arena;
    if (!part) {
        SBX_APPEND(arena, &collector->found, (struct sbx_credential){place, ""});
        return;
    }
    if (sbx_equal(part, ".")) {
        if (!is_usual_place(collector, place, ""))
            add_home(collector, collector->rows, place);
        return;
    }
    if (is_usual_place(collector, place, part))
        return;
    size_t length = strlen(part), dropped = length;
    if (sbx_ends_with(part, "/..")) {
        length -= strlen("/..");
        for (dropped = length; dropped && part[dropped - 1] != '/';)
            dropped--;
        if (sbx_equal(sbx_path_name(place), sbx_copy_part(arena, part + dropped, length - dropped)))
            dropped = length;
    }
    for (size_t i = 0; i < collector->rows.count; i++) {
        struct sbx_credential row = collector->rows.items[i];
        if (strncmp(row.tail, part, length) != 0 || (row.tail[length] && row.tail[length] != '/'))
            continue;
        row.place = place;
        row.tail += dropped + (row.tail[dropped] == '/');
        SBX_APPEND(arena, &collector->found, row);
    }
}

/* Some people put the secret itself where its path belongs, and --dry-run must not show that. So
 * a relative value counts only if it names something. */
static void add_value(struct collector *collector, const char *value, const char *part)
{
    if (sbx_path_is_absolute(value)) {
        add_moved(collector, value, part);
        return;
    }
    for (size_t i = 0; *value && i < collector->folders.count; i++) {
        const char *place = sbx_expand_path(collector->arena, value, collector->folders.items[i]);
        enum sbx_file_kind kind = sbx_file_kind(place);
        if (kind != SBX_FILE_ABSENT && kind != SBX_FILE_HIDDEN)
            add_value(collector, place, part);
    }
}

static void add_variable(struct collector *collector, struct sbx_default row)
{
    struct sbx_arena *arena = collector->arena;
    const char *part, *name = left_of(arena, row.text, &part);
    if (sbx_ends_with(row.heading, "in any case")) {
        struct sbx_strings env = sbx_env_all(arena);
        const char *glob = sbx_format(arena, "%s=*", name);
        for (size_t i = 0; i < env.count; i++)
            if (sbx_glob_matches(glob, env.items[i], true))
                add_value(collector, env.items[i] + strlen(name) + 1, part);
        return;
    }
    const char *value = sbx_env_get(arena, name);
    if (!value || (sbx_equal(row.heading, "absolute") && !sbx_path_is_absolute(value)))
        return;
    if (!sbx_equal(row.heading, "list of paths")) {
        add_value(collector, value, part);
        return;
    }
    struct sbx_strings values = sbx_split(arena, value, sbx_path_list_separator);
    for (size_t i = 0; i < values.count; i++)
        add_value(collector, values.items[i], part);
}

static void add_profile(struct sbx_arena *arena, struct sbx_strings *profiles, const char *folder)
{
    if (folder && sbx_path_is_absolute(folder) && !sbx_strings_contain(*profiles, folder) &&
        sbx_file_kind(sbx_path_join(arena, folder, "AppData")) == SBX_FILE_FOLDER)
        sbx_strings_add(arena, profiles, folder);
}

/* Under WSL: each profile that this user can open. Where the drives are mounted elsewhere, the
 * folders that Windows adds to PATH still lead to the user's own. */
static struct sbx_strings windows_profiles(struct sbx_arena *arena)
{
    struct sbx_strings profiles = {0};
    struct sbx_entries users = {0};
    struct sbx_error ignored;
    if (sbx_file_kind(WSL_PROFILES) == SBX_FILE_FOLDER)
        sbx_folder_list(arena, WSL_PROFILES, &users, &ignored);
    for (size_t i = 0; i < users.count; i++)
        if (users.items[i].kind == SBX_FILE_FOLDER && !sbx_equal(users.items[i].name, "Default"))
            add_profile(arena, &profiles, sbx_path_join(arena, WSL_PROFILES, users.items[i].name));
    add_profile(arena, &profiles, sbx_env_get(arena, "USERPROFILE"));
    const char *search_path = sbx_env_get(arena, "PATH");
    struct sbx_strings folders = sbx_split(arena, search_path ? search_path : "", ':');
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = folders.items[i], *end = strstr(folder, "/AppData/");
        if (end)
            add_profile(arena, &profiles, sbx_copy_part(arena, folder, (size_t)(end - folder)));
    }
    return profiles;
}

struct sbx_credentials sbx_credentials(struct sbx_arena *arena, struct sbx_strings homes,
                                       struct sbx_strings folders)
{
    struct sbx_defaults list = sbx_defaults_read(arena, "credentials.txt");
    struct sbx_defaults moves = sbx_defaults_read(arena, "credential-moves.txt");
    struct collector collector = {arena, homes, folders, rows_for(arena, list, sbx_os_name)};
    for (size_t i = 0; i < homes.count; i++)
        add_home(&collector, collector.rows, homes.items[i]);
    for (size_t i = 0; i < moves.count; i++)
        add_variable(&collector, moves.items[i]);
    struct sbx_strings profiles = {0};
    if (sbx_this_os == SBX_OS_LINUX)
        profiles = windows_profiles(arena);
    for (size_t i = 0; i < profiles.count; i++)
        add_home(&collector, rows_for(arena, list, "windows"), profiles.items[i]);
    return collector.found;
}
