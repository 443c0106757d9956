#include "proxy/reception.h"

#include "proxy/answers.h"
#include "proxy/dial.h"
#include "proxy/exchange.h"
#include "proxy/tunnel.h"

#include <string.h>

#define BASIC "basic "

static void on_dialled_for_connect(struct sbx_link *link, enum sbx_dial_outcome outcome)
{
    static const char answer[] = "HTTP/1.1 200 Connection established\r\n\r\n";
    if (outcome != SBX_DIAL_CONNECTED) {
        sbx_answer_outcome(link, outcome);
        return;
    }
    sbx_end_send(&link->client, answer, strlen(answer));
    sbx_tunnel_begin(link);
}

static bool shows_token(const struct sbx_hub *hub, const struct sbx_http_head *head)
{
    const struct sbx_span *value = sbx_http_find(head, "proxy-authorization");
    return !hub->login || (value && sbx_span_starts_with(*value, BASIC) &&
                           sbx_span_is_secret((struct sbx_span){value->data + strlen(BASIC),
                                                                value->size - strlen(BASIC)},
                                              hub->login));
}

static size_t take_http_request(struct sbx_link *link, struct sbx_span bytes)
{
    struct sbx_http_request request;
    size_t skipped;
    if (!sbx_request_read(link, bytes, &request, &skipped))
        return skipped;
    if (!shows_token(link->hub, &request.head)) {
        sbx_answer(link, SBX_HTTP_NEEDS_LOGIN, "sbx wants the user and password in HTTP_PROXY");
    } else if (!request.has_target) {
        sbx_answer(link, SBX_HTTP_BAD_REQUEST, "this is sbx's proxy, which takes whole URLs");
    } else if (!request.is_connect) {
        sbx_exchange_begin(link, &request, take_http_request);
    } else {
        link->target = request.target;
        sbx_dial(link, false, on_dialled_for_connect);
        return request.head.size;
    }
    return 0;
}

static void reply_in_socks(struct sbx_link *link, enum sbx_socks_reply code)
{
    struct sbx_endpoint nowhere = sbx_endpoint_at(sbx_address_from_v4((uint8_t[4]){0}), 0);
    char reply[SBX_LONGEST_SOCKS_REQUEST];
    sbx_end_send(&link->client, reply, sbx_socks_message_write(code, &nowhere, reply));
    if (code == SBX_SOCKS_GRANTED)
        sbx_tunnel_begin(link);
    else
        sbx_link_finish(link);
}

static void on_dialled_for_socks(struct sbx_link *link, enum sbx_dial_outcome outcome)
{
    static const enum sbx_socks_reply replies[] = {
        [SBX_DIAL_CONNECTED] = SBX_SOCKS_GRANTED,
        [SBX_DIAL_FORBIDDEN] = SBX_SOCKS_NOT_ALLOWED,
        [SBX_DIAL_UNREACHABLE] = SBX_SOCKS_UNREACHABLE,
        [SBX_DIAL_TURNED_AWAY] = SBX_SOCKS_CONNECTION_REFUSED,
        [SBX_DIAL_TIMED_OUT] = SBX_SOCKS_UNREACHABLE,
    };
    reply_in_socks(link, replies[outcome]);
}

static size_t take_socks_request(struct sbx_link *link, struct sbx_span bytes)
{
    struct sbx_socks_message request;
    size_t size = 0;
    enum sbx_parsed parsed = sbx_socks_message_parse(bytes, &request, &size);
    if (parsed == SBX_NEEDS_MORE)
        return 0;
    if (parsed == SBX_MALFORMED) {
        reply_in_socks(link, SBX_SOCKS_FAILED);
    } else if (request.code != SBX_SOCKS_CONNECT) {
        reply_in_socks(link, SBX_SOCKS_NO_SUCH_COMMAND);
    } else if (request.problem) {
        reply_in_socks(link, SBX_SOCKS_NOT_ALLOWED);
    } else {
        link->target = request.target;
        sbx_dial(link, false, on_dialled_for_socks);
    }
    return size;
}

static size_t take_socks_login(struct sbx_link *link, struct sbx_span bytes)
{
    const char *token = link->hub->settings.token;
    struct sbx_span password;
    size_t size = 0;
    enum sbx_parsed parsed = sbx_socks_login_parse(bytes, &password, &size);
    if (parsed == SBX_NEEDS_MORE)
        return 0;
    bool is_right = parsed == SBX_PARSED && (!token || sbx_span_is_secret(password, token));
    link->client.take = take_socks_request;
    sbx_end_send(&link->client, (char[]){SBX_SOCKS_LOGIN_VERSION, is_right ? 0 : 1}, 2);
    if (!is_right)
        sbx_link_finish(link);
    return size;
}

static size_t take_socks_greeting(struct sbx_link *link, struct sbx_span bytes)
{
    struct sbx_span methods;
    size_t size;
    if (sbx_socks_methods_parse(bytes, &methods, &size) != SBX_PARSED)
        return 0;
    enum sbx_socks_method method = SBX_SOCKS_NO_METHOD;
    if (!link->hub->settings.token && memchr(methods.data, SBX_SOCKS_NO_LOGIN, methods.size))
        method = SBX_SOCKS_NO_LOGIN;
    else if (memchr(methods.data, SBX_SOCKS_PASSWORD, methods.size))
        method = SBX_SOCKS_PASSWORD;
    link->client.take = method == SBX_SOCKS_NO_LOGIN ? take_socks_request : take_socks_login;
    sbx_end_send(&link->client, (uint8_t[]){SBX_SOCKS_VERSION, (uint8_t)method}, 2);
    if (method == SBX_SOCKS_NO_METHOD)
        sbx_link_finish(link);
    return size;
}

static void on_dialled_for_introduction(struct sbx_link *link, enum sbx_dial_outcome outcome)
{
    if (outcome != SBX_DIAL_CONNECTED)
        sbx_link_abort(link);
    else if (link->dial.passes_urls)
        sbx_exchange_begin_in_tunnel(link);
    else
        sbx_tunnel_begin(link);
}

static sbx_taker take_first_byte;

/* The command could write one itself, and gains nothing by that but a false name in the report. */
static size_t take_introduction(struct sbx_link *link, struct sbx_span bytes)
{
    struct sbx_socks_message request;
    size_t size = 0;
    enum sbx_parsed parsed = sbx_introduction_parse(bytes, link->program, &request, &size);
    if (parsed == SBX_NEEDS_MORE)
        return 0;
    if (parsed == SBX_PARSED && request.code == SBX_SOCKS_NO_TARGET) {
        link->client.take = take_first_byte;
    } else if (parsed == SBX_MALFORMED || request.problem || link->hub->settings.token) {
        sbx_link_abort(link);
    } else {
        link->target = request.target;
        /* By default Squid opens no tunnel to port 80. */
        sbx_dial(link, link->target.port == SBX_PORT_HTTP, on_dialled_for_introduction);
    }
    return size;
}

static size_t take_first_byte(struct sbx_link *link, struct sbx_span bytes)
{
    link->client.take = *bytes.data == SBX_SOCKS_VERSION  ? take_socks_greeting
                        : *bytes.data == SBX_INTRODUCTION ? take_introduction
                                                          : take_http_request;
    return 0;
}

void sbx_receive_client(struct sbx_link *link)
{
    link->client.take = take_first_byte;
}

static void on_dialled_for_port(struct sbx_link *link, enum sbx_dial_outcome outcome)
{
    if (outcome != SBX_DIAL_CONNECTED) {
        sbx_link_abort(link);
        return;
    }
    link->client.take = sbx_pass_to_server;
    link->server.take = sbx_pass_to_client;
    sbx_link_allow_time(link, SBX_NO_LIMIT, false);
}

void sbx_receive_forwarded(struct sbx_link *link)
{
    sbx_dial_loopback(link, on_dialled_for_port);
}
