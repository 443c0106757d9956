/* Codex's [permissions.NAME.network] and [features.network_proxy], which have the same keys. In the
 * first, `enabled` opens the network. In the second it holds that to the domains. */
#include "policy/codex_permissions.h"

struct network {
    const struct sbx_config_file *file;
    struct sbx_config *config;
    json_t *domains, *sockets; /* the node for each, so that a later one replaces an earlier one */
};

/* How Codex's own proxy listens and dials. None of them lets a command reach less. */
static const char *machinery[] = {
    "proxy_url",
    "socks_url",
    "enable_socks5",
    "enable_socks5_udp",
    "allow_upstream_proxy",
    "allow_local_binding",
};

static bool read_key(struct network *network, const char *key, const json_t *node)
{
    const struct sbx_config_file *file = network->file;
    json_t *value = sbx_node_value(node);
    if (sbx_equal(key, "domains") || sbx_equal(key, "unix_sockets")) {
        json_object_update(*key == 'd' ? network->domains : network->sockets, value);
        return sbx_node_must_be_table(file, node, key);
    }
    if (sbx_equal(key, "enabled"))
        return sbx_node_must_be(file, node, key, json_is_boolean(value), "true or false");
    bool is_idle = json_is_false(value) &&
                   (sbx_starts_with(key, "dangerously_") || sbx_equal(key, "credential_broker"));
    return is_idle || (sbx_equal(key, "mode") && sbx_equal(json_string_value(value), "full")) ||
           sbx_strings_contain((struct sbx_strings){machinery, SBX_COUNT(machinery)}, key) ||
           sbx_node_refuse(file, node, sbx_format(file->arena, "the network's %s", key),
                           "Its proxy judges hosts and ports, and never decrypts. It reads "
                           "enabled, domains and unix_sockets.");
}

/* Leaves *enabled as it is if the table does not have that key. */
static bool read_table(struct network *network, const json_t *table, const json_t **enabled)
{
    const char *key;
    json_t *node;
    json_object_foreach(sbx_node_value(table), key, node)
    {
        if (!read_key(network, key, node))
            return false;
        *enabled = sbx_equal(key, "enabled") ? node : *enabled;
    }
    return true;
}

/* With `applies` false, only checks them. */
static bool add_rules(struct network *network, json_t *rules, bool applies)
{
    const struct sbx_config_file *file = network->file;
    bool are_hosts = rules == network->domains;
    const char *name;
    json_t *node;
    json_object_foreach(rules, name, node)
    {
        const char *verdict = json_string_value(sbx_node_value(node));
        bool allows = sbx_equal(verdict, "allow");
        if (!sbx_node_must_be(file, node, name,
                              allows || sbx_equal(verdict, "deny") ||
                                  (!are_hosts && sbx_equal(verdict, "none")),
                              "\"allow\" or \"deny\""))
            return false;
        struct sbx_setting setting = {allows ? SBX_OPTION_ALLOW_HOST : SBX_OPTION_DENY_HOST,
                                      sbx_format(file->arena, are_hosts ? "%s:*" : "%s", name),
                                      sbx_node_origin(file, node)};
        setting.option = are_hosts ? setting.option : SBX_OPTION_ALLOW_SOCKET;
        if (applies && (are_hosts || allows))
            SBX_APPEND(file->arena, &network->config->layer, setting);
    }
    return true;
}

static void warn_of_domains(const struct network *network, const char *what)
{
    const struct sbx_config_file *file = network->file;
    const json_t *first = json_object_iter_value(json_object_iter(network->domains));
    sbx_strings_add(
        file->arena, &network->config->warnings,
        sbx_format(file->arena, "the domains (%s) %s", sbx_node_origin(file, first), what));
}

static void set_network(struct network *network, const json_t *node, bool is_open)
{
    SBX_APPEND(network->file->arena, &network->config->layer,
               (struct sbx_setting){SBX_OPTION_NETWORK, NULL, sbx_node_origin(network->file, node),
                                    .is_off = !is_open});
}

bool sbx_codex_read_network(const struct sbx_config_file *file, const json_t *proxy,
                            struct sbx_codex_chain chain, struct sbx_config *config)
{
    struct network network = {file, config, sbx_json_keep(file->arena, json_object()),
                              sbx_json_keep(file->arena, json_object())};
    const json_t *opening = NULL, *proxying = proxy;
    for (size_t i = 0; i < chain.count; i++)
        if (!read_table(&network, sbx_node_child(chain.items[i], "network"), &opening))
            return false;
    if (!json_is_boolean(sbx_node_value(proxy)) &&
        (!sbx_node_must_be_table(file, proxy, "network_proxy") ||
         !read_table(&network, proxy, &proxying)))
        return false;
    if (opening)
        set_network(&network, opening, json_is_true(sbx_node_value(opening)));

    const struct sbx_setting *access = sbx_layer_last(&config->layer, SBX_OPTION_NETWORK);
    bool is_enabled = access && !access->is_off, has_proxy = json_is_true(sbx_node_value(proxying));
    const json_t *domain = json_object_iter_value(json_object_iter(network.domains));
    /* A list never comes to an open network: neither an empty one, nor one with the proxy off. */
    if (is_enabled && (has_proxy || domain))
        set_network(&network, has_proxy ? proxying : domain, false);
    if (domain && !is_enabled)
        warn_of_domains(&network, "open nothing without network_access or network.enabled");
    else if (domain && !has_proxy)
        warn_of_domains(&network, "hold here, but in Codex only with features.network_proxy on");
    return add_rules(&network, network.domains, is_enabled) &&
           add_rules(&network, network.sockets, is_enabled);
}
