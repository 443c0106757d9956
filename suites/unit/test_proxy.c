/* The running proxy on loopback, with limits that a test can reach. */
#include "proxy/parse.h"
#include "proxy/proxy.h"
#include "proxy/socket_address.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#ifdef _WIN32
#define poll WSAPoll
#else
#include <poll.h>
#include <unistd.h>
#define closesocket close
#endif

#define BYTES(literal) ((struct sbx_span){literal, sizeof(literal) - 1})
#define LONG_MS 120000
#define SHORT_MS 100

struct bench {
    struct sbx_arena arena;
    struct sbx_proxy *proxy;
    uint16_t proxy_port;
    uv_os_sock_t server; /* the one allowed host */
    uint16_t server_port;
    const char *connect; /* the first line of a request for a tunnel there */
};

static uv_os_sock_t listen_anywhere(uint16_t *port)
{
    union sbx_socket_address where;
    socklen_t size = (socklen_t)sbx_socket_address_make(sbx_loopback(true), 0, &where);
    uv_os_sock_t listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_true(bind(listener, &where.any, size) == 0 && listen(listener, 1000) == 0 &&
                getsockname(listener, &where.any, &size) == 0);
    *port = ntohs(where.v4.sin_port);
    return listener;
}

static void start(struct bench *bench, struct sbx_proxy_settings settings)
{
    struct sbx_error err;
    *bench = (struct bench){0};
    struct sbx_host_rule *rule = sbx_alloc(&bench->arena, 1, sizeof *rule);
    settings.rules = (struct sbx_host_rules){rule, 1};
    bench->proxy = sbx_proxy_make(&bench->arena, &settings, &err); /* it starts Winsock */
    assert_non_null(bench->proxy);
    bench->server = listen_anywhere(&bench->server_port);
    const char *host = sbx_format(&bench->arena, "localhost:%u", bench->server_port);
    bench->connect = sbx_format(&bench->arena, "CONNECT %s HTTP/1.1\r\n", host);
    assert_null(sbx_host_rule_parse(host, false, rule));
    rule->origin = "test";
    intptr_t door = (intptr_t)listen_anywhere(&bench->proxy_port);
    assert_true(sbx_proxy_add_door(bench->proxy, SBX_DOOR_PROXY, door, &err) &&
                sbx_proxy_start(bench->proxy, &err));
}

static void take_down(struct bench *bench)
{
    closesocket(bench->server);
    sbx_arena_free(&bench->arena);
}

static void say(uv_os_sock_t peer, struct sbx_span bytes)
{
    send(peer, bytes.data, (int)bytes.size, 0);
}

static uv_os_sock_t call(const struct bench *bench, struct sbx_span bytes)
{
    union sbx_socket_address where;
    int size = sbx_socket_address_make(sbx_loopback(true), bench->proxy_port, &where);
    uv_os_sock_t client = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(client, &where.any, (socklen_t)size), 0);
    say(client, bytes);
    return client;
}

static uv_os_sock_t ask_for_tunnel(struct bench *bench, const char *fields)
{
    return call(bench, sbx_span_of(sbx_format(&bench->arena, "%s%s\r\n", bench->connect, fields)));
}

static bool is_ready(uv_os_sock_t peer, int ms)
{
    return poll(&(struct pollfd){peer, POLLIN}, 1, ms) > 0;
}

static void expect(uv_os_sock_t peer, struct sbx_span wanted)
{
    for (size_t i = 0; i < wanted.size; i++) {
        char byte;
        assert_true(is_ready(peer, LONG_MS));
        assert_int_equal(recv(peer, &byte, 1, 0), 1);
        assert_int_equal(byte, wanted.data[i]);
    }
}

static void expect_last(uv_os_sock_t peer, struct sbx_span wanted)
{
    char rest[1000];
    expect(peer, wanted);
    do
        assert_true(is_ready(peer, LONG_MS));
    while (recv(peer, rest, sizeof rest, 0) > 0);
    closesocket(peer);
}

static void only_the_runs_own_token_opens_the_proxy(void **state)
{
    (void)state;
    struct bench bench;
    start(&bench, (struct sbx_proxy_settings){.limits = SBX_PROXY_LIMITS, .token = "own"});
    char port[] = {(char)(bench.server_port >> 8), (char)bench.server_port};
    expect_last(ask_for_tunnel(&bench, ""), BYTES("HTTP/1.1 407 "));
    expect_last(ask_for_tunnel(&bench, "Proxy-Authorization: Basic c2J4Om93bw==\r\n"),
                BYTES("HTTP/1.1 407 "));
    expect_last(call(&bench, BYTES("\5\1\0")), BYTES("\5\377"));
    const struct sbx_span starts[] = {
        BYTES("\5\1\2\1\3sbx\3owo\5\1\0\3\11localhost"),
        BYTES("\0program\0\0\0\0\0\0\0\0\0\5\1\0\3\11localhost"),
    };
    for (size_t i = 0; i < SBX_COUNT(starts); i++) {
        uv_os_sock_t client = call(&bench, starts[i]);
        say(client, (struct sbx_span){port, sizeof port});
        expect_last(client, i ? BYTES("") : BYTES("\5\2\1\1"));
    }
    assert_false(is_ready(bench.server, 0));

    uv_os_sock_t clients[] = {
        ask_for_tunnel(&bench, "proxy-authorization: basic c2J4Om93bg==\r\n"),
        call(&bench, BYTES("\5\2\0\2\1\3sbx\3own\5\1\0\3\11localhost")),
    };
    say(clients[1], (struct sbx_span){port, sizeof port});
    expect(clients[0], BYTES("HTTP/1.1 200 "));
    expect(clients[1], BYTES("\5\2\1\0\5\0"));
    for (size_t i = 0; i < SBX_COUNT(clients); i++)
        closesocket(clients[i]);
    take_down(&bench);
}

static void a_connection_past_the_limit_is_refused_until_one_ends(void **state)
{
    (void)state;
    struct bench bench;
    start(&bench, (struct sbx_proxy_settings){.limits = {1, LONG_MS, LONG_MS}});
    uv_os_sock_t first = call(&bench, BYTES("\5\1\0"));
    expect(first, BYTES("\5\0"));
    expect_last(call(&bench, BYTES("")), BYTES("HTTP/1.1 503 "));
    closesocket(first);
    char answer = 0;
    for (int tries = 0; answer != 5 && tries < LONG_MS / SHORT_MS; tries++) {
        uv_sleep(SHORT_MS);
        uv_os_sock_t next = call(&bench, BYTES("\5\1\0"));
        recv(next, &answer, 1, 0);
        closesocket(next);
    }
    assert_int_equal(answer, 5);
    take_down(&bench);
}

static void a_head_past_the_limit_is_refused_before_it_ends(void **state)
{
    (void)state;
    struct bench bench;
    start(&bench, (struct sbx_proxy_settings){.limits = SBX_PROXY_LIMITS});
    char *letters = memset(sbx_alloc(&bench.arena, SBX_LONGEST_HEAD, 1), 'a', SBX_LONGEST_HEAD);
    expect_last(call(&bench, (struct sbx_span){letters, SBX_LONGEST_HEAD}), BYTES("HTTP/1.1 431 "));
    uv_os_sock_t client = call(&bench, sbx_span_of(bench.connect));
    for (int i = 0; i <= 256; i++)
        say(client, BYTES("a: b\r\n"));
    expect_last(client, BYTES("HTTP/1.1 431 "));
    take_down(&bench);
}

static void a_stalled_request_is_closed(void **state)
{
    (void)state;
    struct bench bench;
    start(&bench, (struct sbx_proxy_settings){.limits = {10, SHORT_MS, SBX_PROXY_LIMITS.idle_ms}});
    expect_last(call(&bench, BYTES("")), BYTES(""));
    expect_last(call(&bench, BYTES("\5\2\0")), BYTES(""));
    expect_last(call(&bench, sbx_span_of(bench.connect)), BYTES(""));
    take_down(&bench);
}

static void a_stalled_hello_is_closed(void **state)
{
    (void)state;
    struct bench bench;
    start(&bench, (struct sbx_proxy_settings){.limits = {10, SHORT_MS, SBX_PROXY_LIMITS.idle_ms}});
    const char *request = sbx_format(&bench.arena, "%s\r\n\26\3\1", bench.connect);
    expect_last(call(&bench, sbx_span_of(request)), BYTES(""));
    take_down(&bench);
}

static void an_idle_tunnel_is_closed(void **state)
{
    (void)state;
    struct bench bench;
    start(&bench, (struct sbx_proxy_settings){.limits = {10, LONG_MS, SHORT_MS}});
    expect_last(ask_for_tunnel(&bench, ""), BYTES("HTTP/1.1 200 "));
    take_down(&bench);
}

static unsigned next_random(uint32_t *seed, unsigned range)
{
    *seed = *seed * 1664525 + 1013904223;
    return (*seed >> 16) % range;
}

/* For the sanitizers: both ends say things in any order, and hang up at any point. */
static void the_proxy_outlives_any_order_of_events(void **state)
{
    (void)state;
    struct bench bench;
    start(&bench, (struct sbx_proxy_settings){.limits = {1000, LONG_MS, LONG_MS}});
    const char *url =
        sbx_format(&bench.arena, "http://localhost:%u/ HTTP/1.1\r\n", bench.server_port);
    const char *words[] = {
        sbx_format(&bench.arena, "%s\r\n", bench.connect),
        sbx_format(&bench.arena, "GET %s\r\n", url),
        sbx_format(&bench.arena, "GET %s\r\nHEAD %sUpgrade: websocket\r\n\r\n", url, url),
        sbx_format(&bench.arena, "PUT %sTransfer-Encoding: chunked\r\n\r\n", url),
        "GET http://refused.test/ HTTP/1.1\r\n\r\n",
        "1\r\nx\r\n0\r\n\r\n",
        "\26\3\1",
        "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n",
        "HTTP/1.1 204 OK\r\n\r\n",
        "HTTP/1.1 101 OK\r\n\r\n",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n",
    };
    uv_os_sock_t peers[8];
    for (size_t i = 0; i < SBX_COUNT(peers); i++)
        peers[i] = call(&bench, BYTES(""));
    uint32_t seed = 1;
    for (int step = 0; step < 3000; step++) {
        uv_os_sock_t *peer = &peers[next_random(&seed, SBX_COUNT(peers))];
        unsigned choice = next_random(&seed, 10);
        struct linger reset = {1, 0};
        if (choice < 6) {
            say(*peer, sbx_span_of(words[next_random(&seed, SBX_COUNT(words))]));
        } else if (choice == 6) {
            shutdown(*peer, 1);
        } else {
            if (choice == 7)
                setsockopt(*peer, SOL_SOCKET, SO_LINGER, (const char *)&reset, sizeof reset);
            closesocket(*peer);
            *peer = is_ready(bench.server, 1)
                        ? accept(bench.server, NULL, NULL)
                        : call(&bench, sbx_span_of(words[next_random(&seed, 4)]));
        }
    }
    expect_last(call(&bench, sbx_span_of(words[4])), BYTES("HTTP/1.1 403 "));
    for (size_t i = 0; i < SBX_COUNT(peers); i++)
        closesocket(peers[i]);
    take_down(&bench);
}

int main(void)
{
#ifdef SIGPIPE
    signal(SIGPIPE, SIG_IGN);
#endif
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_runs_own_token_opens_the_proxy),
        cmocka_unit_test(a_connection_past_the_limit_is_refused_until_one_ends),
        cmocka_unit_test(a_head_past_the_limit_is_refused_before_it_ends),
        cmocka_unit_test(a_stalled_request_is_closed),
        cmocka_unit_test(a_stalled_hello_is_closed),
        cmocka_unit_test(an_idle_tunnel_is_closed),
        cmocka_unit_test(the_proxy_outlives_any_order_of_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
