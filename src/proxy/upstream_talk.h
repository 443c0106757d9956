#ifndef SBX_PROXY_UPSTREAM_TALK_H
#define SBX_PROXY_UPSTREAM_TALK_H

#include "proxy/link.h"

/* Asks the upstream proxy, which is the link's server, for a tunnel to the target. Nothing that it
 * says meanwhile reaches the client, since it might repeat the password. */
void sbx_upstream_open_tunnel(struct sbx_link *link, sbx_tunnel_done *done);

#endif
