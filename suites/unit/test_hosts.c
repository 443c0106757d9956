#include "policy/host_words.h"
#include "proxy/upstream.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static struct sbx_endpoint endpoint(const char *text)
{
    struct sbx_endpoint parsed;
    if (sbx_endpoint_parse(text, strlen(text), &parsed))
        fail_msg("%s is no endpoint", text);
    return parsed;
}

static struct sbx_address address(const char *text)
{
    struct sbx_address parsed;
    assert_true(sbx_address_parse(text, &parsed));
    return parsed;
}

/* Rules apart by spaces. A ! makes one a deny rule. */
static struct sbx_host_rules rules(struct sbx_arena *arena, const char *text)
{
    struct sbx_strings words = sbx_split(arena, text, ' ');
    struct sbx_host_rules parsed = {0};
    for (size_t i = 0; i < words.count; i++) {
        struct sbx_host_rule rule;
        bool is_deny = *words.items[i] == '!';
        assert_null(sbx_host_rule_parse(words.items[i] + is_deny, is_deny, &rule));
        rule.origin = "test";
        SBX_APPEND(arena, &parsed, rule);
    }
    return parsed;
}

/* No connection is made to any of these. */
static void each_address_has_its_class(void **state)
{
    (void)state;
    static const char *const samples[SBX_ADDRESS_CLASSES] = {
        [SBX_ADDRESS_PUBLIC] = "192.0.2.1 198.51.100.1 203.0.113.1 2001:db8::1 172.32.0.0 "
                               "172.15.255.255 100.128.0.0 223.255.255.255 64:ff9b::c000:201",
        [SBX_ADDRESS_PRIVATE] = "10.0.0.1 172.16.0.0 172.31.255.255 192.168.1.1 100.64.0.1 "
                                "198.19.0.1 fd12::1 fc00:: fec0::1 2002:a00:1:: 64:ff9b:1::1",
        [SBX_ADDRESS_LOOPBACK] = "127.0.0.1 127.255.255.254 ::1 ::ffff:127.0.0.1 ::ffff:7f00:1 "
                                 "::127.0.0.1 ::ffff:0:7f00:1 64:ff9b::7f00:1 2002:7f00:1::5 "
                                 "2001:0:1:2:3:4:80ff:fffe",
        [SBX_ADDRESS_UNSPECIFIED] = "0.0.0.0 0.1.2.3 :: ::ffff:0.0.0.0 ::2",
        [SBX_ADDRESS_LINK_LOCAL] = "169.254.0.1 169.254.255.255 fe80::1 febf::1",
        [SBX_ADDRESS_METADATA] = "169.254.169.254 169.254.170.2 100.100.100.200 168.63.129.16 "
                                 "192.0.0.192 fd00:ec2::254 fd20:ce::254 64:ff9b::a9fe:a9fe",
        [SBX_ADDRESS_MULTICAST] = "224.0.0.1 240.0.0.1 255.255.255.255 ff02::1 100::1",
        [SBX_ADDRESS_OWN] = "",
    };
    struct sbx_arena arena = {0};
    for (enum sbx_address_class kind = 0; kind < SBX_ADDRESS_CLASSES; kind++) {
        struct sbx_strings texts = sbx_split(&arena, samples[kind], ' ');
        for (size_t i = 0; i < texts.count; i++)
            if (sbx_address_classify(address(texts.items[i])) != kind)
                fail_msg("%s is not %s", texts.items[i], sbx_address_class_names[kind]);
    }
    sbx_arena_free(&arena);
}

static void a_host_has_one_spelling(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"A.Test.:443", "a.test:443"},      {"_srv.x-1.test", "_srv.x-1.test"},
        {"1e100.test", "1e100.test"},       {"[2001:DB8:0::1]:1", "[2001:db8::1]:1"},
        {"[::ffff:c000:201]", "192.0.2.1"}, {"192.0.2.1:65535", "192.0.2.1:65535"},
    };
    char text[SBX_ENDPOINT_TEXT_SIZE];
    for (size_t i = 0; i < SBX_COUNT(rows); i++) {
        struct sbx_endpoint parsed = endpoint(rows[i][0]);
        assert_string_equal(sbx_endpoint_format(&parsed, text), rows[i][1]);
    }
}

static void what_can_be_read_in_two_ways_is_no_host(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "",
        ".",
        "a..test",
        "a.test..",
        ".a.test",
        "a.test:",
        "a.test:0",
        "a.test:080",
        "a.test:+80",
        "a.test:65536",
        "a.test:80:80",
        "a.test:4294967376",
        "127.1",
        "2130706433",
        "0x7f000001",
        "0177.0.0.1",
        "127.0.0.01",
        "127.0.0.1.",
        "a.test.0x",
        "1.2.3.4.5",
        "[a.test]",
        "[127.0.0.1]",
        "[::1",
        "[::1]x",
        "[::1%lo]",
        "[::1.]",
        "::1",
        "a@b.test",
        "a\\b.test",
        "a%2eb.test",
        "a b.test",
        "a\r\n.test",
        "a/b.test",
        "*.test",
        "\xc3\xbc.test",
        "a\xe3\x80\x82test",
    };
    struct sbx_endpoint parsed;
    for (size_t i = 0; i < SBX_COUNT(texts); i++)
        if (!sbx_endpoint_parse(texts[i], strlen(texts[i]), &parsed))
            fail_msg("%s was taken for %s", texts[i], parsed.name);
    assert_non_null(sbx_host_parse("a.test\0.b.test", 14, &parsed));

    char longest[SBX_LONGEST_HOST_NAME + 1];
    for (size_t i = 0; i < sizeof longest; i++)
        longest[i] = i % 64 == 63 ? '.' : 'a';
    assert_null(sbx_host_parse(longest, sizeof longest - 1, &parsed));
    assert_non_null(sbx_host_parse(longest, sizeof longest, &parsed));
    longest[63] = 'a';
    assert_non_null(sbx_host_parse(longest, 64, &parsed));
}

static void rules_judge_names_and_ports(void **state)
{
    (void)state;
    static const struct {
        const char *rules, *host;
        enum sbx_host_ground ground;
    } rows[] = {
        {"", "a.test:443", SBX_HOST_UNLISTED},
        {"!b.test", "a.test:443", SBX_HOST_UNLISTED},
        {"a.test", "a.test:80", SBX_HOST_ALLOWED},
        {"a.test", "a.test:22", SBX_HOST_OTHER_PORT},
        {"a.test:22", "a.test:443", SBX_HOST_OTHER_PORT},
        {"a.test:*", "a.test:22", SBX_HOST_ALLOWED},
        {"a.test", "x.a.test:443", SBX_HOST_UNLISTED},
        {"*.a.test", "a.test:443", SBX_HOST_UNLISTED},
        {"*.a.test", "xa.test:443", SBX_HOST_UNLISTED},
        {"*.a.test", "x.a.test.b:443", SBX_HOST_UNLISTED},
        {"*.a.test", "x.y.a.test:443", SBX_HOST_ALLOWED},
        {"**.a.test", "a.test:443", SBX_HOST_ALLOWED},
        {"**.a.test:* !x.a.test", "x.a.test:22", SBX_HOST_DENIED},
        {"!*:25 a.test:*", "a.test:25", SBX_HOST_DENIED},
        {"!*:25 a.test:*", "a.test:26", SBX_HOST_ALLOWED},
        {"!a.test:80 a.test", "a.test", SBX_HOST_ALLOWED},
        {"!a.test a.test", "a.test", SBX_HOST_DENIED},
        {"2001:db8::1", "[2001:db8:0::1]:443", SBX_HOST_ALLOWED},
        {"192.0.2.1", "[64:ff9b::c000:201]:443", SBX_HOST_UNLISTED},
        {"64:ff9b::c000:201 !192.0.2.1", "[64:ff9b::c000:201]:443", SBX_HOST_DENIED},
    };
    struct sbx_arena arena = {0};
    for (size_t i = 0; i < SBX_COUNT(rows); i++) {
        struct sbx_endpoint host = endpoint(rows[i].host);
        if (sbx_host_judge(rules(&arena, rows[i].rules), &host).ground != rows[i].ground)
            fail_msg("%s under %s", rows[i].host, rows[i].rules);
    }
    sbx_arena_free(&arena);
}

static void an_inward_address_needs_a_narrower_rule(void **state)
{
    (void)state;
    static const struct {
        const char *rules, *address;
        enum sbx_host_ground ground;
        const char *offer;
    } rows[] = {
        {"*.test", "192.0.2.1", SBX_HOST_ALLOWED},
        {"*.test", "10.0.0.1", SBX_HOST_PRIVATE, "a.test"},
        {"*.test a.test:22", "10.0.0.1", SBX_HOST_PRIVATE, "a.test"},
        {"a.test *.test", "10.0.0.1", SBX_HOST_ALLOWED},
        {"*.test a.test", "10.0.0.1", SBX_HOST_ALLOWED},
        {"*.test 10.0.0.1", "10.0.0.1", SBX_HOST_ALLOWED},
        {"10.0.0.1", "10.0.0.1", SBX_HOST_UNLISTED},
        {"a.test", "::1", SBX_HOST_INWARD, "[::1]:443"},
        {"a.test 127.0.0.1:22", "127.0.0.1", SBX_HOST_INWARD, "127.0.0.1:443"},
        {"a.test", "169.254.169.254", SBX_HOST_INWARD},
        {"a.test", "fd00:ec2::254", SBX_HOST_INWARD},
        {"a.test", "fe80::1", SBX_HOST_INWARD},
        {"a.test !192.0.2.1", "192.0.2.1", SBX_HOST_DENIED},
    };
    struct sbx_arena arena = {0};
    struct sbx_endpoint host = endpoint("a.test:443");
    for (size_t i = 0; i < SBX_COUNT(rows); i++) {
        struct sbx_host_rules list = rules(&arena, rows[i].rules);
        struct sbx_address found = address(rows[i].address);
        enum sbx_address_class kind = sbx_address_classify(found);
        if (sbx_address_judge(list, &host, found, kind).ground != rows[i].ground)
            fail_msg("%s under %s", rows[i].address, rows[i].rules);
        if (rows[i].ground < SBX_HOST_DENIED)
            continue;
        const char *offer = sbx_address_refusal(&arena, list, &host, found, kind).rule;
        assert_string_equal(offer ? offer : "", rows[i].offer ? rows[i].offer : "");
    }
    host = endpoint("169.254.169.254:80");
    assert_null(sbx_host_refusal(&arena, rules(&arena, "a.test"), &host).rule);
    sbx_arena_free(&arena);
}

static void no_proxy_names_what_is_dialled_directly(void **state)
{
    (void)state;
    const char *env[] = {
        "https_proxy=up.test:1", "all_proxy=socks5://[::1]",
        "no_proxy=a.test,*.b.test c.test:22,10.0.0.0/9,fd00::/8,,bad//,2001:db8::1"};
    static const struct {
        const char *target;
        bool is_direct;
    } rows[] = {
        {"a.test:443", true},   {"x.a.test:443", true},    {"xa.test:443", false},
        {"x.b.test:443", true}, {"c.test:22", true},       {"c.test:443", false},
        {"10.127.0.1:1", true}, {"10.128.0.1:1", false},   {"[fd12::1]:1", true},
        {"localhost:1", true},  {"[2001:db8::1]:1", true}, {"[2001:db8::2]:1", false},
    };
    struct sbx_arena arena = {0};
    struct sbx_upstreams upstreams;
    struct sbx_error err;
    assert_true(
        sbx_upstreams_read(&arena, (struct sbx_strings){env, SBX_COUNT(env)}, &upstreams, &err));
    assert_true(upstreams.plain.is_socks && !upstreams.tunnels.is_socks);
    for (size_t i = 0; i < SBX_COUNT(rows); i++) {
        struct sbx_endpoint target = endpoint(rows[i].target);
        if ((sbx_upstream_for(&upstreams, &target, false) == NULL) != rows[i].is_direct)
            fail_msg("%s", rows[i].target);
    }
    /* RFC 7617's example, and the other two paddings. */
    assert_string_equal(sbx_basic_login(&arena, "Aladdin", "open sesame"),
                        "QWxhZGRpbjpvcGVuIHNlc2FtZQ==");
    assert_string_equal(sbx_basic_login(&arena, "a", "b"), "YTpi");
    assert_string_equal(sbx_basic_login(&arena, "a", ""), "YTo=");
    sbx_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_address_has_its_class),
        cmocka_unit_test(a_host_has_one_spelling),
        cmocka_unit_test(what_can_be_read_in_two_ways_is_no_host),
        cmocka_unit_test(rules_judge_names_and_ports),
        cmocka_unit_test(an_inward_address_needs_a_narrower_rule),
        cmocka_unit_test(no_proxy_names_what_is_dialled_directly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
