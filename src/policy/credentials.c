#include "policy/credentials.h"

#include "base/path.h"
#include "base/system.h"
#include "policy/defaults.h"

/* A variable that moves a part of the home folder takes the secrets in that part along. */
static const struct {
    const char *variable;
    const char *part;
} moves[] = {
    {"HOME", ""}, /* on Windows, git and its ssh prefer it to the profile */
    {"XDG_CONFIG_HOME", ".config"},
    {"XDG_DATA_HOME", ".local/share"},
    {"APPDATA", "AppData/Roaming"},
    {"LOCALAPPDATA", "AppData/Local"},
    {"CARGO_HOME", ".cargo"},
    {"CODEX_HOME", ".codex"},
    {"CLAUDE_CONFIG_DIR", ".claude"},
    {"GNUPGHOME", ".gnupg"},
    {"DOCKER_CONFIG", ".docker"},
    {"AZURE_CONFIG_DIR", ".azure"},
    {"GH_CONFIG_DIR", ".config/gh"},
    {"CLOUDSDK_CONFIG", ".config/gcloud"},
    {"AWS_SHARED_CREDENTIALS_FILE", ".aws"},
    {"NETRC", ".netrc"},
};

static void add_moved(struct sbx_arena *arena, struct sbx_strings *paths, const char *const *names,
                      const char *part, const char *place)
{
    for (; *names; names++) {
        const char *name = *names, *prefix = part;
        for (; *prefix && *prefix == *name; prefix++)
            name++;
        if (!*prefix && (!*part || !*name || *name++ == '/'))
            sbx_strings_add(arena, paths, sbx_path_join(arena, place, name));
    }
}

struct sbx_strings sbx_credential_paths(struct sbx_arena *arena, struct sbx_strings homes)
{
    struct sbx_defaults rows = sbx_defaults_read(arena, "credentials.txt");
    struct sbx_strings names = {0}, paths = {0};
    for (size_t i = 0; i < rows.count; i++)
        if (sbx_equal(rows.items[i].heading, "any") ||
            sbx_equal(rows.items[i].heading, sbx_os_name))
            sbx_strings_add(arena, &names, rows.items[i].text);
    for (size_t i = 0; i < homes.count; i++)
        add_moved(arena, &paths, names.items, "", homes.items[i]);
    for (size_t i = 0; i < SBX_COUNT(moves); i++) {
        const char *place = sbx_env_get(arena, moves[i].variable);
        if (place && sbx_path_is_absolute(place) &&
            (*moves[i].part || !sbx_strings_contain(homes, place)))
            add_moved(arena, &paths, names.items, moves[i].part, place);
    }
    return paths;
}
