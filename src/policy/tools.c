/* The tools that need more than a row in defaults/tools.txt. */
#include "policy/resolver.h"

#include "base/child.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/bounds.h"
#include "policy/rules.h"
#include "policy/ruling.h"
#include "policy/settings.h"
#include "policy/tool_places.h"

#include <string.h>

static const char *in_cache(const struct sbx_tool_setup *setup, const char *tail)
{
    return sbx_path_join(setup->arena, setup->policy->cache, tail);
}

static bool has(const struct sbx_tool_setup *setup, const char *folder, const char *tail)
{
    return sbx_file_kind(sbx_path_join(setup->arena, folder, tail)) != SBX_FILE_ABSENT;
}

/* NULL if a command may not read it. */
static const char *resolve_readable(const struct sbx_tool_setup *setup, const char *path)
{
    struct sbx_error ignored;
    return sbx_path_resolve(setup->arena, path, &path, &ignored) &&
                   sbx_policy_ruling(setup->policy, path, SBX_ACTION_READ).allowed
               ? path
               : NULL;
}

static void add_words(const struct sbx_tool_setup *setup, const char *name, const char *words)
{
    const char *given = sbx_tool_variable(setup, name);
    sbx_tool_set(setup, name, given ? sbx_format(setup->arena, "%s %s", given, words) : words);
}

static void add_file(const struct sbx_tool_setup *setup, const char *path, const char *text)
{
    SBX_APPEND(setup->arena, &setup->policy->loans.files, (struct sbx_cache_file){path, text});
}

/* The harmless part of a file, unless the user's own rule denies all of it. Or NULL. */
static const char *settings_in(const struct sbx_tool_setup *setup, const char *name,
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

/* The text after the last `start`, up to one of `ends`. Or NULL. */
static const char *last_value(struct sbx_arena *arena, const char *text, const char *start,
                              const char *ends)
{
    const char *value = NULL;
    while (text && (text = strstr(text, start)) != NULL)
        value = text += strlen(start);
    return value ? sbx_copy_part(arena, value, strcspn(value, ends)) : NULL;
}

static const char *users_npmrc(const struct sbx_tool_setup *setup)
{
    const char *usual = sbx_tool_place(setup, "NPM_CONFIG_USERCONFIG", setup->home, ".npmrc");
    return sbx_tool_place(setup, "npm_config_userconfig", setup->home, usual);
}

/* Without its quotes, and with each ${NAME} that has a value replaced. */
static const char *as_npm_reads(const struct sbx_tool_setup *setup, const char *text)
{
    struct sbx_arena *arena = setup->arena;
    if (*text == '"' || *text == '\'')
        text = sbx_replace(arena, text, sbx_copy_part(arena, text, 1), "");
    for (const char *at = text; (at = strstr(at, "${")) != NULL;) {
        at += strlen("${");
        const char *name = sbx_copy_part(arena, at, strcspn(at, "}"));
        const char *value = sbx_tool_variable(setup, name);
        if (value)
            text = sbx_replace(arena, text, sbx_format(arena, "${%s}", name), value);
    }
    return text;
}

static const char *hosts_pnpm_store(const struct sbx_tool_setup *setup)
{
    struct sbx_arena *arena = setup->arena;
    const char *named = sbx_tool_variable(setup, "npm_config_store_dir");
    const char *files[] = {sbx_path_join(arena, setup->config, "pnpm/rc"), users_npmrc(setup)};
    for (size_t i = 0; !named && i < SBX_COUNT(files); i++) {
        const char *text = settings_in(setup, ".npmrc", files[i]);
        named =
            last_value(arena, sbx_format(arena, "\n%s", text ? text : ""), "\nstore-dir=", "\n");
    }
    if (named)
        return sbx_expand_path(arena, as_npm_reads(setup, named), setup->policy->workspace);
    return sbx_path_join(arena, sbx_tool_place(setup, "PNPM_HOME", setup->data, "pnpm"), "store");
}

/* A store with "links" holds installed packages, which the command must still see. */
static const char *place_for_own_store(const struct sbx_tool_setup *setup, const char *store)
{
    const char *place = sbx_this_os == SBX_OS_LINUX ? resolve_readable(setup, store) : NULL;
    if (!place || !sbx_path_is_within(place, setup->policy->homes.items[0]) ||
        sbx_path_is_within(setup->policy->cache, place) ||
        sbx_rules_below(setup->policy->roots, place))
        return NULL;
    return sbx_loan_matches(setup->arena, place, "v*/links").count ? NULL : place;
}

/* Before version 11 pnpm reads only npm's variables. npm warns of one that it does not know, so a
 * project of npm's does without. */
static void place_pnpm_store(const struct sbx_tool_setup *setup)
{
    struct sbx_policy *policy = setup->policy;
    if (!sbx_program_find(setup->arena, "pnpm", policy->variables.inherited, policy->workspace) ||
        (has(setup, policy->workspace, "package-lock.json") &&
         !has(setup, policy->workspace, "pnpm-lock.yaml")))
        return;
    const char *store = hosts_pnpm_store(setup);
    if (sbx_tool_place_is_root(setup, store))
        return;
    policy->loans.store.own = in_cache(setup, "pnpm");
    policy->loans.store.host = place_for_own_store(setup, store);
    store = policy->loans.store.host ? store : policy->loans.store.own;
    sbx_tool_set(setup, "npm_config_store_dir", store);
    sbx_tool_set(setup, "pnpm_config_store_dir", store);
}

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
        add_file(setup, sbx_path_join(arena, own, sbx_format(arena, "%s/host.pth", sites.items[i])),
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
    if (!given && sbx_file_kind(file) != SBX_FILE_OTHER &&
        sbx_file_read(setup->arena, file, SBX_MOST_SETTINGS_BYTES, &saved, &ignored))
        given = last_value(setup->arena, saved.data, "GOBIN=", "\r\n");
    if (given && sbx_path_is_absolute(given) && !sbx_tool_place_is_root(setup, given))
        sbx_tool_set(setup, "GOBIN", in_cache(setup, "go/bin"));
}

static const char *hosts_maven_repository(const struct sbx_tool_setup *setup, const char *settings)
{
    struct sbx_arena *arena = setup->arena;
    const char *named =
        last_value(arena, sbx_tool_variable(setup, "MAVEN_OPTS"), "-Dmaven.repo.local=", " \"");
    if (!named)
        named = last_value(arena, settings, "<localRepository>", "<");
    if (!named || !*named)
        return sbx_path_join(arena, setup->home, ".m2/repository");
    return sbx_expand_path(arena, sbx_replace(arena, named, "${user.home}", setup->home),
                           setup->policy->workspace);
}

/* From 3.9 on Maven reads the tail, and never writes it. Its shell script cuts MAVEN_OPTS at each
 * blank, while java itself knows quotes, but prints a note. */
static void place_maven_repository(const struct sbx_tool_setup *setup, const char *settings)
{
    struct sbx_arena *arena = setup->arena;
    const char *host = hosts_maven_repository(setup, settings);
    const char *own = in_cache(setup, "maven/repository");
    if (sbx_tool_place_is_root(setup, host))
        return;
    bool has_blank = strchr(own, ' ') || strchr(host, ' ');
    const char *quote = has_blank ? "\"" : "";
    const char *words = sbx_format(arena, "%s-Dmaven.repo.local=%s%s", quote, own, quote);
    if (sbx_file_kind(host) != SBX_FILE_ABSENT && resolve_readable(setup, host))
        words = sbx_format(arena, "%s %s-Dmaven.repo.local.tail=%s%s", words, quote, host, quote);
    add_words(setup, has_blank && sbx_this_os == SBX_OS_LINUX ? "JDK_JAVA_OPTIONS" : "MAVEN_OPTS",
              words);
}

static void share_gradle_downloads(const struct sbx_tool_setup *setup, const char *gradle)
{
    if (!sbx_tool_variable(setup, "GRADLE_RO_DEP_CACHE") &&
        has(setup, gradle, "caches/modules-2") &&
        resolve_readable(setup, sbx_path_join(setup->arena, gradle, "caches")))
        sbx_tool_set(setup, "GRADLE_RO_DEP_CACHE", sbx_path_join(setup->arena, gradle, "caches"));
}

/* Windows cannot show another text at a path, so a tool is sent to a copy. Returns it, or NULL. */
static const char *copy_settings(const struct sbx_tool_setup *setup, const char *name,
                                 const char *path)
{
    const char *text = resolve_readable(setup, path) ? NULL : settings_in(setup, name, path);
    const char *copy =
        in_cache(setup, sbx_format(setup->arena, "settings/%s", sbx_path_name(name)));
    if (text)
        add_file(setup, copy, text);
    return text ? copy : NULL;
}

static void send_to_copies_of_settings(const struct sbx_tool_setup *setup, const char *maven)
{
    const char *bundler =
        sbx_tool_place(setup, "BUNDLE_USER_CONFIG", setup->home, ".bundle/config");
    const char *copy;
    if ((copy = copy_settings(setup, ".npmrc", users_npmrc(setup))) != NULL)
        sbx_tool_set(setup, "npm_config_userconfig", copy);
    if ((copy = copy_settings(setup, ".bundle/config", bundler)) != NULL)
        sbx_tool_set(setup, "BUNDLE_USER_CONFIG", copy);
    if ((copy = copy_settings(setup, ".m2/settings.xml", maven)) != NULL)
        add_words(setup, "MAVEN_ARGS", sbx_format(setup->arena, "--settings \"%s\"", copy));
}

/* A file is lent there as a copy, and no token may come into the cache. */
static void copy_gradle_properties(const struct sbx_tool_setup *setup, const char *gradle)
{
    const char *text = settings_in(setup, ".gradle/gradle.properties",
                                   sbx_path_join(setup->arena, gradle, "gradle.properties"));
    if (text)
        add_file(setup, in_cache(setup, "gradle/gradle.properties"), text);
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
    place_pnpm_store(&setup);
    add_hosts_python_packages(&setup);
    place_go_programs(&setup);
    place_maven_repository(&setup, settings_in(&setup, ".m2/settings.xml", maven));
    share_gradle_downloads(&setup, gradle);
    if (sbx_this_os == SBX_OS_WINDOWS)
        copy_gradle_properties(&setup, gradle);
    if (resolver->policy->mode == SBX_MODE_ELEVATED)
        send_to_copies_of_settings(&setup, maven);
}
