/* Why a host is refused, for the proxy's answer, the denial report and `sbx explain`. */
#ifndef SBX_POLICY_HOST_WORDS_H
#define SBX_POLICY_HOST_WORDS_H

#include "base/arena.h"
#include "policy/hosts.h"

struct sbx_host_refusal {
    const char *because;
    const char *rule; /* the narrowest --allow-host that would lift it; NULL: none is offered */
    bool is_delicate; /* that rule opens this machine, or its network */
};

/* With where it was written. */
const char *sbx_host_rule_word(struct sbx_arena *arena, const struct sbx_host_rule *rule);

/* For a host that sbx_host_judge does not allow. */
struct sbx_host_refusal sbx_host_refusal(struct sbx_arena *arena, struct sbx_host_rules rules,
                                         const struct sbx_endpoint *host);

/* For an address that sbx_address_judge does not allow. */
struct sbx_host_refusal sbx_address_refusal(struct sbx_arena *arena, struct sbx_host_rules rules,
                                            const struct sbx_endpoint *host,
                                            struct sbx_address address,
                                            enum sbx_address_class kind);

#endif
