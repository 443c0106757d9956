/* The system's resolver, asked only for what it knows without a server. */
#include "proxy/lookup.h"

#include "proxy/socket_address.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum {
    QUESTIONS = 20
};

struct asking {
    struct sbx_arena arena;
    uv_loop_t loop;
    struct sbx_lookups *lookups;
    int answers;
    int with_loopback;
};

static void on_answer(void *context, struct sbx_addresses found, const char *problem)
{
    struct asking *asking = context;
    bool has_loopback = false;
    for (size_t i = 0; i < found.count; i++)
        has_loopback |= sbx_address_equal(found.items[i], sbx_loopback(true));
    asking->with_loopback += has_loopback;
    asking->answers += found.count || problem;
}

static void ask(struct asking *asking)
{
    assert_int_equal(uv_loop_init(&asking->loop), 0);
    asking->lookups = sbx_lookups_make(&asking->arena, &asking->loop);
    for (int i = 0; i < QUESTIONS; i++)
        sbx_lookup(asking->lookups, "localhost", on_answer, asking);
}

static void finish(struct asking *asking)
{
    sbx_lookups_close(asking->lookups);
    uv_run(&asking->loop, UV_RUN_DEFAULT);
    assert_int_equal(uv_loop_close(&asking->loop), 0);
    sbx_arena_free(&asking->arena);
    assert_int_equal(asking->answers, QUESTIONS);
}

static void each_lookup_gets_its_addresses(void **state)
{
    (void)state;
    struct asking asking = {0};
    ask(&asking);
    while (asking.answers < QUESTIONS)
        uv_run(&asking.loop, UV_RUN_ONCE);
    finish(&asking);
    assert_int_equal(asking.with_loopback, QUESTIONS);
}

static void closing_ends_each_lookup_once(void **state)
{
    (void)state;
    struct asking asking = {0};
    ask(&asking);
    finish(&asking);
    assert_int_equal(asking.with_loopback, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_lookup_gets_its_addresses),
        cmocka_unit_test(closing_ends_each_lookup_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
