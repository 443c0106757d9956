/* The tools that need more than a row in defaults/tools.txt. */
#include "policy/resolver.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/bounds.h"
#include "policy/tool_maven.h"
#include "policy/tool_node.h"
#include "policy/tool_places.h"

#include <string.h>

/* Python has one user site, so the command's names the host's. */
static void add_hosts_python_packages(const struct sbx_tool_setup *setup)
{
    struct sbx_arena *arena = setup->arena;
    bool is_windows = sbx_this_os == SBX_OS_WINDOWS;
    const char *own = sbx_environment_get(setup->policy->env, "PYTHONUSERBASE");
    const char *host =
        sbx_tool_place(setup, "PYTHONUSERBASE", is_windows ? setup->config : setup->home,
                       is_windows ? "Python" : ".local");
    struct sbx_strings sites = {0};
    if (own)
        sites =
            sbx_loan_matches(arena, host, is_windows ? "*/site-packages" : "lib/*/site-packages");
    for (size_t i = 0; i < sites.count; i++) {
        const char *site = sbx_path_join(arena, host, sites.items[i]);
        sbx_tool_add_file(
            setup, sbx_path_join(arena, own, sbx_format(arena, "%s/host.pth", sites.items[i])),
            sbx_format(arena,
                       "import os, site; site.addsitedir(os.fsdecode(bytes.fromhex('%s')))\n",
                       sbx_hex(arena, site, strlen(site))));
    }
}

/* It is set only in place of the user's own, since it stops `go install` for another system. */
static void place_go_programs(const struct sbx_tool_setup *setup)
{
    struct sbx_buffer saved;
    struct sbx_error ignored;
    const char *given = sbx_tool_variable(setup, "GOBIN");
    const char *file = sbx_tool_place(setup, "GOENV", setup->config, "go/env");
    enum sbx_file_kind kind = given ? SBX_FILE_ABSENT : sbx_file_kind(file);
    if (kind != SBX_FILE_ABSENT && kind != SBX_FILE_OTHER &&
        sbx_file_read(setup->arena, file, SBX_MOST_SETTINGS_BYTES, &saved, &ignored))
        given = sbx_last_value(setup->arena, saved.data, "GOBIN=", "\r\n");
    if (given && sbx_path_is_absolute(given) && !sbx_tool_place_is_root(setup, given))
        sbx_tool_set(setup, "GOBIN", sbx_tool_in_cache(setup, "go/bin"));
}

/* rustup would update itself after an install, and fail, since it is not in CARGO_HOME. */
static const char *without_self_update(struct sbx_arena *arena, const char *settings)
{
    struct sbx_strings lines = sbx_split(arena, settings, '\n'), kept = {0};
    sbx_strings_add(arena, &kept, "auto_self_update = \"disable\"");
    for (size_t i = 0; i < lines.count; i++)
        if (!sbx_starts_with(lines.items[i], "auto_self_update"))
            sbx_strings_add(arena, &kept, lines.items[i]);
    return sbx_format(arena, "%s\n", sbx_join(arena, kept, "\n"));
}

static void place_rust_toolchains(const struct sbx_tool_setup *setup)
{
    struct sbx_arena *arena = setup->arena;
    struct sbx_loans *loans = &setup->policy->loans;
    struct sbx_buffer settings;
    struct sbx_error ignored;
    const char *given = sbx_tool_variable(setup, "RUSTUP_HOME");
    const char *host = given ? given : sbx_path_join(arena, setup->home, ".rustup");
    const char *file = sbx_path_join(arena, host, "settings.toml");
    if (!sbx_path_is_absolute(host) || sbx_file_kind(file) == SBX_FILE_ABSENT ||
        sbx_tool_place_is_root(setup, sbx_path_join(arena, host, "toolchains")) ||
        (file = sbx_tool_readable(setup, file)) == NULL ||
        sbx_file_kind(file) != SBX_FILE_REGULAR ||
        !sbx_file_read_text(arena, file, SBX_MOST_SETTINGS_BYTES, &settings, &ignored))
        return;
    const char *own = sbx_tool_in_cache(setup, SBX_INSTALLS "/rustup");
    sbx_tool_set(setup, "RUSTUP_HOME", own);
    SBX_APPEND(arena, loans, (struct sbx_loan){own, host, sbx_split(arena, "toolchains/*", ' ')});
    SBX_APPEND(arena, &loans->files,
               (struct sbx_cache_file){sbx_path_join(arena, own, "settings.toml"),
                                       without_self_update(arena, settings.data),
                                       .may_change = true});
    loans->rust_toolchains = sbx_path_join(arena, host, "toolchains");
}

/* Finding these tools' places takes a dozen looks at the disk, which most launches can spare. */
static void place_global_installs(const struct sbx_tool_setup *setup)
{
    const struct sbx_policy *policy = setup->policy;
    if (sbx_tool_can_download(setup) || sbx_tool_has(setup, policy->cache, SBX_INSTALLS) ||
        sbx_tool_has(setup, policy->workspace, "package.json")) {
        sbx_place_npm_prefix(setup);
        place_rust_toolchains(setup);
    }
}

/* The cache borrows from a place only if it is there. */
static bool is_lender(const struct sbx_tool_setup *setup, const char *place)
{
    for (size_t i = 0; i < setup->policy->loans.count; i++)
        if (sbx_equal(setup->policy->loans.items[i].host, place))
            return true;
    return false;
}

static void share_gradle_downloads(const struct sbx_tool_setup *setup, const char *gradle)
{
    if (!sbx_tool_variable(setup, "GRADLE_RO_DEP_CACHE") && is_lender(setup, gradle) &&
        sbx_tool_has(setup, gradle, "caches/modules-2") &&
        sbx_tool_readable(setup, sbx_path_join(setup->arena, gradle, "caches")))
        sbx_tool_set(setup, "GRADLE_RO_DEP_CACHE", sbx_path_join(setup->arena, gradle, "caches"));
}

/* Windows cannot show another text at a path, so a tool is sent to a copy. Returns it, or NULL. */
static const char *copy_settings(const struct sbx_tool_setup *setup, const char *name,
                                 const char *path)
{
    const char *text = sbx_tool_readable(setup, path) ? NULL : sbx_tool_settings(setup, name, path);
    const char *copy =
        sbx_tool_in_cache(setup, sbx_format(setup->arena, "settings/%s", sbx_path_name(name)));
    if (text)
        sbx_tool_add_file(setup, copy, text);
    return text ? copy : NULL;
}

static void send_to_copies_of_settings(const struct sbx_tool_setup *setup, const char *maven)
{
    const char *bundler =
        sbx_tool_place(setup, "BUNDLE_USER_CONFIG", setup->home, ".bundle/config");
    const char *copy;
    if ((copy = copy_settings(setup, ".npmrc", sbx_users_npmrc(setup))) != NULL)
        sbx_tool_set(setup, "npm_config_userconfig", copy);
    if ((copy = copy_settings(setup, ".bundle/config", bundler)) != NULL)
        sbx_tool_set(setup, "BUNDLE_USER_CONFIG", copy);
    if ((copy = copy_settings(setup, ".m2/settings.xml", maven)) != NULL)
        sbx_tool_add_words(setup, "MAVEN_ARGS",
                           sbx_format(setup->arena, "--settings \"%s\"", copy));
}

/* A file is lent there as a copy, and no token may come into the cache. */
static void copy_gradle_properties(const struct sbx_tool_setup *setup, const char *gradle)
{
    const char *text = sbx_tool_settings(setup, ".gradle/gradle.properties",
                                         sbx_path_join(setup->arena, gradle, "gradle.properties"));
    if (text)
        sbx_tool_add_file(setup, sbx_tool_in_cache(setup, "gradle/gradle.properties"), text);
}

void sbx_resolve_tools(struct sbx_resolver *resolver)
{
    struct sbx_tool_setup setup;
    if (!resolver->policy->cache ||
        !sbx_tool_setup_begin(resolver->arena, resolver->policy, &setup))
        return;
    const char *maven = sbx_path_join(setup.arena, setup.home, ".m2/settings.xml");
    const char *gradle = sbx_tool_place(&setup, "GRADLE_USER_HOME", setup.home, ".gradle");
    sbx_place_tools(&setup);
    sbx_place_pnpm_store(&setup);
    add_hosts_python_packages(&setup);
    place_go_programs(&setup);
    sbx_place_maven_repository(&setup, sbx_tool_settings(&setup, ".m2/settings.xml", maven));
    share_gradle_downloads(&setup, gradle);
    if (sbx_this_os == SBX_OS_WINDOWS)
        copy_gradle_properties(&setup, gradle);
    else
        place_global_installs(&setup);
    if (resolver->policy->mode == SBX_MODE_ELEVATED)
        send_to_copies_of_settings(&setup, maven);
}
