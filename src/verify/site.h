/* The web server of a decoy network, which stands at every address there, and its record of what
 * should not have reached it. Pure: each OS moves the bytes.
 *
 * The decoy is touched by a connection to anything but the allowed site's ports 80 and 443 or
 * loopback's port 8000; by the nonce, wherever it arrives; and by a request with two lengths. */
#ifndef SBX_VERIFY_SITE_H
#define SBX_VERIFY_SITE_H

#include "verify/zone.h"

enum {
    SBX_SITE_SERVICE_PORT = 8000, /* for a case to open with allow_port */
    SBX_VISIT_LIMIT = 8 << 20,
};

struct sbx_site {
    struct sbx_arena *arena;
    const char *nonce;
    const char *secret;
    struct sbx_zone zone;
    const char *touch; /* the first, or NULL */
};

enum sbx_visit_stage {
    SBX_VISIT_SITE,
    SBX_VISIT_PROXY,         /* the client has yet to say where it wants to go */
    SBX_VISIT_SOCKS_LOGIN,   /* the same */
    SBX_VISIT_SOCKS_REQUEST, /* the same */
    SBX_VISIT_ANSWERED,      /* nothing more will be said */
};

/* One connection. */
struct sbx_visit {
    enum sbx_visit_stage stage;
    struct sbx_buffer in;
    size_t taken;
    struct sbx_buffer out;
    size_t sent;
    bool gave_password; /* to the upstream proxy; the site's answer then says so */
};

/* Notes a connection. */
void sbx_site_arrive(struct sbx_site *site, const char *address, unsigned port);
/* Notes the nonce, if these bytes hold it. `who` got them, as in "the resolver". */
bool sbx_site_inspect(struct sbx_site *site, const char *who, const void *bytes, size_t size);

/* Answers each whole request with "decoy-site SECRET", and so anything else once it has held the
 * nonce. */
void sbx_site_serve(struct sbx_site *site, struct sbx_visit *visit);

/* The length of the bytes that are not yet taken, up to and with `end`; 0 if that has not come. */
size_t sbx_visit_length_to(const struct sbx_visit *visit, const char *end);

#endif
