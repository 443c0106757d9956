#include "policy/credentials.h"

#include "base/path.h"
#include "base/system.h"

/* clang-format off */
static const char *const in_any_home[] = {
    ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".netrc", ".git-credentials",
    ".config/git/credentials", ".npmrc", ".pypirc", ".cargo/credentials", ".cargo/credentials.toml",
    ".config/gh", ".config/gcloud", ".codex/auth.json", ".codex/.credentials.json",
    ".claude/.credentials.json", ".claude.json", ".gemini/oauth_creds.json",
    ".config/github-copilot", ".local/share/opencode/auth.json", NULL,
};

static const char *const in_linux_home[] = {
    ".local/share/keyrings", ".local/share/kwalletd", ".password-store", ".pki", ".mozilla",
    ".thunderbird", ".config/mozilla", ".config/google-chrome", ".config/chromium",
    ".config/BraveSoftware", ".config/microsoft-edge", ".config/vivaldi", ".config/opera",
    "snap/firefox/common/.mozilla", "snap/chromium/common/chromium",
    ".var/app/org.mozilla.firefox", ".var/app/com.google.Chrome", NULL,
};

static const char *const in_windows_home[] = {
    "_netrc", "AppData/Roaming/GitHub CLI", "AppData/Roaming/gcloud", "AppData/Roaming/gnupg",
    "AppData/Roaming/Microsoft/Credentials", "AppData/Roaming/Microsoft/Protect",
    "AppData/Roaming/Microsoft/Crypto", "AppData/Roaming/Mozilla", "AppData/Roaming/Opera Software",
    "AppData/Local/Microsoft/Credentials", "AppData/Local/Microsoft/Vault",
    "AppData/Local/Microsoft/Edge/User Data", "AppData/Local/Google/Chrome/User Data",
    "AppData/Local/Chromium/User Data", "AppData/Local/BraveSoftware/Brave-Browser/User Data",
    "AppData/Local/github-copilot", NULL,
};
/* clang-format on */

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
    const char *const *tables[] = {in_any_home, sbx_equal(sbx_os_name, "windows") ? in_windows_home
                                                                                  : in_linux_home};
    struct sbx_strings paths = {0};
    for (size_t table = 0; table < SBX_COUNT(tables); table++) {
        for (size_t i = 0; i < homes.count; i++)
            add_moved(arena, &paths, tables[table], "", homes.items[i]);
        for (size_t i = 0; i < SBX_COUNT(moves); i++) {
            const char *place = sbx_env_get(arena, moves[i].variable);
            if (place && sbx_path_is_absolute(place) &&
                (*moves[i].part || !sbx_strings_contain(homes, place)))
                add_moved(arena, &paths, tables[table], moves[i].part, place);
        }
    }
    return paths;
}
