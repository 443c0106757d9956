#include "policy/config_topics.h"

/* clang-format off */
static const char *const host_lists[] = {
    "network?proxy", "*domains", "allow*host*", "deny*host*", "denied*host*", "block*host*",
    "allow*port", "allow*ports", "allow*socket*", "*allow*list*", "*deny*list*", "publish", NULL,
};

static const char *const topics[] = {
    "*sandbox*", "*network*", "*permission*", "*writable*", "read?only", "readonly", "deny*",
    "filesystem", "shell?env*", "*environment?policy*", NULL,
};

/* sbx has read these whole. */
static const char *const own_keys[] = {
    "sandbox_mode", "sandbox_workspace_write", "shell_environment_policy", "sbx", NULL,
};

/* Codex's settings for its model, its prompts and its own sandbox's machinery. Nothing in or below
 * them limits what a command may do, and many of their keys are names that the user chose. */
static const char *const unrelated_keys[] = {
    "agents", "approval_policy", "apps", "hooks", "marketplaces", "mcp_servers", "model_providers",
    "notice", "otel", "plugins", "skills", "tools", "tui",
    "include_permissions_instructions", "exec_permission_approvals", "request_permissions",
    "request_permissions_tool", "elevated_windows_sandbox", "experimental_windows_sandbox",
    "enable_experimental_windows_sandbox", "use_linux_sandbox_bwrap", "sandbox_private_desktop",
    NULL,
};
/* clang-format on */

struct scan {
    const char *file;
    struct sbx_error *err;
};

static bool is_among(const char *const *globs, const char *key)
{
    for (; *globs; globs++)
        if (sbx_glob_matches(*globs, key, true))
            return true;
    return false;
}

bool sbx_config_advise_on_hosts(const char *key, struct sbx_error *err)
{
    if (!is_among(host_lists, key))
        return false;
    sbx_advise(err, NULL,
               "The keys for this are allow_hosts, deny_hosts, allow_ports, publish and "
               "allow_sockets, under [sbx].");
    return true;
}

/* `network_proxy = false`, or a table that says no more than that. */
static bool is_switched_off(const json_t *value)
{
    const json_t *enabled = json_object_get(json_object_get(value, "enabled"), "value");
    return json_is_false(value) || (json_object_size(value) == 1 && json_is_false(enabled));
}

static bool is_settled(const char *table, const char *key, const json_t *value)
{
    return (!table && is_among(own_keys, key)) || is_among(unrelated_keys, key) ||
           (sbx_equal(table, "windows") && sbx_equal(key, "sandbox")) ||
           (sbx_equal(key, "network_proxy") && is_switched_off(value));
}

static bool refuse(const struct scan *scan, const char *table, const char *key, const json_t *node)
{
    sbx_fail(scan->err, "%s:%d: sbx cannot honour %s%s%s, and ignoring it could loosen the sandbox",
             scan->file, (int)json_integer_value(json_object_get(node, "line")), table ? table : "",
             table ? "." : "", key);
    if (!sbx_config_advise_on_hosts(key, scan->err))
        sbx_advise(scan->err, NULL,
                   "Use a config without it. At the top level sbx reads sandbox_mode, "
                   "default_permissions, "
                   "[permissions], [sandbox_workspace_write], [shell_environment_policy], "
                   "[features.network_proxy] and [sbx].");
    return false;
}

/* `table` is the key that holds `values`; NULL at the top. */
static bool check(const struct scan *scan, const char *table, const json_t *values,
                  bool has_free_names)
{
    for (size_t i = 0; i < json_array_size(values); i++)
        if (!check(scan, table, json_object_get(json_array_get(values, i), "value"), false))
            return false;
    const char *key;
    json_t *node;
    json_object_foreach((json_t *)values, key, node)
    {
        const json_t *value = json_object_get(node, "value");
        if (!has_free_names && is_settled(table, key, value))
            continue;
        if (!has_free_names && (is_among(topics, key) || is_among(host_lists, key)))
            return refuse(scan, table, key, node);
        bool holds_names = !table && (sbx_equal(key, "profiles") || sbx_equal(key, "projects"));
        if (!check(scan, key, value, holds_names))
            return false;
    }
    return true;
}

bool sbx_config_check_topics(const char *file, const json_t *values, struct sbx_error *err)
{
    return check(&(struct scan){file, err}, NULL, values, false);
}
