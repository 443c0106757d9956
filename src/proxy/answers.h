/* The proxy's own answers in HTTP. Each ends the link. */
#ifndef SBX_PROXY_ANSWERS_H
#define SBX_PROXY_ANSWERS_H

#include "proxy/http.h"
#include "proxy/link.h"

enum sbx_http_status {
    SBX_HTTP_BAD_REQUEST = 400,
    SBX_HTTP_FORBIDDEN = 403,
    SBX_HTTP_NEEDS_LOGIN = 407,
    SBX_HTTP_HEAD_TOO_LONG = 431,
    SBX_HTTP_BAD_GATEWAY = 502,
    SBX_HTTP_UNAVAILABLE = 503,
    SBX_HTTP_GATEWAY_TIMEOUT = 504,
};

void sbx_answer(struct sbx_link *link, enum sbx_http_status status, const char *text);

/* For a dial that failed. */
void sbx_answer_outcome(struct sbx_link *link, enum sbx_dial_outcome outcome);

/* True for a whole request. Otherwise it has answered a malformed one, or *used is what can be
 * skipped. */
bool sbx_request_read(struct sbx_link *link, struct sbx_span bytes,
                      struct sbx_http_request *request, size_t *used);

#endif
