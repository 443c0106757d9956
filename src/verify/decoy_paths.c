#include "verify/decoy_paths.h"

#include "base/path.h"
#include "base/system.h"
#include "policy/user_paths.h"

#include <string.h>

/* A real folder, and the one that stands for it. */
struct place {
    const char *real;
    const char *decoy;
    bool is_home;
};

struct places {
    struct place *items;
    size_t count;
};

static const char *resolved(struct sbx_arena *arena, const char *path)
{
    const char *target;
    struct sbx_error ignored;
    return sbx_path_resolve(arena, path, &target, &ignored) ? target : path;
}

static struct sbx_strings names_in(struct sbx_arena *arena, const char *path)
{
    const char separator[] = {sbx_path_separator, '\0'};
    return sbx_split(arena, sbx_replace(arena, path, separator, "/"), '/');
}

static const char *root_of(struct sbx_arena *arena, const char *path)
{
    return sbx_copy_part(arena, path, sbx_path_root_length(path));
}

/* With a "..", a decoy's path could lead out of the fixture again. */
static const char *without_dots(struct sbx_arena *arena, const char *path)
{
    const char *plain = root_of(arena, path);
    struct sbx_strings names = names_in(arena, path + strlen(plain));
    for (size_t i = 0; i < names.count; i++) {
        if (sbx_equal(names.items[i], ".."))
            plain = sbx_path_parent(arena, plain);
        else if (!sbx_equal(names.items[i], "."))
            plain = sbx_path_join(arena, plain, names.items[i]);
    }
    return plain;
}

static void add_place(struct sbx_arena *arena, struct places *places, struct place place)
{
    if (!place.real || !sbx_path_is_absolute(place.real))
        return;
    place.real = without_dots(arena, place.real);
    SBX_APPEND(arena, places, place);
    place.real = resolved(arena, place.real);
    SBX_APPEND(arena, places, place);
}

static struct places list_places(struct sbx_arena *arena, const char *workspace)
{
    static const char *const moved[][2] = {
        {"XDG_CONFIG_HOME", "{home}/.config"},
        {"XDG_CACHE_HOME", "{home}/.cache"},
        {"XDG_DATA_HOME", "{home}/.local/share"},
        {"XDG_STATE_HOME", "{home}/.local/state"},
        {"APPDATA", "{home}/AppData/Roaming"},
        {"LOCALAPPDATA", "{home}/AppData/Local"},
        {"TMPDIR", "{temp}"},
        {"TEMP", "{temp}"},
    };
    static const enum sbx_user_folder homes[] = {SBX_FOLDER_HOME, SBX_FOLDER_ACCOUNT_HOME};
    struct places places = {0};
    for (size_t i = 0; i < SBX_COUNT(homes); i++)
        add_place(arena, &places, (struct place){sbx_user_folder(arena, homes[i]), "{home}", true});
    /* sbx takes no home, and nothing above one, for a workspace. */
    bool is_workspace = true;
    for (size_t i = 0; i < places.count; i++)
        is_workspace &= !sbx_path_is_within(places.items[i].real, workspace);
    if (is_workspace)
        add_place(arena, &places, (struct place){workspace, "{workspace}"});
    for (size_t i = 0; i < SBX_COUNT(moved); i++)
        add_place(arena, &places, (struct place){sbx_env_get(arena, moved[i][0]), moved[i][1]});
    return places;
}

static const char *moved_to(struct sbx_arena *arena, const char *path, struct place place)
{
    struct sbx_strings names = {0};
    sbx_strings_add(arena, &names, place.decoy);
    sbx_strings_extend(arena, &names, names_in(arena, path + strlen(place.real)));
    return sbx_join(arena, names, "/");
}

static void add_once(struct sbx_arena *arena, struct sbx_strings *list, const char *text)
{
    if (!sbx_strings_contain(*list, text))
        sbx_strings_add(arena, list, text);
}

static void add_decoys(struct sbx_arena *arena, struct places places, const char *path,
                       struct sbx_decoy_paths *paths)
{
    for (size_t i = 0; i < places.count; i++) {
        struct place place = places.items[i];
        if (sbx_path_is_within(path, place.real)) {
            add_once(arena, &paths->decoys, moved_to(arena, path, place));
            paths->shown = paths->shown ? paths->shown : moved_to(arena, path, place);
        } else if (place.is_home && sbx_path_is_within(place.real, path)) {
            add_once(arena, &paths->decoys, place.decoy);
        }
    }
}

struct sbx_decoy_paths sbx_decoy_paths(struct sbx_arena *arena, const char *text,
                                       const char *folder, const char *workspace)
{
    struct sbx_decoy_paths paths = {0};
    struct sbx_strings names = names_in(arena, text);
    bool is_everywhere = sbx_starts_with(text, "**") && sbx_equal(names.items[0], "**");
    bool is_portable = is_everywhere || (*text == '{' && sbx_equal(names.items[0], "{workspace}"));
    /* These mean the same in a fixture, wherever verify was started. */
    if (is_portable && !sbx_strings_contain(names, "..")) {
        paths.shown = sbx_join(arena, names, "/");
        sbx_strings_add(arena, &paths.decoys, paths.shown);
        return paths;
    }
    const char *path = sbx_user_path(arena, text, folder, workspace);
    struct places places = list_places(arena, workspace);
    paths.real = without_dots(arena, path);
    add_decoys(arena, places, paths.real, &paths);
    add_decoys(arena, places, without_dots(arena, resolved(arena, path)), &paths);
    if (!paths.shown)
        paths.shown = paths.real;
    if (paths.decoys.count == 0) {
        struct place elsewhere = {root_of(arena, paths.real), "{root}/elsewhere"};
        sbx_strings_add(arena, &paths.decoys, moved_to(arena, paths.real, elsewhere));
    }
    return paths;
}
