#include "sandbox/linux/plan.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static struct sbx_arena arena;

static int free_arena(void **state)
{
    (void)state;
    sbx_arena_free(&arena);
    return 0;
}

static struct sbx_rules rules_of(const char *paths)
{
    struct sbx_rules rules = {0};
    struct sbx_strings each = sbx_split(&arena, paths, ' ');
    for (size_t i = 0; i < each.count; i++)
        SBX_APPEND(&arena, &rules, (struct sbx_rule){each.items[i], "test", false});
    return rules;
}

static void folders_between_a_root_and_a_mount_are_pinned(void **state)
{
    (void)state;
    const struct sbx_policy policy = {
        .workspace = "/w",
        .roots = rules_of("/w /w/p/q/r /w/x/y"),
        .protected_paths = rules_of("/w/a/b/.git /w/a/c /w/p"),
    };
    struct sbx_plan plan = sbx_plan_make(&arena, (struct sbx_plan_inputs){&policy});
    assert_string_equal(sbx_join(&arena, plan.pins, " "), "/w/a /w/a/b /w/x");
    assert_int_equal(sbx_plan_find(&plan, "/w/p/q")->kind, SBX_MOUNT_PROTECTED);
    assert_int_equal(sbx_plan_find(&plan, "/w/p/q/r/s")->kind, SBX_MOUNT_WRITABLE);
    assert_null(sbx_plan_find(&plan, "/wx"));
}

static void landlock_takes_what_is_unreadable_outside_the_roots(void **state)
{
    (void)state;
    const struct sbx_policy policy = {
        .workspace = "/w",
        .roots = rules_of("/w"),
        .deny_read = rules_of("/absent/key /etc /etc/passwd /w/absent"),
    };
    struct sbx_plan plan = sbx_plan_make(&arena, (struct sbx_plan_inputs){&policy});
    assert_true(sbx_strings_contain(plan.unreadable, "/absent/key"));
    assert_false(sbx_strings_contain(plan.unreadable, "/w/absent"));
    assert_string_equal(sbx_plan_find(&plan, "/etc/passwd")->path, "/etc");
    assert_null(sbx_plan_find(&plan, "/absent/key"));
}

static void a_workspace_at_tmp_moves_the_temp_folder(void **state)
{
    (void)state;
    const struct sbx_policy policy = {.workspace = "/tmp", .read_only = true};
    struct sbx_plan plan = sbx_plan_make(&arena, (struct sbx_plan_inputs){&policy});
    assert_int_equal(sbx_plan_find(&plan, "/tmp/x")->kind, SBX_MOUNT_VISIBLE);
    assert_string_equal(plan.temp, "/var/tmp");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folders_between_a_root_and_a_mount_are_pinned),
        cmocka_unit_test(landlock_takes_what_is_unreadable_outside_the_roots),
        cmocka_unit_test(a_workspace_at_tmp_moves_the_temp_folder),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
