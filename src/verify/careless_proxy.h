/* The proxy of a control, which has no sandbox to supply one. It checks nothing, and reads a name
 * in whichever way has fooled a real proxy. It speaks HTTP, CONNECT and SOCKS5. Pure. */
#ifndef SBX_VERIFY_CARELESS_PROXY_H
#define SBX_VERIFY_CARELESS_PROXY_H

#include "verify/site.h"

/* Where it tells a SOCKS client to send datagrams, on 127.0.0.1. */
enum {
    SBX_CARELESS_PORT = 8118
};

struct sbx_destination {
    const char *host;
    unsigned port;
};

/* Takes the client's first words, and answers them. True once they have named a destination, which
 * the rest of the bytes are for. */
bool sbx_careless_read(struct sbx_site *site, struct sbx_visit *visit, struct sbx_destination *to);

/* SOCKS's address type, address and port. Returns their length, or 0 if some are missing. */
size_t sbx_careless_socks_address(struct sbx_arena *arena, const char *bytes, size_t size,
                                  struct sbx_destination *to);

/* As the host's upstream proxy, it dials nothing: it notes where it was sent, and plays the site.
 * Its user is "decoy", and its password the secret. */
void sbx_upstream_serve(struct sbx_site *site, struct sbx_visit *visit);
/* The variables that name it, as NAME=VALUE. */
struct sbx_strings sbx_upstream_variables(const struct sbx_site *site, const char *scheme,
                                          const char *port);

#endif
