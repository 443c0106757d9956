#include "access/equivalence.h"
#include "unit/access_fixture.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const char given[] = "1:3:2:guard 0:3:1f01ff:user 0:0:1:group";

static bool says_the_same(const char *entries)
{
    struct sbx_arena arena = {0};
    struct sbx_acl a = fixture_acl(&arena, given);
    struct sbx_acl b = fixture_acl(&arena, entries);
    bool same = sbx_acls_are_equivalent(&a, &b);
    assert_int_equal(same, sbx_acls_are_equivalent(&b, &a));
    sbx_arena_free(&arena);
    return same;
}

static void another_form_is_the_same_list(void **state)
{
    (void)state;
    assert_true(says_the_same(given));
    assert_true(says_the_same("1:3:2:guard 0:0:1:group 0:3:1f01ff:user"));
    assert_true(says_the_same("1:13:2:guard 0:13:1f01ff:user 0:10:1:group 0:0:1:group"));
    assert_true(says_the_same("1:3:2:guard 0:0:1f01ff:user 0:b:10000000:user 0:0:1:group"));
}

static void another_meaning_is_not(void **state)
{
    (void)state;
    assert_false(says_the_same("0:3:1f01ff:user 1:3:2:guard 0:0:1:group"));
    assert_false(says_the_same("0:3:1f01ff:user 0:0:1:group"));
    assert_false(says_the_same("1:3:2:guard 0:3:1f01ff:user 0:0:1:group 0:0:1:everyone"));
    assert_false(says_the_same("1:0:2:guard 0:3:1f01ff:user 0:0:1:group"));
    assert_false(says_the_same("1:b:2:guard 0:3:1f01ff:user 0:0:1:group"));
    assert_false(says_the_same("1:7:2:guard 0:3:1f01ff:user 0:0:1:group"));
    assert_false(says_the_same("1:3:2:guard 0:3:1f01ff:user 0:0:3:group"));
    assert_false(says_the_same("1:3:2:guard 0:3:1f01ff:other 0:0:1:group"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_form_is_the_same_list),
        cmocka_unit_test(another_meaning_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
