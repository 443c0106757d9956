#include "windows_launch/token_plan.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

static struct sbx_arena arena;

#define USER "S-1-5-21-1-1001"
#define LOGON "S-1-5-5-0-7"
#define RUN "S-1-5-21-9-9"

static struct sbx_token_plan plan_for(bool own_account, const char *file_sids)
{
    struct sbx_token_inputs inputs = {.own_account = own_account,
                                      .user = USER,
                                      .logon = LOGON,
                                      .run = RUN,
                                      .file_sids = sbx_split(&arena, file_sids, ' ')};
    return sbx_token_plan_make(&arena, &inputs);
}

static void the_real_user_never_restricts(void **state)
{
    (void)state;
    struct sbx_token_plan plan = plan_for(false, "S-1-5-21-2 " RUN " S-1-5-21-2");
    assert_int_equal(plan.flags, 0xC);
    assert_string_equal(sbx_join(&arena, plan.restricting, " "),
                        "S-1-1-0 " LOGON " " SBX_CONFINED_SID " " RUN " S-1-5-21-2");
    assert_string_equal(sbx_join(&arena, plan.deny_only, " "), "S-1-5-32-544");
}

static void an_account_restricts_and_loses_the_logon_sid(void **state)
{
    (void)state;
    struct sbx_token_plan plan = plan_for(true, "");
    assert_true(sbx_strings_contain(plan.restricting, USER));
    assert_true(sbx_strings_contain(plan.restricting, LOGON));
    assert_string_equal(sbx_join(&arena, plan.deny_only, " "), "S-1-5-32-544 " LOGON);
}

static void the_default_dacl_does_not_grow_with_the_roots(void **state)
{
    (void)state;
    assert_string_equal(plan_for(false, "S-1-5-21-2 S-1-5-21-3").default_dacl,
                        "D:(A;;GA;;;SY)(A;;GA;;;" USER ")(A;;GA;;;" RUN ")");
}

static void the_read_back_names_each_difference(void **state)
{
    (void)state;
    struct sbx_token_plan plan = plan_for(true, "S-1-5-21-2");
    const struct sbx_token_facts good = {.user = USER,
                                         .owner = USER,
                                         .integrity = 0x2000,
                                         .restricting = plan.restricting,
                                         .write_restricted = true};
    struct sbx_token_facts bad[] = {good, good, good, good, good, good, good, good};
    bad[0].restricting.count--;
    bad[1].restricting = plan_for(true, "S-1-5-21-2 S-1-5-11").restricting;
    bad[2].enabled_groups = sbx_split(&arena, LOGON, ' ');
    bad[3].privileges = 2;
    bad[4].integrity = 0x3000;
    bad[5].user = "S-1-5-18";
    bad[6].owner = "S-1-5-32-544";
    bad[7].write_restricted = false;
    const char *expected[] = {"lacks the restricting SID S-1-5-21-2",
                              "unplanned restricting SID S-1-5-11",
                              "is not deny-only",
                              "2 privileges",
                              "0x3000",
                              "its user is S-1-5-18",
                              "belong to S-1-5-32-544",
                              "restricted for reading"};
    struct sbx_error err;
    assert_true(sbx_token_plan_check(&plan, &good, &err));
    for (size_t i = 0; i < SBX_COUNT(bad); i++) {
        assert_false(sbx_token_plan_check(&plan, &bad[i], &err));
        assert_non_null(strstr(err.message, expected[i]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_real_user_never_restricts),
        cmocka_unit_test(an_account_restricts_and_loses_the_logon_sid),
        cmocka_unit_test(the_default_dacl_does_not_grow_with_the_roots),
        cmocka_unit_test(the_read_back_names_each_difference),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    sbx_arena_free(&arena);
    return failed;
}
