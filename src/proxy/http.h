/* HTTP/1, as strictly as RFC 9112 allows: what a server could read in another way is malformed. */
#ifndef SBX_PROXY_HTTP_H
#define SBX_PROXY_HTTP_H

#include "policy/endpoint.h"
#include "proxy/http_body.h"

#define SBX_MOST_HTTP_FIELDS 256

struct sbx_http_field {
    struct sbx_span name;
    struct sbx_span value;
};

/* Its spans point into the bytes that were parsed. */
struct sbx_http_head {
    size_t size;
    struct sbx_span first_line;
    struct sbx_http_field fields[SBX_MOST_HTTP_FIELDS];
    size_t count;
    struct sbx_http_body body;
    const char *problem; /* if it is malformed */
    bool is_too_long;
};

struct sbx_http_request {
    struct sbx_http_head head;
    struct sbx_span method;
    struct sbx_span version;
    bool is_connect;
    bool has_target; /* a CONNECT, or a whole URL */
    struct sbx_endpoint target;
    struct sbx_span path; /* may be empty, or start with its query */
    bool has_host;
    struct sbx_endpoint host; /* of the Host field */
};

struct sbx_http_response {
    struct sbx_http_head head;
    unsigned status;
};

enum sbx_parsed sbx_http_request_parse(struct sbx_span bytes, struct sbx_http_request *request);
enum sbx_parsed sbx_http_response_parse(struct sbx_span bytes, struct sbx_http_response *response);

/* The first field of that name, which is in lower case; or NULL. */
const struct sbx_span *sbx_http_find(const struct sbx_http_head *head, const char *name);

#endif
