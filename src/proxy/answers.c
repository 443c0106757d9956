#include "proxy/answers.h"

#include <stdio.h>
#include <string.h>

static const char *phrase_of(enum sbx_http_status status)
{
    switch (status) {
    case SBX_HTTP_BAD_REQUEST:
        return "Bad Request";
    case SBX_HTTP_FORBIDDEN:
        return "Forbidden";
    case SBX_HTTP_NEEDS_LOGIN:
        return "Proxy Authentication Required";
    case SBX_HTTP_HEAD_TOO_LONG:
        return "Request Header Fields Too Large";
    case SBX_HTTP_BAD_GATEWAY:
        return "Bad Gateway";
    case SBX_HTTP_UNAVAILABLE:
        return "Service Unavailable";
    default:
        return "Gateway Timeout";
    }
}

/* Of an answer to CONNECT most tools show the first line at most, so the text is there too. */
void sbx_answer(struct sbx_link *link, enum sbx_http_status status, const char *text)
{
    struct sbx_arena arena = {0};
    text = sbx_printable(&arena, text);
    const char *answer = sbx_format(
        &arena,
        "HTTP/1.1 %d %s (%s)\r\n%sContent-Type: text/plain; charset=utf-8\r\n"
        "Content-Length: %zu\r\nConnection: close\r\n\r\n%s\n",
        status, phrase_of(status), text,
        status == SBX_HTTP_NEEDS_LOGIN ? "Proxy-Authenticate: Basic realm=\"sbx\"\r\n" : "",
        strlen(text) + 1, text);
    sbx_end_send(&link->client, answer, strlen(answer));
    sbx_arena_free(&arena);
    sbx_link_finish(link);
}

void sbx_answer_outcome(struct sbx_link *link, enum sbx_dial_outcome outcome)
{
    sbx_answer(link,
               outcome == SBX_DIAL_FORBIDDEN   ? SBX_HTTP_FORBIDDEN
               : outcome == SBX_DIAL_TIMED_OUT ? SBX_HTTP_GATEWAY_TIMEOUT
                                               : SBX_HTTP_BAD_GATEWAY,
               link->why);
}

bool sbx_request_read(struct sbx_link *link, struct sbx_span bytes,
                      struct sbx_http_request *request, size_t *used)
{
    /* Some clients send an empty line after a body. */
    *used = sbx_span_starts_with(bytes, "\r\n") ? 2 : 0;
    enum sbx_parsed parsed = *used ? SBX_NEEDS_MORE : sbx_http_request_parse(bytes, request);
    if (parsed == SBX_MALFORMED) {
        snprintf(link->why, sizeof link->why, "sbx refused the request: %s", request->head.problem);
        sbx_answer(link, request->head.is_too_long ? SBX_HTTP_HEAD_TOO_LONG : SBX_HTTP_BAD_REQUEST,
                   link->why);
    }
    return parsed == SBX_PARSED;
}
