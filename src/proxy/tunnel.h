#ifndef SBX_PROXY_TUNNEL_H
#define SBX_PROXY_TUNNEL_H

#include "proxy/link.h"

/* For a link whose server is connected. One server may answer for many names, so the client's first
 * bytes wait until the name in them is judged: a TLS hello's, or on port 80 each request's. */
void sbx_tunnel_begin(struct sbx_link *link);

#endif
