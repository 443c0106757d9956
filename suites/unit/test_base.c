#include "base/environment.h"
#include "base/error.h"
#include "base/sha256.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static struct sbx_arena arena;

static int free_arena(void **state)
{
    (void)state;
    sbx_arena_free(&arena);
    return 0;
}

static void a_list_always_ends_in_null(void **state)
{
    (void)state;
    struct sbx_strings list = {0};
    for (int i = 0; i < 100; i++) {
        sbx_strings_add(&arena, &list, sbx_format(&arena, "%d", i));
        assert_null(list.items[list.count]);
    }
    assert_string_equal(list.items[64], "64");
    assert_string_equal(sbx_join(&arena, sbx_split(&arena, "::a:bc::d:", ':'), "+"), "a+bc+d");
}

static void globs(void **state)
{
    (void)state;
    assert_true(sbx_glob_matches("*_TOKEN", "A_TOKEN_TOKEN", false));
    assert_true(sbx_glob_matches("a?c**", "abc", false));
    assert_true(sbx_glob_matches("aws_*", "AWS_KEY", true));
    assert_false(sbx_glob_matches("aws_*", "AWS_KEY", false));
    assert_false(sbx_glob_matches("a?", "a", false));
    assert_false(sbx_glob_matches("*a", "ab", false));
}

static void text_is_made_safe_for_a_terminal(void **state)
{
    (void)state;
    assert_string_equal(sbx_printable(&arena, "\xC3\xA9\033[2J\n\xC2\x9B\xFF"),
                        "\xC3\xA9\\x1b[2J\\x0a\\xc2\\x9b\\xff");
    assert_true(sbx_is_utf8("\xF0\x9F\x99\x82"));
    assert_false(sbx_is_utf8("\xC0\xAF"));
    assert_false(sbx_is_utf8("\xED\xA0\x80"));
    assert_false(sbx_is_utf8("\xE6\x96"));
}

/* The examples of FIPS 180. */
static void sha256(void **state)
{
    (void)state;
    const char *two_blocks = "abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq";
    char *million = memset(sbx_alloc(&arena, 1000000, 1), 'a', 1000000);
    assert_string_equal(sbx_sha256_hex(&arena, "abc", 3),
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    assert_string_equal(sbx_sha256_hex(&arena, two_blocks, strlen(two_blocks)),
                        "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
    assert_string_equal(sbx_sha256_hex(&arena, million, 1000000),
                        "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}

static void environment_edits(void **state)
{
    (void)state;
    struct sbx_strings env = sbx_split(&arena, "=C:=x A=1 AB=2 A=3 B=4", ' ');
    sbx_environment_set(&arena, &env, "A", "5=6");
    sbx_environment_unset(&arena, &env, "?B");
    sbx_environment_merge(&arena, &env, sbx_split(&arena, "B=7", ' '));
    assert_string_equal(sbx_join(&arena, env, " "), "=C:=x A=5=6 B=7");
    assert_string_equal(sbx_environment_get(env, "=C:"), "x");
}

static void a_long_error_keeps_its_code_and_can_be_wrapped(void **state)
{
    (void)state;
    struct sbx_error err;
    sbx_fail_native(&err, 2, "%9000s", "path");
    assert_true(sbx_ends_with(err.message, ", 2)"));
    sbx_fail(&err, "inner");
    sbx_fail(&err, "outer: %s", err.message);
    assert_string_equal(err.message, "outer: inner");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_always_ends_in_null),
        cmocka_unit_test(globs),
        cmocka_unit_test(text_is_made_safe_for_a_terminal),
        cmocka_unit_test(sha256),
        cmocka_unit_test(environment_edits),
        cmocka_unit_test(a_long_error_keeps_its_code_and_can_be_wrapped),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
