/* A decoy network: namespaces with no way out, in which one process of the harness is every other
 * host, the resolver and a proxy. */
#ifndef SBX_VERIFY_LINUX_NETWORK_H
#define SBX_VERIFY_LINUX_NETWORK_H

#include "base/error.h"
#include "verify/site.h"

#define SBX_NETWORK_RESOLVER "192.0.2.53"

enum {
    SBX_NETWORK_UPSTREAM_PORT = 8119
};

/* network_namespace.c. For a forked child, which keeps its settings in `folder`. */
bool sbx_network_make(struct sbx_arena *arena, const char *folder, struct sbx_error *err);
/* For a forked child too. `maker` is a pidfd. */
bool sbx_network_join(int maker);

/* network_servers.c. Returns only if a server cannot start. Once all have, and after each byte from
 * the channel, it sends a packet there: "+" and what has touched the site. */
bool sbx_network_serve(struct sbx_site *site, int channel, struct sbx_error *err);

/* network_resolver.c. Answers one query. */
void sbx_network_resolve(struct sbx_site *site, int socket);

#endif
