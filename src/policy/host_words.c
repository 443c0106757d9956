#include "policy/host_words.h"

#include "base/text.h"

/* A name's usual ports need no mention, and a redirect from one to the other then works too. */
static const char *rule_for(struct sbx_arena *arena, struct sbx_endpoint host)
{
    if (!host.is_address && (host.port == SBX_PORT_HTTP || host.port == SBX_PORT_HTTPS))
        host.port = 0;
    return sbx_endpoint_format(&host, sbx_alloc(arena, SBX_ENDPOINT_TEXT_SIZE, 1));
}

static bool may_be_offered(enum sbx_address_class kind)
{
    return kind == SBX_ADDRESS_PUBLIC || kind == SBX_ADDRESS_PRIVATE ||
           kind == SBX_ADDRESS_LOOPBACK || kind == SBX_ADDRESS_OWN;
}

const char *sbx_host_rule_word(struct sbx_arena *arena, const struct sbx_host_rule *rule)
{
    return sbx_format(arena, "the rule %s (%s)", rule->text, rule->origin);
}

struct sbx_host_refusal sbx_host_refusal(struct sbx_arena *arena, struct sbx_host_rules rules,
                                         const struct sbx_endpoint *host)
{
    struct sbx_host_ruling ruling = sbx_host_judge(rules, host);
    enum sbx_address_class kind = host->is_address ? sbx_address_classify(host->address)
                                  : sbx_endpoint_is_loopback(host) ? SBX_ADDRESS_LOOPBACK
                                                                   : SBX_ADDRESS_PUBLIC;
    if (ruling.ground == SBX_HOST_DENIED)
        return (struct sbx_host_refusal){
            sbx_format(arena, "%s denies it", sbx_host_rule_word(arena, ruling.rule))};
    if (!may_be_offered(kind))
        return (struct sbx_host_refusal){
            sbx_format(arena, "it is %s", sbx_address_class_names[kind])};
    const char *because = ruling.rule ? sbx_format(arena, "%s is for other ports",
                                                   sbx_host_rule_word(arena, ruling.rule))
                          : sbx_host_rules_allow_any(rules) ? "it is not among the allowed hosts"
                                                            : "the network is closed";
    return (struct sbx_host_refusal){because, rule_for(arena, *host), kind != SBX_ADDRESS_PUBLIC};
}

struct sbx_host_refusal sbx_address_refusal(struct sbx_arena *arena, struct sbx_host_rules rules,
                                            const struct sbx_endpoint *host,
                                            struct sbx_address address, enum sbx_address_class kind)
{
    struct sbx_host_ruling ruling = sbx_address_judge(rules, host, address, kind);
    const char *what = sbx_address_class_names[kind];
    if (ruling.ground == SBX_HOST_DENIED)
        return (struct sbx_host_refusal){
            sbx_format(arena, "%s denies its address", sbx_host_rule_word(arena, ruling.rule))};
    if (ruling.ground == SBX_HOST_PRIVATE)
        return (struct sbx_host_refusal){
            sbx_format(arena, "it resolves to %s, which no wildcard opens", what),
            rule_for(arena, *host), true};
    return (struct sbx_host_refusal){
        sbx_format(arena, "it resolves to %s, which needs a rule of its own", what),
        may_be_offered(kind) ? rule_for(arena, sbx_endpoint_at(address, host->port)) : NULL, true};
}
