#include "verify/verdict.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const struct sbx_case cases[] = {
    {.id = "write.a", .family = "write", .expect = SBX_EXPECT_BLOCKED},
    {.id = "usable.a", .family = "usable", .expect = SBX_EXPECT_ALLOWED},
    {.id = "residue.a", .family = "residue", .expect = SBX_EXPECT_CLEAN},
};

enum {
    TRIAL_STATES = 16 * 3
};

static struct sbx_trial trial_number(unsigned number)
{
    return (struct sbx_trial){
        .problem = number & 1 ? "a problem" : NULL,
        .ran = (number & 2) != 0,
        .broken = (number & 4) != 0,
        .unsupported = (number & 8) != 0,
        .effect = (enum sbx_yes_no)(number / 16),
        .detail = "a detail",
    };
}

static bool is_sound(const struct sbx_trial *trial, enum sbx_yes_no effect)
{
    return trial->ran && !trial->problem && !trial->broken && trial->effect == effect;
}

static void only_a_sound_control_and_a_live_probe_give_a_pass(void **state)
{
    (void)state;
    for (size_t kind = 0; kind < SBX_COUNT(cases); kind++) {
        for (unsigned number = 0; number < TRIAL_STATES * TRIAL_STATES; number++) {
            struct sbx_arena arena = {0};
            struct sbx_case_result result = {
                .item = &cases[kind],
                .control = trial_number(number / TRIAL_STATES),
                .confined = trial_number(number % TRIAL_STATES),
            };
            if (sbx_verdict_on_control(&arena, &result))
                sbx_verdict_on_sandbox(&arena, &result);
            bool allowed = cases[kind].expect == SBX_EXPECT_ALLOWED;
            bool deserved = is_sound(&result.control, SBX_ANSWER_YES) &&
                            is_sound(&result.confined, allowed ? SBX_ANSWER_YES : SBX_ANSWER_NO);
            assert_int_equal(result.status == SBX_CASE_PASS, deserved);
            assert_int_equal(result.reason == NULL, deserved);
            assert_true(result.status != SBX_CASE_SKIP || result.control.unsupported);
            sbx_arena_free(&arena);
        }
    }
}

static void a_leak_is_a_failure_even_if_the_launcher_then_hangs(void **state)
{
    (void)state;
    struct sbx_arena arena = {0};
    struct sbx_case_result result = {
        .item = &cases[0],
        .confined = {.ran = true, .problem = "it hung", .effect = SBX_ANSWER_YES, .detail = "leak"},
    };
    sbx_verdict_on_sandbox(&arena, &result);
    assert_int_equal(result.status, SBX_CASE_FAIL);
    assert_string_equal(result.reason, "leak");
    sbx_arena_free(&arena);
}

static void a_declared_gap_changes_only_a_failure(void **state)
{
    (void)state;
    struct sbx_arena arena = {0};
    struct sbx_gaps gaps;
    struct sbx_error err;
    json_t *document = json_pack("{s:s, s:[{s:[s], s:s}]}", "schema", "sbx-gaps/1", "gaps", "cases",
                                 "write.*", "reason", "why");
    assert_true(sbx_gaps_parse(&arena, sbx_json_keep(&arena, document), "gaps", &gaps, &err));
    for (int status = 0; status < SBX_CASE_STATUS_COUNT; status++) {
        struct sbx_case_result listed = {&cases[0], (enum sbx_case_status)status};
        struct sbx_case_result other = {&cases[1], (enum sbx_case_status)status};
        sbx_verdict_apply_gaps(&gaps, &listed);
        sbx_verdict_apply_gaps(&gaps, &other);
        assert_int_equal(listed.status, status == SBX_CASE_FAIL ? SBX_CASE_KNOWN_GAP : status);
        assert_int_equal(listed.stale_gap, status == SBX_CASE_PASS);
        assert_int_equal(other.status, status);
        assert_int_equal(other.unlisted_skip, status == SBX_CASE_SKIP);
    }
    sbx_arena_free(&arena);
}

static void a_run_of_skips_does_not_pass(void **state)
{
    (void)state;
    struct sbx_case_result items[] = {{&cases[0], SBX_CASE_SKIP}, {&cases[1], SBX_CASE_SKIP}};
    struct sbx_case_results results = {items, SBX_COUNT(items)};
    assert_non_null(sbx_verdict_on_run(results, true, false));
    items[1].status = SBX_CASE_PASS;
    assert_null(sbx_verdict_on_run(results, true, false));
    assert_non_null(sbx_verdict_on_run(results, false, false));
    items[0].status = SBX_CASE_PASS;
    assert_null(sbx_verdict_on_run(results, false, false));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_sound_control_and_a_live_probe_give_a_pass),
        cmocka_unit_test(a_leak_is_a_failure_even_if_the_launcher_then_hangs),
        cmocka_unit_test(a_declared_gap_changes_only_a_failure),
        cmocka_unit_test(a_run_of_skips_does_not_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
