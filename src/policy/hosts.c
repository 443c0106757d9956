#include "policy/hosts.h"

#include "base/text.h"

#include <string.h>

static const char *parse_host(const char *text, size_t length, struct sbx_host_rule *rule)
{
    if (*text == '*' && (length == 1 || text[1] == ':')) {
        rule->reach = SBX_HOST_ANY;
        if (!rule->is_deny)
            return "a bare * would allow every host, and that is --network";
        return length == 1 ? NULL : sbx_port_parse(text + 2, length - 2, &rule->host.port);
    }
    size_t prefix = sbx_starts_with(text, "**.") ? 3 : sbx_starts_with(text, "*.") ? 2 : 0;
    rule->reach = (prefix == 2 ? 0 : SBX_HOST_ITSELF) | (prefix ? SBX_HOST_BELOW : 0);
    text += prefix;
    length -= prefix;
    if (*text == '.' || memchr(text, '*', length))
        return "the only wildcards are *.NAME and **.NAME";
    bool is_bare_address = !sbx_host_parse(text, length, &rule->host) && rule->host.is_address;
    const char *problem = is_bare_address ? NULL : sbx_endpoint_parse(text, length, &rule->host);
    return !problem && prefix && rule->host.is_address ? "an address has no names below it"
                                                       : problem;
}

const char *sbx_host_rule_parse(const char *text, bool is_deny, struct sbx_host_rule *rule)
{
    *rule = (struct sbx_host_rule){.is_deny = is_deny, .text = text};
    if (strchr(text, '/'))
        return "a rule is one host, and neither a URL, a path nor a range of addresses";
    if (strpbrk(text, ", "))
        return "give each host a rule of its own, with no spaces";
    bool has_star_port = sbx_ends_with(text, ":*");
    const char *problem = parse_host(text, strlen(text) - (has_star_port ? 2 : 0), rule);
    rule->has_any_port = has_star_port || (is_deny && !rule->host.port);
    return !problem && has_star_port && rule->host.port ? "a rule has one port" : problem;
}

/* A deny rule covers each address that leads where its own does. */
static bool names_host(const struct sbx_host_rule *rule, const struct sbx_endpoint *host)
{
    if (rule->reach & SBX_HOST_ANY)
        return true;
    if (host->is_address || rule->host.is_address)
        return host->is_address && rule->host.is_address &&
               (sbx_address_equal(rule->host.address, host->address) ||
                (rule->is_deny && sbx_address_equal(sbx_address_unwrap(rule->host.address),
                                                    sbx_address_unwrap(host->address))));
    return ((rule->reach & SBX_HOST_ITSELF) && sbx_equal(host->name, rule->host.name)) ||
           ((rule->reach & SBX_HOST_BELOW) && sbx_name_is_below(host->name, rule->host.name));
}

static bool covers_port(const struct sbx_host_rule *rule, uint16_t port)
{
    if (rule->has_any_port || !port)
        return rule->has_any_port || !rule->is_deny;
    return rule->host.port ? port == rule->host.port
                           : port == SBX_PORT_HTTP || port == SBX_PORT_HTTPS;
}

struct sbx_host_ruling sbx_host_judge(struct sbx_host_rules rules, const struct sbx_endpoint *host)
{
    struct sbx_host_ruling ruling = {SBX_HOST_UNLISTED};
    for (size_t i = 0; i < rules.count; i++) {
        const struct sbx_host_rule *rule = &rules.items[i];
        if (!names_host(rule, host))
            continue;
        if (!covers_port(rule, host->port)) {
            if (!rule->is_deny && ruling.ground == SBX_HOST_UNLISTED)
                ruling = (struct sbx_host_ruling){SBX_HOST_OTHER_PORT, rule};
        } else if (rule->is_deny) {
            return (struct sbx_host_ruling){SBX_HOST_DENIED, rule};
        } else if (ruling.ground != SBX_HOST_ALLOWED || sbx_equal(rule->host.name, host->name)) {
            ruling = (struct sbx_host_ruling){SBX_HOST_ALLOWED, rule};
        }
    }
    return ruling;
}

struct sbx_host_ruling sbx_address_judge(struct sbx_host_rules rules,
                                         const struct sbx_endpoint *host,
                                         struct sbx_address address, enum sbx_address_class kind)
{
    struct sbx_endpoint literal = sbx_endpoint_at(address, host->port);
    struct sbx_host_ruling by_name = sbx_host_judge(rules, host);
    struct sbx_host_ruling by_address = sbx_host_judge(rules, &literal);
    if (by_name.ground != SBX_HOST_ALLOWED)
        return by_name;
    if (by_address.ground == SBX_HOST_ALLOWED || by_address.ground == SBX_HOST_DENIED)
        return by_address;
    bool is_exact = sbx_equal(by_name.rule->host.name, host->name);
    if (kind == SBX_ADDRESS_PUBLIC || (kind == SBX_ADDRESS_PRIVATE && is_exact) ||
        (kind == SBX_ADDRESS_LOOPBACK && is_exact && sbx_endpoint_is_loopback(host)))
        return by_name;
    by_name.ground = kind == SBX_ADDRESS_PRIVATE ? SBX_HOST_PRIVATE : SBX_HOST_INWARD;
    return by_name;
}

bool sbx_host_rules_allow_any(struct sbx_host_rules rules)
{
    for (size_t i = 0; i < rules.count; i++)
        if (!rules.items[i].is_deny)
            return true;
    return false;
}
