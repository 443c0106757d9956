#include "policy/openings.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/bounds.h"
#include "policy/defaults.h"
#include "policy/resolver.h"

#include <string.h>

const struct sbx_port_rule *sbx_port_rules_find(struct sbx_port_rules rules, uint16_t port)
{
    for (size_t i = 0; i < rules.count; i++)
        if (rules.items[i].port == port)
            return &rules.items[i];
    return NULL;
}

bool sbx_socket_runs_commands(struct sbx_arena *arena, const char *path)
{
    struct sbx_defaults globs = sbx_defaults_read(arena, "commanding-sockets.txt");
    for (size_t i = 0; i < globs.count; i++)
        if (sbx_glob_matches(globs.items[i].text, path, false))
            return true;
    return false;
}

static void warn(struct sbx_resolver *resolver, struct sbx_rule given, const char *what)
{
    sbx_strings_add(resolver->arena, &resolver->policy->warnings,
                    sbx_format(resolver->arena, "%s (%s) %s", given.path, given.origin, what));
}

static bool refuse(struct sbx_resolver *resolver, struct sbx_rule given, const char *problem)
{
    sbx_fail(resolver->err, "cannot use %s (%s): %s", sbx_printable(resolver->arena, given.path),
             given.origin, problem);
    resolver->err->check = "config.valid";
    return false;
}

static bool add_hosts(struct sbx_resolver *resolver, enum sbx_option_id id)
{
    struct sbx_rules given = resolver->policy->given[id];
    struct sbx_host_rules *hosts = &resolver->policy->openings.hosts;
    for (size_t i = 0; i < given.count; i++) {
        struct sbx_host_rule rule;
        const char *problem =
            sbx_host_rule_parse(given.items[i].path, id == SBX_OPTION_DENY_HOST, &rule);
        if (problem)
            return refuse(resolver, given.items[i], problem);
        if (hosts->count == SBX_MOST_HOST_RULES)
            return refuse(resolver, given.items[i],
                          sbx_format(resolver->arena, "the limit is %d rules for hosts",
                                     SBX_MOST_HOST_RULES));
        rule.origin = given.items[i].origin;
        SBX_APPEND(resolver->arena, hosts, rule);
    }
    return true;
}

static bool add_ports(struct sbx_resolver *resolver, enum sbx_option_id id,
                      struct sbx_port_rules *ports, struct sbx_port_rules other_way)
{
    struct sbx_rules given = resolver->policy->given[id];
    for (size_t i = 0; i < given.count; i++) {
        struct sbx_rule item = given.items[i];
        uint16_t port;
        const char *problem = sbx_port_parse(item.path, strlen(item.path), &port);
        if (problem)
            return refuse(resolver, item, problem);
        if (sbx_port_rules_find(other_way, port))
            return refuse(resolver, item, "a port is the host's or the command's, and not both");
        if (sbx_port_rules_find(*ports, port))
            continue;
        if (ports->count == SBX_MOST_PORTS)
            return refuse(resolver, item,
                          sbx_format(resolver->arena, "the limit is %d ports", SBX_MOST_PORTS));
        SBX_APPEND(resolver->arena, ports, (struct sbx_port_rule){port, item.origin});
    }
    return true;
}

static void drop_hosts(struct sbx_policy *policy)
{
    policy->given[SBX_OPTION_ALLOW_HOST] = (struct sbx_rules){0};
    policy->given[SBX_OPTION_DENY_HOST] = (struct sbx_rules){0};
    policy->openings.hosts = (struct sbx_host_rules){0};
}

static bool is_allowed_from(const struct sbx_resolver *resolver, size_t first_layer,
                            const char *host)
{
    for (size_t i = first_layer; i < resolver->layers.count; i++) {
        const struct sbx_layer *layer = &resolver->layers.items[i];
        for (size_t k = 0; k < layer->count; k++)
            if (layer->items[k].option == SBX_OPTION_ALLOW_HOST &&
                sbx_equal(layer->items[k].text, host))
                return true;
    }
    return false;
}

/* Or a later rule, even one that denies, would bring back what --no-network has dropped. */
static void drop_hosts_before_closing(struct sbx_resolver *resolver)
{
    struct sbx_rules *given = &resolver->policy->given[SBX_OPTION_ALLOW_HOST], kept = {0};
    size_t closing = 0;
    for (size_t i = 0; i < resolver->layers.count; i++) {
        const struct sbx_setting *network =
            sbx_layer_last(&resolver->layers.items[i], SBX_OPTION_NETWORK);
        closing = network && network->is_off ? i : closing;
    }
    if (!closing)
        return;
    for (size_t i = 0; i < given->count; i++)
        if (is_allowed_from(resolver, closing, given->items[i].path))
            SBX_APPEND(resolver->arena, &kept, given->items[i]);
    *given = kept;
}

/* The last layer that speaks of the network or of hosts decides between the two. */
static bool choose_network_or_hosts(struct sbx_resolver *resolver)
{
    struct sbx_policy *policy = resolver->policy;
    for (size_t i = resolver->layers.count; i-- > 0;) {
        const struct sbx_layer *layer = &resolver->layers.items[i];
        const struct sbx_setting *network = sbx_layer_last(layer, SBX_OPTION_NETWORK);
        const struct sbx_setting *host = sbx_layer_last(layer, SBX_OPTION_ALLOW_HOST);
        host = host ? host : sbx_layer_last(layer, SBX_OPTION_DENY_HOST);
        if (host && network && !network->is_off) {
            sbx_fail(resolver->err, "the rule for %s (%s) cannot hold in an open network (%s)",
                     host->text, host->origin, network->origin);
            return sbx_advise(resolver->err, "config.valid", "Leave out one of the two.");
        }
        if (host)
            policy->given[SBX_OPTION_NETWORK] = (struct sbx_rules){0};
        else if (network)
            drop_hosts(policy);
        if (host || network)
            break;
    }
    policy->network = sbx_policy_is_on(policy, SBX_OPTION_NETWORK);
    return true;
}

static void warn_of_hosts(struct sbx_resolver *resolver)
{
    struct sbx_host_rules hosts = resolver->policy->openings.hosts;
    for (size_t i = 0; i < hosts.count; i++) {
        const struct sbx_host_rule *rule = &hosts.items[i];
        struct sbx_rule given = {rule->text, rule->origin};
        if (!i && rule->is_deny)
            warn(resolver, given, "is an exception to no --allow-host, so the network is closed");
        if (!rule->is_deny && !rule->host.is_address && sbx_endpoint_is_loopback(&rule->host))
            warn(resolver, given,
                 "holds only through the proxy, which tools skip for localhost: see --allow-port");
    }
}

bool sbx_resolve_openings(struct sbx_resolver *resolver)
{
    struct sbx_policy *policy = resolver->policy;
    struct sbx_openings *openings = &policy->openings;
    drop_hosts_before_closing(resolver);
    if (!add_hosts(resolver, SBX_OPTION_ALLOW_HOST) || !add_hosts(resolver, SBX_OPTION_DENY_HOST) ||
        !add_ports(resolver, SBX_OPTION_ALLOW_PORT, &openings->ports, openings->published) ||
        !add_ports(resolver, SBX_OPTION_PUBLISH, &openings->published, openings->ports) ||
        !choose_network_or_hosts(resolver))
        return false;
    if (policy->network)
        *openings = (struct sbx_openings){0};
    warn_of_hosts(resolver);
    return true;
}

static bool add_socket(struct sbx_resolver *resolver, struct sbx_rule given)
{
    struct sbx_arena *arena = resolver->arena;
    struct sbx_policy *policy = resolver->policy;
    const char *path = sbx_guard_way(resolver, given);
    enum sbx_file_kind kind = path ? sbx_file_kind(path) : SBX_FILE_ABSENT;
    if (kind == SBX_FILE_ABSENT || kind == SBX_FILE_HIDDEN) {
        warn(resolver, given, "is not there, and stays closed if it appears during the run");
        return true;
    }
    if (kind != SBX_FILE_OTHER)
        return refuse(resolver, given, "it is no socket");
    /* It may lie in a credential folder, or under the host's temp folder. */
    SBX_APPEND(arena, &policy->allow_read, (struct sbx_rule){path, given.origin});
    if (sbx_socket_runs_commands(arena, path))
        warn(resolver, given, "runs programs outside the sandbox for whoever reaches it");
    if (!sbx_paths_contain(policy->openings.sockets, path))
        sbx_strings_add(arena, &policy->openings.sockets, path);
    return true;
}

bool sbx_resolve_sockets(struct sbx_resolver *resolver)
{
    struct sbx_rules given = resolver->policy->given[SBX_OPTION_ALLOW_SOCKET];
    for (size_t i = 0; i < given.count; i++) {
        if (sbx_this_os != SBX_OS_LINUX)
            return refuse(resolver, given.items[i], "only Linux has --allow-socket");
        if (i == SBX_MOST_PORTS)
            return refuse(resolver, given.items[i],
                          sbx_format(resolver->arena, "the limit is %d sockets", SBX_MOST_PORTS));
        if (!add_socket(resolver, given.items[i]))
            return false;
    }
    return true;
}
