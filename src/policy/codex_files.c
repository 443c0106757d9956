/* The filesystem and workspace_roots tables of Codex's permissions. */
#include "policy/codex_permissions.h"

#include "base/system.h"
#include "policy/bounds.h"

#include <string.h>

#define WORKSPACE "{workspace}"
#define WORKSPACE_ROOTS ":workspace_roots"

struct files {
    const struct sbx_config_file *file;
    struct sbx_config *config;
    struct sbx_strings roots;
    json_t *entries;   /* the node for each path, so that a child's replaces its parent's */
    json_t *spellings; /* for each path, the keys that its node has in the file */
};

static const char *access_of(const json_t *node)
{
    const char *access = json_string_value(sbx_node_value(node));
    return sbx_equal(access, "none") ? "deny" : access;
}

static bool has_access(const json_t *node, const char *access)
{
    return sbx_equal(access_of(node), access);
}

static bool is_absolute_somewhere(const char *path)
{
    return strspn(path, "/\\") || sbx_glob_matches("?:*", path, false) || sbx_equal(path, "~") ||
           sbx_starts_with(path, "~/");
}

static bool read_roots(struct files *files, struct sbx_codex_chain chain)
{
    struct sbx_arena *arena = files->file->arena;
    json_t *roots = sbx_json_keep(arena, json_object()), *node;
    const char *path;
    for (size_t i = 0; i < chain.count; i++)
        json_object_update(roots,
                           sbx_node_value(sbx_node_child(chain.items[i], "workspace_roots")));
    sbx_strings_add(arena, &files->roots, WORKSPACE);
    json_object_foreach(roots, path, node)
    {
        if (!sbx_node_must_be(files->file, node, path, json_is_boolean(sbx_node_value(node)),
                              "true or false") ||
            !sbx_node_must_be(files->file, node, "workspace_roots",
                              files->roots.count < SBX_MOST_ROOTS, "fewer than 256"))
            return false;
        if (json_is_true(sbx_node_value(node)))
            sbx_strings_add(arena, &files->roots,
                            is_absolute_somewhere(path) ? path
                                                        : sbx_format(arena, WORKSPACE "/%s", path));
    }
    return true;
}

/* Codex replaces an entry only by one with the same keys. Between others, a deny wins. */
static void set_entry(struct files *files, const char *path, const char *spelling, json_t *node)
{
    const char *former = json_string_value(json_object_get(files->spellings, path));
    if (!has_access(json_object_get(files->entries, path), "deny") || sbx_equal(former, spelling)) {
        json_object_set(files->entries, path, node);
        json_object_set_new(files->spellings, path, json_string(spelling));
    } else if (has_access(node, "deny")) {
        json_object_del(files->spellings, path);
    }
}

static bool add_entry(struct files *files, const char *scope, const char *tail, json_t *node)
{
    const struct sbx_config_file *file = files->file;
    struct sbx_strings tops = {&scope, 1};
    if (sbx_equal(scope, WORKSPACE_ROOTS) || sbx_equal(scope, ":project_roots"))
        tops = files->roots;
    else if (*scope != ':' && !is_absolute_somewhere(scope))
        return sbx_node_must_be(file, node, scope, false, "absolute, or start with ~/ or :");
    bool is_top = sbx_equal(tail, ".");
    if (!sbx_node_must_be(file, node, is_top ? scope : tail,
                          has_access(node, "read") || has_access(node, "write") ||
                              has_access(node, "deny"),
                          "\"read\", \"write\" or \"deny\""))
        return false;
    for (size_t i = 0; i < tops.count; i++) {
        char *path = sbx_format(file->arena, is_top ? "%s%.0s" : "%s/%s", tops.items[i], tail);
        if (sbx_ends_with(path, "/**"))
            path[strlen(path) - strlen("/**")] = '\0';
        set_entry(files, *path ? path : "/", sbx_format(file->arena, "%s\n%s", scope, tail), node);
    }
    return sbx_node_must_be(file, node, "filesystem",
                            json_object_size(files->entries) <= SBX_MOST_PROTECTED,
                            "at most 10000 paths");
}

static bool add_entries(struct files *files, json_t *table)
{
    const char *scope, *tail;
    json_t *node, *inner;
    json_object_foreach(table, scope, node)
    {
        /* That bounds Codex's search for matches, and sbx finds them all. */
        if (sbx_equal(scope, "glob_scan_max_depth"))
            continue;
        if (!json_is_object(sbx_node_value(node)) && !add_entry(files, scope, ".", node))
            return false;
        json_object_foreach(sbx_node_value(node), tail, inner)
        {
            if (!add_entry(files, scope, tail, inner))
                return false;
        }
    }
    return true;
}

/* The built-in profiles. sbx protects what :workspace does, and more. */
static void add_base(struct files *files, const json_t *selection, const char *base)
{
    const json_t *line = json_object_get(selection, "line");
    json_object_set_new(files->entries, ":root",
                        json_pack("{sO ss}", "line", line, "value", "read"));
    for (size_t i = 0; sbx_equal(base, ":workspace") && i < files->roots.count; i++)
        json_object_set_new(files->entries, files->roots.items[i],
                            json_pack("{sO ss}", "line", line, "value", "write"));
}

static bool check_special(const struct files *files, const char *name, const json_t *node)
{
    /* The command's temp folder is its own, and on Linux it covers the host's. */
    bool is_temp = sbx_equal(name, ":slash_tmp") ||
                   (sbx_equal(name, ":tmpdir") &&
                    (!has_access(node, "deny") ||
                     (sbx_this_os == SBX_OS_LINUX && !sbx_env_get(files->file->arena, "TMPDIR"))));
    bool is_system = sbx_equal(name, ":root") || sbx_equal(name, ":minimal");
    return is_temp || (is_system && has_access(node, "read")) ||
           (sbx_equal(name, ":root") && has_access(node, "deny")) ||
           sbx_node_refuse(files->file, node,
                           sbx_format(files->file->arena, "%s = \"%s\"", name, access_of(node)),
                           "Name the paths themselves.");
}

/* By the text alone. */
static bool lies_in(const struct files *files, const char *path, const char *access)
{
    for (size_t end = 1; end < strlen(path); end++)
        if (strchr("/\\", path[end]) &&
            has_access(json_object_getn(files->entries, path, end), access))
            return true;
    return false;
}

static bool apply(struct files *files, const char *path, const json_t *node)
{
    const struct sbx_config_file *file = files->file;
    struct sbx_setting setting = {SBX_OPTION_DENY_READ, sbx_copy(file->arena, path),
                                  sbx_node_origin(file, node)};
    struct sbx_layer *layer = &files->config->layer;
    bool is_in_workspace = sbx_starts_with(path, WORKSPACE), is_denied = has_access(node, "deny");
    if (*path == ':')
        return check_special(files, path, node);
    if (strpbrk(path + (is_in_workspace ? strlen(WORKSPACE) : 0), is_denied ? "?[{" : "?[{*"))
        return sbx_node_refuse(file, node, path, "Its wildcards are * and **, and only in a deny.");
    if (!is_denied && lies_in(files, path, "deny"))
        return sbx_node_refuse(file, node, path, "Nothing can be opened below a denied path.");
    /* The workspace is a root already, and naming it would lift a protection above it. */
    if (!is_denied && sbx_equal(path, WORKSPACE))
        return true;
    if (!is_denied)
        setting.option = has_access(node, "write") ? SBX_OPTION_WRITE : SBX_OPTION_PROTECT;
    if (has_access(node, "read") && !is_in_workspace)
        layer = &files->config->unless_above_workspace;
    SBX_APPEND(file->arena, layer, setting);
    return true;
}

/* What lies in a listed folder is not listed again: it may be a link that a stranger made. */
static bool list_reads(struct files *files, const json_t *selection)
{
    /* What Codex shows for :minimal on Linux. */
    static const char *minimal[] = {"/bin", "/sbin",  "/usr",       "/etc",
                                    "/lib", "/lib64", "/nix/store", "/run/current-system/sw"};
    const struct sbx_config_file *file = files->file;
    struct sbx_strings *listed = &files->config->listed_reads;
    if (sbx_this_os == SBX_OS_WINDOWS)
        return sbx_node_refuse(file, selection, "permissions that read only what they list",
                               "On Windows, add \":root\" = \"read\". --profile strict hides the "
                               "home folder.");
    files->config->lists_reads = sbx_node_origin(file, selection);
    const char *path;
    json_t *node;
    json_object_foreach(files->entries, path, node)
    {
        if (sbx_equal(path, ":minimal"))
            sbx_strings_extend(file->arena, listed,
                               (struct sbx_strings){minimal, SBX_COUNT(minimal)});
        else if (*path != ':' && !has_access(node, "deny") && !lies_in(files, path, "read") &&
                 !lies_in(files, path, "write"))
            sbx_strings_add(file->arena, listed, sbx_copy(file->arena, path));
    }
    return true;
}

bool sbx_codex_read_files(const struct sbx_config_file *file, const json_t *selection,
                          struct sbx_codex_chain chain, struct sbx_config *config)
{
    struct files files = {file, config, .entries = sbx_json_keep(file->arena, json_object()),
                          .spellings = sbx_json_keep(file->arena, json_object())};
    if (!read_roots(&files, chain))
        return false;
    if (chain.base)
        add_base(&files, selection, chain.base);
    for (size_t i = 0; i < chain.count; i++)
        if (!add_entries(&files, sbx_node_value(sbx_node_child(chain.items[i], "filesystem"))))
            return false;
    const char *path, *origin = sbx_node_origin(file, selection);
    json_t *node;
    json_object_foreach(files.entries, path, node)
    {
        if (!apply(&files, path, node))
            return false;
    }
    if (!has_access(json_object_get(files.entries, ":root"), "read") &&
        !list_reads(&files, selection))
        return false;
    bool writes_workspace = has_access(json_object_get(files.entries, WORKSPACE), "write");
    bool writes = writes_workspace || sbx_layer_last(&config->layer, SBX_OPTION_WRITE);
    SBX_APPEND(file->arena, &config->layer,
               (struct sbx_setting){SBX_OPTION_READ_ONLY, NULL, origin, .is_off = writes});
    if (writes && !writes_workspace)
        SBX_APPEND(file->arena, &config->layer,
                   (struct sbx_setting){SBX_OPTION_PROTECT, WORKSPACE, origin});
    return true;
}
