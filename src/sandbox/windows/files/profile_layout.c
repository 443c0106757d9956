#include "sandbox/windows/files/profile_layout.h"

#include "base/path.h"

/* clang-format off */
static const char *const tool_folders[] = {
    "AppData/Local/Programs", "AppData/Local/Python", "AppData/Local/Volta", "AppData/Local/nvm",
    "AppData/Roaming/nvm", "AppData/Roaming/npm", "AppData/Roaming/Python", "AppData/Roaming/uv",
    "AppData/Roaming/fnm", "AppData/Local/Microsoft/WinGet/Packages", "AppData/Local/pnpm",
    "AppData/Local/uv/cache", "AppData/Local/ms-playwright", "AppData/Local/Cypress",
    "AppData/Local/node/corepack", "AppData/Local/node-gyp",
};

static const char *const settings_files[] = {
    ".gitconfig*", "*.gitconfig", ".gitignore*", ".gitattributes*", ".gitmessage*", ".ignore",
    ".bashrc", ".bash_profile", ".bash_aliases", ".profile", ".inputrc", ".editorconfig",
    ".nvmrc", ".node-version", ".python-version", ".tool-versions", ".condarc", ".yarnrc*",
    "package.json", "tsconfig.json", "pyproject.toml", ".browserslistrc", ".babelrc*",
    ".eslintrc*", ".prettierrc*", ".pylintrc", ".flake8", ".mypy.ini", ".clang-*", ".rustfmt.toml",
    ".gemrc", ".bazelrc", "mercurial.ini", ".hgrc",
};

static const char *const package_places[] = {
    "*\\node_modules\\*", "*\\site-packages\\*", "*\\pnpm\\store\\*", "*\\uv\\cache\\*",
    "*\\.bun\\install\\*", "*conda*\\pkgs\\*", "*forge*\\pkgs\\*",
};
/* clang-format on */

static bool matches_any(const char *const *patterns, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++)
        if (sbx_glob_matches(patterns[i], text, true))
            return true;
    return false;
}

struct sbx_strings sbx_tool_folders(struct sbx_arena *arena, const char *home)
{
    struct sbx_strings folders = {0};
    for (size_t i = 0; i < SBX_COUNT(tool_folders); i++)
        sbx_strings_add(arena, &folders, sbx_path_join(arena, home, tool_folders[i]));
    return folders;
}

bool sbx_top_entry_is_shared(const char *name, bool is_folder)
{
    return is_folder ? !sbx_equal_ignoring_case(name, "Downloads")
                     : matches_any(settings_files, SBX_COUNT(settings_files), name);
}

bool sbx_is_package_file(const char *path)
{
    return matches_any(package_places, SBX_COUNT(package_places), path);
}

enum urgency {
    IN_APP_DATA,
    HOLDS_PROGRAMS,
    TOOL_SETTINGS,
    DOCUMENTS,
    URGENCIES,
};

static enum urgency urgency_of(const char *folder, struct sbx_strings search_path)
{
    if (sbx_glob_matches("*\\AppData\\*", folder, true))
        return IN_APP_DATA;
    for (size_t i = 0; i < search_path.count; i++)
        if (sbx_path_is_within(search_path.items[i], folder))
            return HOLDS_PROGRAMS;
    return sbx_glob_matches("*\\.*", folder, false) ? TOOL_SETTINGS : DOCUMENTS;
}

void sbx_plan_tools_first(struct sbx_arena *arena, struct sbx_grant_plan *plan,
                          struct sbx_strings search_path)
{
    struct sbx_grant_plan ordered = {0};
    for (enum urgency turn = IN_APP_DATA; turn < URGENCIES; turn++)
        for (size_t i = 0; i < plan->count; i++)
            if (urgency_of(plan->items[i].path, search_path) == turn)
                SBX_APPEND(arena, &ordered, plan->items[i]);
    *plan = ordered;
}
