#include "base/child.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static struct sbx_arena arena;

static int free_arena(void **state)
{
    (void)state;
    sbx_arena_free(&arena);
    return 0;
}

static struct sbx_child_result run_script(const char *script, uint32_t timeout_ms)
{
    const char *argv[] = {"sh", "-c", script, NULL};
    struct sbx_child_request request = {
        .argv = {argv, 3}, .folder = "/", .timeout_ms = timeout_ms, .output_limit = 100};
    struct sbx_child_result result;
    struct sbx_error err;
    assert_true(sbx_child_run(&arena, &request, &result, &err));
    return result;
}

static void output_and_exit_code_come_back(void **state)
{
    (void)state;
    struct sbx_child_result result = run_script("cat; pwd; echo oops >&2; exit 3", 60000);
    assert_string_equal(result.out.data, "/\n");
    assert_string_equal(result.errors.data, "oops\n");
    assert_int_equal(result.exit_code, 3);
}

static void a_hang_and_a_flood_are_ended(void **state)
{
    (void)state;
    assert_true(run_script("sleep 600", 50).timed_out);
    struct sbx_child_result flood = run_script("yes", 60000);
    assert_true(flood.flooded);
    assert_int_equal(flood.out.size, 100);
}

static void a_daemon_does_not_outlive_the_call(void **state)
{
    (void)state;
    struct sbx_child_result result =
        run_script("setsid -f sh -c 'echo $$; exec sleep 600' | head -n 1", 60000);
    long pid = strtol(result.out.data, NULL, 10);
    assert_true(pid > 1);
    assert_int_equal(kill((pid_t)pid, 0), -1);
}

static void a_program_that_cannot_start_is_an_error(void **state)
{
    (void)state;
    const char *argv[] = {"/etc/passwd", NULL};
    struct sbx_child_request request = {.argv = {argv, 1}, .timeout_ms = 60000};
    struct sbx_child_result result;
    struct sbx_error err;
    assert_false(sbx_child_run(&arena, &request, &result, &err));
    assert_int_equal(err.code, EACCES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(output_and_exit_code_come_back),
        cmocka_unit_test(a_hang_and_a_flood_are_ended),
        cmocka_unit_test(a_daemon_does_not_outlive_the_call),
        cmocka_unit_test(a_program_that_cannot_start_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
