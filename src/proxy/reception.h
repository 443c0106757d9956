/* What a new client may say, and what comes of it. */
#ifndef SBX_PROXY_RECEPTION_H
#define SBX_PROXY_RECEPTION_H

#include "proxy/link.h"

/* The first byte tells HTTP, SOCKS5 and the broker's introduction apart. */
void sbx_receive_client(struct sbx_link *link);

/* For a forwarded port, which link->target names. */
void sbx_receive_forwarded(struct sbx_link *link);

#endif
