/* Holds a link to the rules. Each refusal is recorded, and worded in link->why. */
#ifndef SBX_PROXY_GATE_H
#define SBX_PROXY_GATE_H

#include "proxy/link.h"

/* `role` is NULL for the target. Otherwise it says where else the client has named a host, which is
 * judged with the target's port. */
bool sbx_gate_admits_host(struct sbx_link *link, const struct sbx_endpoint *host, const char *role);

/* All that the target resolves to: a name with one inward address is not to be trusted. */
bool sbx_gate_admits_addresses(struct sbx_link *link, struct sbx_addresses found);

/* For what no rule could allow. */
void sbx_gate_refuse(struct sbx_link *link, const char *because);

#endif
