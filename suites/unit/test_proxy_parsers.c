#include "base/text.h"
#include "proxy/dns.h"
#include "proxy/http.h"
#include "proxy/socks.h"
#include "proxy/tls_hello.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define BYTES(literal) ((struct sbx_span){literal, sizeof(literal) - 1})
#define GET "GET http://a.test/ HTTP/1.1\r\n"

static void a_request_that_a_server_could_misread_is_malformed(void **state)
{
    (void)state;
    static const char *const heads[] = {
        GET "Content-Length: 1\r\nContent-Length: 1\r\n\r\n",
        GET "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
        GET "Content-Length: 1, 1\r\n\r\n",
        GET "Content-Length: +1\r\n\r\n",
        GET "Content-Length: 18446744073709551617\r\n\r\n",
        GET "Transfer-Encoding: identity, chunked\r\n\r\n",
        GET "Transfer-Encoding : chunked\r\n\r\n",
        GET "A: b\r\n Host: b.test\r\n\r\n",
        GET "A: b\nHost: b.test\r\n\r\n",
        GET "A: b\rHost: b.test\r\n\r\n",
        GET "Host: a.test\r\nhost: b.test\r\n\r\n",
        GET "Host: a.test b.test\r\n\r\n",
        GET "no colon\r\n\r\n",
        "GET http://a.test/ HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n",
        "GET http://a.test@b.test/ HTTP/1.1\r\n\r\n",
        "GET http://a.test#.b.test/ HTTP/1.1\r\n\r\n",
        "GET http://a.test\\.b.test/ HTTP/1.1\r\n\r\n",
        "GET http://a.test/\tx HTTP/1.1\r\n\r\n",
        "GET http://a.test/ x HTTP/1.1\r\n\r\n",
        "GET https://a.test/ HTTP/1.1\r\n\r\n",
        "GET http://a.test/\r\n\r\n",
        "PRI * HTTP/2.0\r\n\r\n",
        "CONNECT a.test HTTP/1.1\r\n\r\n",
    };
    struct sbx_http_request request;
    for (size_t i = 0; i < SBX_COUNT(heads); i++)
        if (sbx_http_request_parse(sbx_span_of(heads[i]), &request) != SBX_MALFORMED)
            fail_msg("%s", heads[i]);
}

static void a_request_is_whole_only_with_its_last_byte(void **state)
{
    (void)state;
    const char *head =
        "PUT HTTP://A.test.:81?q HTTP/1.1\r\nhost:\t b.test \r\nContent-Length: 7\r\n\r\n";
    struct sbx_http_request request;
    for (size_t size = 0; size < strlen(head); size++)
        assert_int_equal(sbx_http_request_parse((struct sbx_span){head, size}, &request),
                         SBX_NEEDS_MORE);
    assert_int_equal(sbx_http_request_parse(sbx_span_of(head), &request), SBX_PARSED);
    assert_string_equal(request.target.name, "a.test");
    assert_string_equal(request.host.name, "b.test");
    assert_true(request.target.port == 81 && sbx_span_is(request.path, "?q"));
    assert_true(request.head.body.state == SBX_BODY_COUNTED && request.head.body.left == 7);
}

static void a_chunked_body_ends_at_one_byte_or_is_malformed(void **state)
{
    (void)state;
    static const struct {
        const char *own, *rest;
        enum sbx_body_state end;
    } rows[] = {
        {"A;x\r\n0123456789\r\n0\r\nT: 1\r\n\r\n", "GET", SBX_BODY_ENDED},
        {"1", "\nx", SBX_BODY_MALFORMED},
        {"1;x", "\nx", SBX_BODY_MALFORMED},
        {"1\r\nx", "y\r\n", SBX_BODY_MALFORMED},
        {"0", "x1\r\n", SBX_BODY_MALFORMED},
        {"", "-1\r\n", SBX_BODY_MALFORMED},
        {"1000000000000", "0001\r\n", SBX_BODY_MALFORMED},
        {"0\r\n", "\n", SBX_BODY_MALFORMED},
    };
    struct sbx_arena arena = {0};
    for (size_t i = 0; i < SBX_COUNT(rows); i++) {
        struct sbx_http_body body = {SBX_BODY_CHUNK_START};
        const char *all = sbx_format(&arena, "%s%s", rows[i].own, rows[i].rest);
        assert_int_equal(sbx_http_body_scan(&body, sbx_span_of(all)), strlen(rows[i].own));
        assert_int_equal(body.state, rows[i].end);
    }
    sbx_arena_free(&arena);
}

static void a_socks_name_is_held_to_the_same_spelling(void **state)
{
    (void)state;
    struct sbx_socks_message message;
    size_t size;
    assert_int_equal(sbx_socks_message_parse(BYTES("\5\1\0\3\3A.b\1\273!"), &message, &size),
                     SBX_PARSED);
    assert_true(!message.problem && size == 10 && message.target.port == 443);
    assert_string_equal(message.target.name, "a.b");
    const struct sbx_span bad[] = {BYTES("\5\1\0\3\3a\0b\0\1"), BYTES("\5\1\0\3\0\0\1"),
                                   BYTES("\5\1\0\3\1a\0\0")};
    for (size_t i = 0; i < SBX_COUNT(bad); i++) {
        assert_int_equal(sbx_socks_message_parse(bad[i], &message, &size), SBX_PARSED);
        assert_non_null(message.problem);
    }
    assert_int_equal(sbx_socks_message_parse(BYTES("\5\1\0\2"), &message, &size), SBX_MALFORMED);
}

static void add_counted(struct sbx_arena *arena, struct sbx_buffer *bytes, struct sbx_span part)
{
    sbx_buffer_add(arena, bytes, (uint8_t[]){(uint8_t)(part.size >> 8), (uint8_t)part.size}, 2);
    sbx_buffer_add(arena, bytes, part.data, part.size);
}

static struct sbx_span hello_with(struct sbx_arena *arena, struct sbx_span start,
                                  struct sbx_span extensions)
{
    struct sbx_buffer body = {0}, message = {0}, record = {0};
    sbx_buffer_add(arena, &body, (char[41]){3, 3, [36] = 2, 0x13, 1, 1}, 41);
    add_counted(arena, &body, extensions);
    sbx_buffer_add(arena, &message, "\1\0", 2);
    add_counted(arena, &message, (struct sbx_span){body.data, body.size});
    sbx_buffer_add(arena, &record, start.data, start.size);
    add_counted(arena, &record, (struct sbx_span){message.data, message.size});
    return (struct sbx_span){record.data, record.size};
}

#define NAME "\0\0\0\10\0\6\0\0\3x.y"
#define RECORD "\26\3\1"

static void a_hello_that_could_hide_its_name_is_malformed(void **state)
{
    (void)state;
    const struct {
        struct sbx_span start, extensions;
        enum sbx_parsed parsed;
    } rows[] = {
        {BYTES(RECORD), BYTES("\0\27\0\0" NAME), SBX_PARSED},
        {BYTES("\26\1\0"), BYTES(NAME), SBX_PARSED},
        {BYTES(RECORD), BYTES(NAME NAME), SBX_MALFORMED},
        {BYTES(RECORD), BYTES("\0\0\0\14\0\12\0\0\3x.y\0\0\1z"), SBX_MALFORMED},
        {BYTES(RECORD), BYTES("\0\0\0\10\0\6\0\0\3x\0y"), SBX_MALFORMED},
        {BYTES(RECORD), BYTES(NAME "\0"), SBX_MALFORMED},
        {BYTES("\25\3\1\0\2\1\132" RECORD), BYTES(NAME), SBX_MALFORMED},
        {BYTES("\25\1\0\0\2\1\132" RECORD), BYTES(NAME), SBX_MALFORMED},
        {BYTES("\24\3\1\0\1\1" RECORD), BYTES(NAME), SBX_MALFORMED},
        {BYTES(RECORD "\0\0" RECORD), BYTES(NAME), SBX_MALFORMED},
        {BYTES("\200\56\1\3\3"), BYTES(""), SBX_MALFORMED},
    };
    struct sbx_arena arena = {0};
    struct sbx_tls_hello hello;
    for (size_t i = 0; i < SBX_COUNT(rows); i++) {
        struct sbx_span bytes = hello_with(&arena, rows[i].start, rows[i].extensions);
        if (sbx_tls_hello_parse(bytes, &hello) != rows[i].parsed || !hello.is_tls)
            fail_msg("row %u", (unsigned)i);
        if (rows[i].parsed == SBX_PARSED)
            assert_string_equal(hello.name.name, "x.y");
    }
    const struct sbx_span others[] = {BYTES("S"), BYTES("\0"), BYTES("\26\1\0\0\7\0")};
    for (size_t i = 0; i < SBX_COUNT(others); i++)
        assert_true(sbx_tls_hello_parse(others[i], &hello) == SBX_PARSED && !hello.is_tls);
    sbx_arena_free(&arena);
}

#define QUERY "id\1\0\0\1\0\0\0\0\0\0"

static void a_dot_inside_a_label_makes_no_host_name(void **state)
{
    (void)state;
    struct sbx_dns_query query;
    assert_true(sbx_dns_query_parse(BYTES(QUERY "\1X\1y\0\0\1\0\1"), &query));
    assert_true(query.has_name && query.wants_v4);
    assert_string_equal(query.name.name, "x.y");
    assert_true(sbx_dns_query_parse(BYTES(QUERY "\3x.y\0\0\1\0\1"), &query) && !query.has_name);
    assert_false(sbx_dns_query_parse(BYTES(QUERY "\300\14\0\1\0\1"), &query));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_that_a_server_could_misread_is_malformed),
        cmocka_unit_test(a_request_is_whole_only_with_its_last_byte),
        cmocka_unit_test(a_chunked_body_ends_at_one_byte_or_is_malformed),
        cmocka_unit_test(a_socks_name_is_held_to_the_same_spelling),
        cmocka_unit_test(a_hello_that_could_hide_its_name_is_malformed),
        cmocka_unit_test(a_dot_inside_a_label_makes_no_host_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
