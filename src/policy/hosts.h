/* The rules of --allow-host and --deny-host, and what they say of a host and of its addresses. */
#ifndef SBX_POLICY_HOSTS_H
#define SBX_POLICY_HOSTS_H

#include "policy/endpoint.h"

enum sbx_host_reach {
    SBX_HOST_ITSELF = 1,
    SBX_HOST_BELOW = 2,
    SBX_HOST_ANY = 4,
};

struct sbx_host_rule {
    struct sbx_endpoint host; /* with no port: 80 and 443 */
    unsigned reach;
    bool has_any_port;
    bool is_deny;
    const char *text; /* as it was written */
    const char *origin;
};

struct sbx_host_rules {
    struct sbx_host_rule *items;
    size_t count;
};

enum sbx_host_ground {
    SBX_HOST_ALLOWED,
    SBX_HOST_UNLISTED,
    SBX_HOST_OTHER_PORT, /* `rule` allows the host, on other ports */
    SBX_HOST_DENIED,
    SBX_HOST_PRIVATE, /* the address needs an exact name or a literal, and `rule` is a wildcard */
    SBX_HOST_INWARD,  /* the address needs a literal */
};

struct sbx_host_ruling {
    enum sbx_host_ground ground;
    const struct sbx_host_rule *rule; /* NULL for an unlisted host */
};

/* Returns NULL, or what is wrong. Keeps the pointer to `text`. */
const char *sbx_host_rule_parse(const char *text, bool is_deny, struct sbx_host_rule *rule);

/* With no port: whether the host can be reached on any. */
struct sbx_host_ruling sbx_host_judge(struct sbx_host_rules rules, const struct sbx_endpoint *host);

/* For one of the addresses that `host` resolves to. */
struct sbx_host_ruling sbx_address_judge(struct sbx_host_rules rules,
                                         const struct sbx_endpoint *host,
                                         struct sbx_address address, enum sbx_address_class kind);

bool sbx_host_rules_allow_any(struct sbx_host_rules rules);

#endif
