#include "windows_launch/dacl_match.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

static struct sbx_arena arena;

#define USER "S-1-5-21-1-1001"
#define MARKER "S-1-5-21-9-1"
#define DENY "1,0,0x1fffff," MARKER " "
#define ALLOW "0,0,0x1fffff," USER " "
#define OWNER "0,0,0x20000,S-1-3-4 "

/* Each entry is "type,flags,mask,SID". */
static struct sbx_acl list_of(const char *text)
{
    struct sbx_acl list = {0};
    struct sbx_strings entries = sbx_split(&arena, text, ' ');
    for (size_t i = 0; i < entries.count; i++) {
        const char **fields = sbx_split(&arena, entries.items[i], ',').items;
        struct sbx_ace ace = {.type = (uint8_t)strtoul(fields[0], NULL, 0),
                              .flags = (uint8_t)strtoul(fields[1], NULL, 0),
                              .mask = (uint32_t)strtoul(fields[2], NULL, 0)};
        assert_true(sbx_sid_from_text(fields[3], &ace.sid));
        SBX_APPEND(&arena, &list, ace);
    }
    return list;
}

static const char *mismatch(const char *text)
{
    struct sbx_acl wanted = list_of("1,0,0x10000000," MARKER " 0,0,0x10000000," USER " " OWNER);
    struct sbx_acl found = list_of(text);
    return sbx_dacl_mismatch(&arena, &wanted, &found);
}

static void what_admits_nobody_new_is_accepted(void **state)
{
    (void)state;
    assert_null(mismatch(DENY ALLOW OWNER));
    assert_null(mismatch(OWNER "0,0,8,S-1-5-32-544 0,0,0xff,S-1-5-90-0-1 " DENY ALLOW));
    assert_null(mismatch(DENY ALLOW OWNER "0,8,0xff,S-1-1-0 1,0,1,S-1-5-7 0,0,0x20000,S-1-1-0"));
}

static void a_stranger_or_a_wider_right_is_named(void **state)
{
    (void)state;
    assert_string_equal(mismatch(DENY ALLOW OWNER "0,0,1,S-1-1-0"), "it admits S-1-1-0");
    assert_string_equal(mismatch(DENY ALLOW OWNER "9,0,1,S-1-5-11"), "it admits S-1-5-11");
    assert_string_equal(mismatch(DENY ALLOW OWNER "0,0,1,S-1-5-32-545"), "it admits S-1-5-32-545");
    assert_string_equal(mismatch(DENY ALLOW "0,0,0x60000,S-1-3-4"), "it admits S-1-3-4");
}

static void a_missing_or_late_entry_is_named(void **state)
{
    (void)state;
    const char *no_deny = "it lacks (D;;0x10000000;;;" MARKER ") at its start";
    assert_string_equal(mismatch(ALLOW DENY OWNER), no_deny);
    assert_string_equal(mismatch("1,8,0x1fffff," MARKER " " ALLOW OWNER), no_deny);
    assert_string_equal(mismatch(DENY ALLOW), "it lacks (A;;0x20000;;;S-1-3-4)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_admits_nobody_new_is_accepted),
        cmocka_unit_test(a_stranger_or_a_wider_right_is_named),
        cmocka_unit_test(a_missing_or_late_entry_is_named),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    sbx_arena_free(&arena);
    return failed;
}
