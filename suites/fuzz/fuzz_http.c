/* A client's request with its body, and a server's response. */
#include "fuzz/endpoint_check.h"
#include "proxy/http.h"

/* A body ends at the same byte, however its bytes are cut up. */
static void check_body(const struct sbx_http_head *head, struct sbx_span bytes)
{
    struct sbx_span rest = {bytes.data + head->size, bytes.size - head->size};
    struct sbx_http_body whole = head->body, in_parts = head->body;
    size_t used = 0;
    while (used < rest.size &&
           sbx_http_body_scan(&in_parts, (struct sbx_span){rest.data + used, 1}))
        used++;
    if (sbx_http_body_scan(&whole, rest) != used || whole.state != in_parts.state)
        abort();
}

static void check_no_line_end(struct sbx_span part)
{
    for (size_t i = 0; i < part.size; i++)
        if (!part.data[i] || part.data[i] == '\r' || part.data[i] == '\n')
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sbx_span bytes = {(const char *)data, size};
    struct sbx_http_request request;
    struct sbx_http_response response;
    if (sbx_http_response_parse(bytes, &response) == SBX_PARSED)
        check_body(&response.head, bytes);
    if (sbx_http_request_parse(bytes, &request) != SBX_PARSED)
        return 0;
    if (request.has_target)
        check_endpoint(&request.target);
    if (request.has_host)
        check_endpoint(&request.host);
    check_no_line_end(request.path);
    for (size_t i = 0; i < request.head.count; i++) {
        check_no_line_end(request.head.fields[i].name);
        check_no_line_end(request.head.fields[i].value);
    }
    check_body(&request.head, bytes);
    bytes.size = request.head.size - 1;
    if (sbx_http_request_parse(bytes, &request) != SBX_NEEDS_MORE)
        abort();
    return 0;
}
