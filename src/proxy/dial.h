/* Gives a link its server. The client's bytes wait meanwhile. `done` may be called at once, and
 * link->why then says what failed. */
#ifndef SBX_PROXY_DIAL_H
#define SBX_PROXY_DIAL_H

#include "proxy/link.h"

/* Judges link->target, looks it up once, judges what came, and dials just that. `is_plain`: for an
 * http:// request, which an upstream proxy may take as it is. */
void sbx_dial(struct sbx_link *link, bool is_plain, sbx_dial_done *done);

/* For a forwarded port: link->target, or else the loopback of the other family. */
void sbx_dial_loopback(struct sbx_link *link, sbx_dial_done *done);

#endif
