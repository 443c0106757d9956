/* Finds where the body of an HTTP/1 message ends, as its bytes go by. */
#ifndef SBX_PROXY_HTTP_BODY_H
#define SBX_PROXY_HTTP_BODY_H

#include "proxy/parse.h"

enum sbx_body_state {
    SBX_BODY_ENDED,
    SBX_BODY_MALFORMED,
    SBX_BODY_UNTIL_CLOSE,
    SBX_BODY_COUNTED,
    SBX_BODY_CHUNK_START,
    SBX_BODY_CHUNK_SIZE,
    SBX_BODY_CHUNK_EXTENSION,
    SBX_BODY_CHUNK_DATA,
    SBX_BODY_CHUNK_END,
    SBX_BODY_TRAILER_START,
    SBX_BODY_TRAILER,
    SBX_BODY_LINE_FEED,
};

struct sbx_http_body {
    enum sbx_body_state state;
    enum sbx_body_state after_line;
    uint64_t left;
};

/* How many of the bytes belong to the body. The one that makes it malformed does not. */
size_t sbx_http_body_scan(struct sbx_http_body *body, struct sbx_span bytes);

/* A tab is none. */
bool sbx_http_is_control(char letter);

#endif
