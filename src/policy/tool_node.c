#include "policy/tool_node.h"

#include "base/child.h"
#include "base/file.h"
#include "base/json.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/bounds.h"
#include "policy/resolver.h"
#include "policy/rules.h"

#include <string.h>

#define PACKAGES "lib/node_modules"

const char *sbx_users_npmrc(const struct sbx_tool_setup *setup)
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

static const char *as_path(const struct sbx_tool_setup *setup, const char *value)
{
    return sbx_expand_path(setup->arena, as_npm_reads(setup, value), setup->policy->workspace);
}

/* `npmrc` may be NULL. */
static const char *value_in(struct sbx_arena *arena, const char *npmrc, const char *key)
{
    return sbx_last_value(arena, sbx_format(arena, "\n%s", npmrc ? npmrc : ""),
                          sbx_format(arena, "\n%s=", key), "\r\n");
}

static const char *hosts_pnpm_store(const struct sbx_tool_setup *setup)
{
    struct sbx_arena *arena = setup->arena;
    const char *named = sbx_tool_variable(setup, "npm_config_store_dir");
    const char *files[] = {sbx_path_join(arena, setup->config, "pnpm/rc"), sbx_users_npmrc(setup)};
    for (size_t i = 0; !named && i < SBX_COUNT(files); i++)
        named = value_in(arena, sbx_tool_settings(setup, ".npmrc", files[i]), "store-dir");
    if (named)
        return as_path(setup, named);
    return sbx_path_join(arena, sbx_tool_place(setup, "PNPM_HOME", setup->data, "pnpm"), "store");
}

/* A store with "links" holds installed packages, which the command must still see. */
static const char *place_for_own_store(const struct sbx_tool_setup *setup, const char *store)
{
    const char *place = sbx_this_os == SBX_OS_LINUX ? sbx_tool_readable(setup, store) : NULL;
    if (!place || !sbx_path_is_within(place, setup->policy->homes.items[0]) ||
        sbx_path_is_within(setup->policy->cache, place) ||
        sbx_rules_below(setup->policy->roots, place))
        return NULL;
    return sbx_loan_matches(setup->arena, place, "v*/links").count ? NULL : place;
}

/* Before version 11 pnpm reads only npm's variables. npm warns of one that it does not know, so a
 * project of npm's does without. */
void sbx_place_pnpm_store(const struct sbx_tool_setup *setup)
{
    struct sbx_policy *policy = setup->policy;
    if (!sbx_program_find(setup->arena, "pnpm", policy->variables.inherited, policy->workspace) ||
        (sbx_tool_has(setup, policy->workspace, "package-lock.json") &&
         !sbx_tool_has(setup, policy->workspace, "pnpm-lock.yaml")))
        return;
    const char *store = hosts_pnpm_store(setup);
    if (sbx_tool_place_is_root(setup, store))
        return;
    policy->loans.store.own = sbx_tool_in_cache(setup, "pnpm");
    policy->loans.store.host = place_for_own_store(setup, store);
    store = policy->loans.store.host ? store : policy->loans.store.own;
    sbx_tool_set(setup, "npm_config_store_dir", store);
    sbx_tool_set(setup, "pnpm_config_store_dir", store);
}

/* As the host's npm works them out. */
struct npm_places {
    const char *prefix;
    const char *global_npmrc;
    bool is_prefix_chosen; /* by a variable or the user's file, which outrank the global one */
};

static const char *npm_variable(const struct sbx_tool_setup *setup, const char *key)
{
    const char *name = sbx_format(setup->arena, "npm_config_%s", key), *value = NULL;
    struct sbx_strings env = setup->policy->variables.inherited;
    for (size_t i = 0; i < env.count; i++)
        if (sbx_glob_matches(sbx_format(setup->arena, "%s=?*", name), env.items[i], true))
            value = env.items[i] + strlen(name) + 1;
    return value;
}

/* What its packager has set. NULL for a shim, as a version manager's: only running it would tell
 * which npm it starts. */
static const char *builtin_npmrc(const struct sbx_tool_setup *setup)
{
    struct sbx_arena *arena = setup->arena;
    struct sbx_buffer text;
    struct sbx_error ignored;
    const char *npm = sbx_tool_program(setup, "npm");
    if (!npm || !sbx_ends_with(npm, "/bin/npm-cli.js"))
        return NULL;
    const char *file =
        sbx_path_join(arena, sbx_path_parent(arena, sbx_path_parent(arena, npm)), "npmrc");
    if (sbx_file_kind(file) == SBX_FILE_ABSENT)
        return "";
    file = sbx_tool_readable(setup, file);
    return file && sbx_file_kind(file) == SBX_FILE_REGULAR &&
                   sbx_file_read_text(arena, file, SBX_MOST_SETTINGS_BYTES, &text, &ignored)
               ? sbx_replace(arena, text.data, " = ", "=")
               : NULL;
}

static const char *prefix_of_node(const struct sbx_tool_setup *setup)
{
    const char *node = sbx_tool_program(setup, "node");
    if (!node || !sbx_ends_with(node, "/bin/node") || sbx_tool_variable(setup, "PREFIX") ||
        sbx_tool_variable(setup, "DESTDIR"))
        return NULL;
    return sbx_path_parent(setup->arena, sbx_path_parent(setup->arena, node));
}

static bool find_npm_places(const struct sbx_tool_setup *setup, struct npm_places *places)
{
    struct sbx_arena *arena = setup->arena;
    const char *builtin = builtin_npmrc(setup);
    if (!builtin)
        return false;
    const char *chosen = npm_variable(setup, "prefix");
    if (!chosen)
        chosen =
            value_in(arena, sbx_tool_settings(setup, ".npmrc", sbx_users_npmrc(setup)), "prefix");
    const char *prefix = chosen ? chosen : value_in(arena, builtin, "prefix");
    prefix = prefix ? as_path(setup, prefix) : prefix_of_node(setup);
    if (!prefix)
        return false;
    const char *global = npm_variable(setup, "globalconfig");
    global = global ? global : value_in(arena, builtin, "globalconfig");
    global = global ? as_path(setup, global) : sbx_path_join(arena, prefix, "etc/npmrc");
    const char *moved =
        chosen ? NULL : value_in(arena, sbx_tool_settings(setup, ".npmrc", global), "prefix");
    *places = (struct npm_places){moved ? as_path(setup, moved) : prefix, global, chosen != NULL};
    return true;
}

/* npx looks for a program there before it asks the registry for a package of that name. The link
 * is npm's own kind, or npm would not install that package over it. */
static void link_programs(const struct sbx_tool_setup *setup, const struct sbx_loan *loan,
                          const char *package)
{
    struct sbx_arena *arena = setup->arena;
    struct sbx_arena scratch = {0};
    struct sbx_error ignored;
    const char *file = sbx_format(arena, "%s/%s/package.json", loan->host, package), *name;
    json_t *manifest = NULL, *path;
    if (sbx_file_kind(file) == SBX_FILE_REGULAR)
        sbx_json_load(&scratch, file, SBX_MOST_SETTINGS_BYTES, &manifest, &ignored);
    json_t *programs = json_object_get(manifest, "bin");
    if (json_is_string(programs))
        programs = sbx_json_keep(&scratch, json_pack("{sO}", sbx_path_name(package), programs));
    json_object_foreach(programs, name, path)
    {
        const char *link = sbx_format(arena, "bin/%s", sbx_path_name(name)), *target;
        if (sbx_link_read(arena, sbx_path_join(arena, loan->host, link), &target, &ignored) &&
            sbx_starts_with(target, "../" PACKAGES "/"))
            SBX_APPEND(arena, &setup->policy->loans.links,
                       (struct sbx_cache_link){sbx_path_join(arena, loan->own, link), target});
    }
    sbx_arena_free(&scratch);
}

static void borrow_global_packages(const struct sbx_tool_setup *setup, const char *own,
                                   const char *host)
{
    static const char *const packages[] = {PACKAGES "/!@*", PACKAGES "/@*/*"};
    struct sbx_loan loan = {own, host};
    for (size_t i = 0; i < SBX_COUNT(packages); i++) {
        struct sbx_strings found = sbx_loan_matches(setup->arena, host, packages[i]);
        for (size_t k = 0; k < found.count; k++)
            link_programs(setup, &loan, found.items[k]);
        sbx_strings_add(setup->arena, &loan.patterns, packages[i]);
    }
    sbx_strings_add(setup->arena, &loan.patterns, "bin/node");
    /* npx fails without that folder. */
    sbx_tool_add_file(setup, sbx_path_join(setup->arena, own, PACKAGES "/.keep"), "");
    SBX_APPEND(setup->arena, &setup->policy->loans, loan);
}

/* nvm stops at npm_config_prefix. Where it might run, a global file of sbx's own names the prefix,
 * if the host has none to lose. */
void sbx_place_npm_prefix(const struct sbx_tool_setup *setup)
{
    struct sbx_arena *arena = setup->arena;
    struct npm_places host;
    if (!find_npm_places(setup, &host) ||
        sbx_tool_place_is_root(setup, sbx_path_join(arena, host.prefix, PACKAGES)))
        return;
    const char *own = sbx_tool_in_cache(setup, SBX_NPM_PREFIX);
    if (!sbx_tool_variable(setup, "NVM_DIR") && !sbx_tool_has(setup, setup->home, ".nvm")) {
        sbx_tool_set(setup, "npm_config_prefix", own);
    } else if (host.is_prefix_chosen || sbx_file_kind(host.global_npmrc) != SBX_FILE_ABSENT) {
        return;
    } else {
        host.global_npmrc = sbx_path_join(arena, own, "etc/npmrc");
        const char *escaped =
            sbx_replace(arena, sbx_replace(arena, own, "\\", "\\\\"), "\"", "\\\"");
        sbx_tool_add_file(setup, host.global_npmrc, sbx_format(arena, "prefix=\"%s\"\n", escaped));
    }
    sbx_tool_set(setup, "npm_config_globalconfig", host.global_npmrc);
    borrow_global_packages(setup, own, host.prefix);
}
