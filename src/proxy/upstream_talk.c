#include "proxy/upstream_talk.h"

#include "proxy/http.h"

#include <stdio.h>
#include <string.h>

#define GARBLED "its answer makes no sense"

static void conclude(struct sbx_link *link, const char *problem)
{
    link->server.take = NULL;
    link->dial.on_tunnel(link, problem);
}

static size_t take_http_answer(struct sbx_link *link, struct sbx_span bytes)
{
    struct sbx_http_response response;
    enum sbx_parsed parsed = sbx_http_response_parse(bytes, &response);
    char problem[sizeof "it answered with status 4294967295"] = GARBLED;
    if (parsed == SBX_NEEDS_MORE)
        return 0;
    if (parsed == SBX_PARSED)
        snprintf(problem, sizeof problem, "it answered with status %u", response.status);
    conclude(link, parsed == SBX_PARSED && response.status / 100 == 2 ? NULL : problem);
    return response.head.size;
}

static size_t take_socks_reply(struct sbx_link *link, struct sbx_span bytes)
{
    struct sbx_socks_message reply;
    size_t size = 0;
    enum sbx_parsed parsed = sbx_socks_message_parse(bytes, &reply, &size);
    if (parsed == SBX_NEEDS_MORE)
        return 0;
    conclude(link, parsed == SBX_MALFORMED           ? GARBLED
                   : reply.code != SBX_SOCKS_GRANTED ? "it refused, or could not connect"
                                                     : NULL);
    return size;
}

static void send_socks_request(struct sbx_link *link)
{
    char request[SBX_LONGEST_SOCKS_REQUEST];
    link->server.take = take_socks_reply;
    sbx_end_send(&link->server, request,
                 sbx_socks_message_write(SBX_SOCKS_CONNECT, &link->target, request));
}

static size_t take_socks_login_answer(struct sbx_link *link, struct sbx_span bytes)
{
    if (bytes.size < 2)
        return 0;
    if (bytes.data[1] == 0)
        send_socks_request(link);
    else
        conclude(link, "it refused the password");
    return 2;
}

static void send_socks_login(struct sbx_link *link)
{
    const char *words[] = {link->dial.upstream->user, link->dial.upstream->password};
    char login[1 + 2 * (1 + UINT8_MAX)] = {SBX_SOCKS_LOGIN_VERSION};
    size_t size = 1;
    for (size_t i = 0; i < SBX_COUNT(words); i++) {
        struct sbx_span word = sbx_span_of(words[i]);
        login[size++] = (char)word.size;
        memcpy(login + size, word.data, word.size);
        size += word.size;
    }
    link->server.take = take_socks_login_answer;
    sbx_end_send(&link->server, login, size);
}

static size_t take_socks_method(struct sbx_link *link, struct sbx_span bytes)
{
    if (bytes.size < 2)
        return 0;
    if (bytes.data[0] != SBX_SOCKS_VERSION)
        conclude(link, GARBLED);
    else if (bytes.data[1] == SBX_SOCKS_NO_LOGIN)
        send_socks_request(link);
    else if (bytes.data[1] == SBX_SOCKS_PASSWORD && link->dial.upstream->user)
        send_socks_login(link);
    else
        conclude(link, "it wants a login that sbx does not have");
    return 2;
}

void sbx_upstream_open_tunnel(struct sbx_link *link, sbx_tunnel_done *done)
{
    const struct sbx_upstream *upstream = link->dial.upstream;
    link->dial.on_tunnel = done;
    if (upstream->is_socks) {
        const char greeting[] = {SBX_SOCKS_VERSION, upstream->user ? 2 : 1, SBX_SOCKS_NO_LOGIN,
                                 SBX_SOCKS_PASSWORD};
        link->server.take = take_socks_method;
        sbx_end_send(&link->server, greeting, 2 + (size_t)greeting[1]);
        return;
    }
    struct sbx_arena arena = {0};
    char target[SBX_ENDPOINT_TEXT_SIZE];
    sbx_endpoint_format(&link->target, target);
    const char *request = sbx_format(&arena, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", target,
                                     target, upstream->login_line);
    link->server.take = take_http_answer;
    sbx_end_send(&link->server, request, strlen(request));
    sbx_arena_free(&arena);
}
