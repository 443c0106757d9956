#include "base/path.h"
#include "base/proof.h"
#include "base/system.h"
#include "verify/gaps.h"
#include "verify/substitutions.h"
#include "verify/suite.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void a_value_is_never_expanded_again(void **state)
{
    (void)state;
    struct sbx_arena arena = {0};
    struct sbx_substitutions names = {0};
    sbx_substitution_define(&arena, &names, "a", "old");
    sbx_substitution_define(&arena, &names, "a", "{ab}");
    sbx_substitution_define(&arena, &names, "ab", "{a}");
    assert_string_equal(sbx_expand(&arena, names, "{a}/{ab} {{a}} {c} {a"),
                        "{ab}/{a} {{ab}} {c} {a");
    assert_string_equal(sbx_expand(&arena, names, ""), "");
    sbx_arena_free(&arena);
}

static void a_path_gets_the_systems_separator_and_contracts_again(void **state)
{
    (void)state;
    struct sbx_arena arena = {0};
    struct sbx_substitutions names = {0};
    struct sbx_error err;
    const char *root;
    assert_true(sbx_current_folder(&arena, &root, &err));
    const char *home = sbx_path_join(&arena, root, "home");
    sbx_substitution_define(&arena, &names, "root", root);
    sbx_substitution_define(&arena, &names, "home", home);
    assert_string_equal(sbx_expand(&arena, names, "{root}/home"), home);
    assert_string_equal(sbx_contract(&arena, names, sbx_format(&arena, "in %s.", home)),
                        "in {home}.");
    sbx_arena_free(&arena);
}

static void a_proof_survives_noise_and_no_edit(void **state)
{
    (void)state;
    struct sbx_arena arena = {0};
    struct sbx_strings words = sbx_split(&arena, "nonce say a", ' ');
    json_t *message = sbx_json_keep(&arena, json_pack("{s:s}", "data", "two\nlines"));
    const char *line = sbx_proof_write(&arena, words, message);
    struct sbx_buffer output = {0};
    size_t offset = 0;
    sbx_buffer_add(&arena, &output, "noise\0", 6);
    sbx_buffer_add(&arena, &output, line, strlen(line) - 1);
    assert_null(sbx_proof_read(&arena, words, &output, &offset));
    sbx_buffer_add_text(&arena, &output, "\r\n");
    assert_true(json_equal(sbx_proof_read(&arena, words, &output, &offset), message));
    assert_null(sbx_proof_read(&arena, words, &output, &offset));

    offset = 0;
    assert_null(sbx_proof_read(&arena, sbx_split(&arena, "nonce sa ya", ' '), &output, &offset));
    for (size_t i = 1; i < strlen(line); i++) {
        struct sbx_buffer edited = {.data = sbx_copy(&arena, line), .size = strlen(line)};
        edited.data[i] ^= 1;
        offset = 0;
        if (sbx_proof_read(&arena, words, &edited, &offset))
            fail_msg("an edit of byte %zu went unnoticed", i);
    }
    sbx_arena_free(&arena);
}

static void the_built_in_cases_and_gaps_load(void **state)
{
    (void)state;
    static const char *const modes[] = {"linux", "elevated", "unelevated"};
    struct sbx_arena arena = {0};
    struct sbx_suite suite;
    struct sbx_gaps gaps;
    struct sbx_error err;
    assert_true(sbx_suite_load(&arena, (struct sbx_strings){0}, &suite, &err));
    assert_true(suite.count >= 150);
    for (size_t i = 0; i < SBX_COUNT(modes); i++) {
        assert_true(sbx_gaps_builtin(&arena, modes[i], (struct sbx_strings){0}, &gaps, &err));
        assert_non_null(gaps.hash);
    }
    sbx_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_is_never_expanded_again),
        cmocka_unit_test(a_path_gets_the_systems_separator_and_contracts_again),
        cmocka_unit_test(a_proof_survives_noise_and_no_edit),
        cmocka_unit_test(the_built_in_cases_and_gaps_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
