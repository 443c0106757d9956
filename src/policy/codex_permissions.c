#include "policy/codex_permissions.h"

#include "policy/bounds.h"

struct sbx_codex_nodes sbx_codex_take(const struct sbx_config_file *file, const json_t *document)
{
    return (struct sbx_codex_nodes){
        sbx_node_take(file, document, "default_permissions"),
        sbx_node_take(file, document, "permissions"),
        sbx_node_take(file, sbx_node_child(document, "features"), "network_proxy"),
    };
}

static bool check_keys(const struct sbx_config_file *file, const json_t *profile)
{
    const char *key;
    json_t *node;
    json_object_foreach(sbx_node_value(profile), key, node)
    {
        if (sbx_equal(key, "filesystem") || sbx_equal(key, "network") ||
            sbx_equal(key, "workspace_roots")) {
            if (!sbx_node_must_be_table(file, node, key))
                return false;
        } else if (!sbx_equal(key, "extends") && !sbx_equal(key, "description")) {
            return sbx_node_refuse(file, node, key,
                                   "It reads extends, filesystem, network and workspace_roots.");
        }
    }
    return true;
}

/* `naming` is the node of `key`, which names a profile. */
static bool follow(const struct sbx_config_file *file, const json_t *profiles, const char *key,
                   const json_t *naming, int depth, struct sbx_codex_chain *chain)
{
    const char *name = json_string_value(sbx_node_value(naming));
    if (sbx_equal(name, ":workspace") || sbx_equal(name, ":read-only")) {
        chain->base = name;
        return true;
    }
    if (sbx_equal(name, ":danger-full-access"))
        return sbx_node_refuse(file, naming, name, "Use \":workspace\" or \":read-only\".");
    const json_t *profile = name ? sbx_node_child(profiles, name) : NULL;
    const json_t *parent = sbx_node_child(profile, "extends");
    bool is_read =
        sbx_node_must_be(file, naming, key, json_is_object(sbx_node_value(profile)),
                         "\":workspace\", \":read-only\" or the name of a [permissions] table") &&
        sbx_node_must_be(file, naming, key, depth < SBX_MOST_CONFIG_NESTING,
                         "part of no circle, and of no chain of more than 32") &&
        check_keys(file, profile) &&
        (!parent || follow(file, profiles, "extends", parent, depth + 1, chain));
    SBX_APPEND(file->arena, chain, profile);
    return is_read;
}

/* Codex follows one of the two, and which one has changed between its releases. */
static bool check_alone(const struct sbx_config_file *file, const json_t *selection,
                        struct sbx_layer layer)
{
    for (size_t i = 0; i < layer.count; i++) {
        struct sbx_setting older = layer.items[i];
        if (older.option != SBX_OPTION_READ_ONLY && older.option != SBX_OPTION_WRITE &&
            older.option != SBX_OPTION_NETWORK)
            continue;
        sbx_fail(file->err, "%s: default_permissions does not combine with the older key at %s",
                 sbx_node_origin(file, selection), older.origin);
        return sbx_advise(file->err, NULL,
                          "Keep either it, or sandbox_mode and [sandbox_workspace_write].");
    }
    return true;
}

bool sbx_codex_read(const struct sbx_config_file *file, struct sbx_codex_nodes nodes,
                    struct sbx_config *config)
{
    struct sbx_codex_chain chain = {0};
    if (!sbx_node_must_be_table(file, nodes.profiles, "permissions"))
        return false;
    if (json_object_size(sbx_node_value(nodes.profiles)) && !nodes.selection)
        return sbx_node_refuse(file, nodes.profiles, "permissions that nothing selects",
                               "Name one of them in default_permissions.");
    if (nodes.selection &&
        (!check_alone(file, nodes.selection, config->layer) ||
         !follow(file, nodes.profiles, "default_permissions", nodes.selection, 0, &chain) ||
         !sbx_codex_read_files(file, nodes.selection, chain, config)))
        return false;
    return sbx_codex_read_network(file, nodes.proxy, chain, config);
}
