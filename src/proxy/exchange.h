/* Plain HTTP. Requests go one at a time, and each is judged, so both bodies are followed to their
 * ends. */
#ifndef SBX_PROXY_EXCHANGE_H
#define SBX_PROXY_EXCHANGE_H

#include "proxy/http.h"
#include "proxy/link.h"

/* For a request with a whole URL, whose bytes the taker must leave unused. When its response has
 * ended, the client's taker is `next_request`. */
void sbx_exchange_begin(struct sbx_link *link, const struct sbx_http_request *request,
                        sbx_taker *next_request);

/* Holds the rest of an open tunnel to HTTP. */
void sbx_exchange_begin_in_tunnel(struct sbx_link *link);

#endif
