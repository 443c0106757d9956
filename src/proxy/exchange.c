#include "proxy/exchange.h"

#include "proxy/answers.h"
#include "proxy/dial.h"
#include "proxy/gate.h"

#include <stdio.h>
#include <string.h>

#define SWITCHING_PROTOCOLS 101

static size_t take_unasked(struct sbx_link *link, struct sbx_span bytes)
{
    sbx_link_finish(link);
    return bytes.size;
}

/* The server closes once it has answered, and the client then asks on a new connection. */
static size_t take_stranded_request(struct sbx_link *link, struct sbx_span bytes)
{
    sbx_end_shut(&link->server);
    return bytes.size;
}

static void await_response(struct sbx_link *link)
{
    if (link->exchange.request.state == SBX_BODY_ENDED)
        link->client.take = link->exchange.is_unframed ? take_stranded_request : NULL;
}

/* The client may well understand it. No further request is passed on. */
static void pass_unframed(struct sbx_link *link)
{
    link->exchange.is_unframed = true;
    link->server.take = sbx_pass_to_client;
    await_response(link);
}

/* Passes on the first line, and keeps the client from using the connection again. */
static size_t announce_close(struct sbx_link *link, struct sbx_span bytes)
{
    const char *line_end = memchr(bytes.data, '\n', bytes.size);
    if (!line_end || !sbx_span_starts_with(bytes, "http/1."))
        return 0;
    struct sbx_span line = {bytes.data, (size_t)(line_end - bytes.data) + 1};
    sbx_pass_to_client(link, line);
    sbx_pass_to_client(link, sbx_span_of("Connection: close\r\n"));
    return line.size;
}

static size_t pass_response(struct sbx_link *link, struct sbx_span bytes, size_t head_size)
{
    struct sbx_exchange *exchange = &link->exchange;
    struct sbx_span body = {bytes.data + head_size, bytes.size - head_size};
    size_t used = head_size + sbx_http_body_scan(&exchange->response, body);
    sbx_end_send(&link->client, bytes.data, used);
    if (exchange->response.state == SBX_BODY_MALFORMED)
        pass_unframed(link);
    if (exchange->response.state != SBX_BODY_ENDED)
        return used;
    /* After an early answer, the server and sbx may disagree on where the next request starts. */
    if (exchange->request.state != SBX_BODY_ENDED || used < bytes.size) {
        sbx_link_finish(link);
        return used;
    }
    link->is_at_rest = true;
    link->server.take = take_unasked;
    link->client.take = exchange->next_request;
    if (!link->client.unfinished)
        sbx_link_allow_time(link, link->hub->settings.limits.patience_ms, false);
    return used;
}

static size_t take_response_body(struct sbx_link *link, struct sbx_span bytes)
{
    return pass_response(link, bytes, 0);
}

/* Squid's error pages have quoted the request, with the password in it. An answer that sbx cannot
 * read may be such a page. */
static bool refuses_upstreams_page(struct sbx_link *link, enum sbx_parsed parsed,
                                   const struct sbx_http_response *response)
{
    if (!link->dial.passes_urls)
        return false;
    const char *variable = link->dial.upstream->variable;
    if (parsed == SBX_MALFORMED)
        snprintf(link->why, sizeof link->why, "sbx cannot read the answer of the proxy in %s: %s",
                 variable, response->head.problem);
    else if (response->status == SBX_HTTP_NEEDS_LOGIN ||
             sbx_http_find(&response->head, "x-squid-error"))
        snprintf(link->why, sizeof link->why, "the proxy in %s answered sbx with status %u",
                 variable, response->status);
    else
        return false;
    sbx_answer(link, SBX_HTTP_BAD_GATEWAY, link->why);
    return true;
}

static size_t take_response(struct sbx_link *link, struct sbx_span bytes)
{
    struct sbx_exchange *exchange = &link->exchange;
    struct sbx_http_response response;
    enum sbx_parsed parsed = sbx_http_response_parse(bytes, &response);
    if (parsed == SBX_NEEDS_MORE || refuses_upstreams_page(link, parsed, &response))
        return 0;
    if (parsed == SBX_MALFORMED) {
        pass_unframed(link);
        return announce_close(link, bytes);
    }
    if (response.status == SWITCHING_PROTOCOLS) {
        link->server.take = sbx_pass_to_client;
        if (exchange->wants_upgrade && exchange->request.state == SBX_BODY_ENDED)
            link->client.take = sbx_pass_to_server;
        return 0;
    }
    if (response.status < 200)
        return sbx_pass_to_client(link, (struct sbx_span){bytes.data, response.head.size});
    exchange->response =
        exchange->expects_no_body ? (struct sbx_http_body){SBX_BODY_ENDED} : response.head.body;
    link->server.take = take_response_body;
    return pass_response(link, bytes, response.head.size);
}

static size_t take_request_body(struct sbx_link *link, struct sbx_span bytes)
{
    struct sbx_http_body *body = &link->exchange.request;
    size_t used = sbx_http_body_scan(body, bytes);
    if (body->state == SBX_BODY_MALFORMED) {
        sbx_link_abort(link);
        return 0;
    }
    await_response(link);
    return sbx_pass_to_server(link, (struct sbx_span){bytes.data, used});
}

/* HTTP/2 and TLS would let the client name another host where sbx cannot see it. */
static bool is_withheld(struct sbx_http_field field)
{
    return sbx_span_starts_with(field.name, "proxy-") ||
           (sbx_span_is(field.name, "upgrade") && !sbx_span_is(field.value, "websocket") &&
            !sbx_span_is(field.value, "tcp") && !sbx_span_is(field.value, "spdy/3.1"));
}

static void add(struct sbx_arena *arena, struct sbx_buffer *head, struct sbx_span first,
                const char *then)
{
    sbx_buffer_add(arena, head, first.data, first.size);
    sbx_buffer_add_text(arena, head, then);
}

static void send_head(struct sbx_link *link, const struct sbx_http_request *request)
{
    struct sbx_arena arena = {0};
    struct sbx_buffer head = {0};
    struct sbx_endpoint target = link->target;
    char authority[SBX_ENDPOINT_TEXT_SIZE];
    bool has_path = request->path.size && *request->path.data != '?';
    target.port = target.port == SBX_PORT_HTTP ? 0 : target.port;
    sbx_endpoint_format(&target, authority);
    add(&arena, &head, request->method, link->dial.passes_urls ? " http://" : " ");
    add(&arena, &head, sbx_span_of(link->dial.passes_urls ? authority : ""), has_path ? "" : "/");
    add(&arena, &head, request->path, " ");
    add(&arena, &head, request->version, "\r\n");
    if (!request->has_host)
        sbx_buffer_add_text(&arena, &head, sbx_format(&arena, "Host: %s\r\n", authority));
    link->exchange.wants_upgrade = false;
    for (size_t i = 0; i < request->head.count; i++) {
        struct sbx_http_field field = request->head.fields[i];
        if (is_withheld(field))
            continue;
        link->exchange.wants_upgrade |= sbx_span_is(field.name, "upgrade");
        add(&arena, &head, field.name, ": ");
        add(&arena, &head, field.value, "\r\n");
    }
    add(&arena, &head, sbx_span_of(link->dial.passes_urls ? link->dial.upstream->login_line : ""),
        "\r\n");
    sbx_end_send(&link->server, head.data, head.size);
    sbx_arena_free(&arena);
}

/* These are the bytes that were judged, and the server is the one that they name. */
static size_t take_judged_request(struct sbx_link *link, struct sbx_span bytes)
{
    struct sbx_http_request request;
    size_t skipped;
    if (!sbx_request_read(link, bytes, &request, &skipped))
        return skipped;
    link->is_at_rest = false;
    link->exchange.request = request.head.body;
    link->exchange.expects_no_body = sbx_span_is(request.method, "head");
    link->client.take = request.head.body.state == SBX_BODY_ENDED ? NULL : take_request_body;
    link->server.take = take_response;
    sbx_link_allow_time(link, link->hub->settings.limits.idle_ms, true);
    send_head(link, &request);
    return request.head.size;
}

static void on_dialled(struct sbx_link *link, enum sbx_dial_outcome outcome)
{
    if (outcome == SBX_DIAL_CONNECTED)
        link->client.take = take_judged_request;
    else
        sbx_answer_outcome(link, outcome);
}

static bool admits(struct sbx_link *link, const struct sbx_http_request *request)
{
    if (!sbx_gate_admits_host(link, &link->target, NULL) ||
        (request->has_target && !sbx_gate_admits_host(link, &request->target, "the URL's host")) ||
        (request->has_host && !sbx_gate_admits_host(link, &request->host, "the Host header")))
        return false;
    if (request->is_connect)
        sbx_gate_refuse(link, "a tunnel cannot be opened inside another");
    else if (sbx_span_is(request->method, "trace"))
        sbx_gate_refuse(link, "TRACE could show an upstream proxy's password");
    else
        return true;
    return false;
}

void sbx_exchange_begin(struct sbx_link *link, const struct sbx_http_request *request,
                        sbx_taker *next_request)
{
    bool is_same = link->server.is_connected && link->target.port == request->target.port &&
                   sbx_equal(link->target.name, request->target.name);
    link->target = request->target;
    link->exchange.next_request = next_request;
    if (link->client.is_shut || link->server.has_ended)
        sbx_link_finish(link);
    else if (!admits(link, request))
        sbx_answer_outcome(link, SBX_DIAL_FORBIDDEN);
    else if (is_same)
        link->client.take = take_judged_request;
    else
        sbx_dial(link, true, on_dialled);
}

static size_t take_request_in_tunnel(struct sbx_link *link, struct sbx_span bytes)
{
    struct sbx_http_request request;
    size_t skipped;
    if (!sbx_request_read(link, bytes, &request, &skipped))
        return skipped;
    if (admits(link, &request))
        link->client.take = take_judged_request;
    else
        sbx_answer_outcome(link, SBX_DIAL_FORBIDDEN);
    return 0;
}

void sbx_exchange_begin_in_tunnel(struct sbx_link *link)
{
    link->client.take = link->exchange.next_request = take_request_in_tunnel;
}
