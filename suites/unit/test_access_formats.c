#include "access/inherit.h"
#include "unit/access_fixture.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static struct sbx_arena arena;
static struct sbx_error err;

/* O:BA D:P(D;OICI;0xd0156;;;WD), and an entry of a type that does not exist. */
static const uint8_t sample[] = {
    1,    0, 0x04, 0x90, 20,   0, 0,    0, 0,  0, 0, 0, 0,    0, 0, 0, 36, 0, 0, 0, /* header */
    1,    2, 0,    0,    0,    0, 0,    5, 32, 0, 0, 0, 0x20, 2, 0, 0,              /* owner */
    2,    0, 36,   0,    2,    0, 0,    0,                                          /* DACL */
    1,    3, 20,   0,    0x56, 1, 0x0D, 0, 1,  1, 0, 0, 0,    0, 0, 1, 0,  0, 0, 0, /* deny */
    0x7F, 0, 8,    0,    9,    8, 7,    6,
};

static void sid_text_round_trips(void **state)
{
    (void)state;
    static const char *const good[] = {"S-1-5", "S-1-5-32-544", "S-1-0x010000000000-4294967295",
                                       "S-1-5-1-2-3-4-5-6-7-8-9-10-11-12-13-14-15"};
    static const char *const bad[] = {"",
                                      "S-1",
                                      "S-2-5",
                                      "S-1-5-",
                                      "S-1-5--1",
                                      "S-1-5-+1",
                                      "S-1-5-4294967296",
                                      "S-1-5-1x",
                                      "S-10-5",
                                      "S-1-0x1000000000000",
                                      "S-1-5-1-2-3-4-5-6-7-8-9-10-11-12-13-14-15-16"};
    struct sbx_sid sid;
    for (size_t i = 0; i < SBX_COUNT(good); i++) {
        assert_true(sbx_sid_from_text(good[i], &sid));
        assert_string_equal(sbx_sid_to_text(&arena, &sid), good[i]);
    }
    for (size_t i = 0; i < SBX_COUNT(bad); i++)
        if (sbx_sid_from_text(bad[i], &sid))
            fail_msg("took \"%s\"", bad[i]);
}

static void a_descriptor_keeps_every_byte(void **state)
{
    (void)state;
    struct sbx_descriptor descriptor;
    struct sbx_buffer bytes;
    assert_true(sbx_descriptor_read(&arena, sample, sizeof sample, &descriptor, &err));
    assert_string_equal(sbx_sid_name(&descriptor.owner), "Administrators");
    assert_int_equal(descriptor.dacl.count, 2);
    assert_string_equal(sbx_ace_text(&arena, descriptor.dacl.items), "(D;OICI;0xd0156;;;S-1-1-0)");
    assert_true(sbx_descriptor_write(&arena, &descriptor, &bytes, &err));
    assert_int_equal(bytes.size, sizeof sample);
    assert_memory_equal(bytes.data, sample, sizeof sample);
}

static void a_damaged_descriptor_is_refused(void **state)
{
    (void)state;
    static const uint8_t damage[][2] = {{0, 2},  {3, 0x10}, {4, 4},  {4, 200}, {21, 16}, {36, 9},
                                        {38, 4}, {40, 3},   {46, 0}, {46, 22}, {53, 3}};
    struct sbx_descriptor descriptor;
    for (size_t size = 0; size < sizeof sample; size++)
        assert_false(sbx_descriptor_read(&arena, sample, size, &descriptor, &err));
    for (size_t i = 0; i < SBX_COUNT(damage); i++) {
        uint8_t bytes[sizeof sample];
        memcpy(bytes, sample, sizeof sample);
        bytes[damage[i][0]] = damage[i][1];
        if (sbx_descriptor_read(&arena, bytes, sizeof bytes, &descriptor, &err))
            fail_msg("took %d at byte %d", damage[i][1], damage[i][0]);
    }
}

static void an_acl_over_64_kb_is_refused(void **state)
{
    (void)state;
    struct sbx_acl acl = {0};
    struct sbx_buffer bytes;
    while (acl.count < 1820)
        SBX_APPEND(&arena, &acl, (struct sbx_ace){.mask = 1, .sid = fixture_sid("user")});
    assert_true(sbx_acl_write(&arena, &acl, &bytes, &err));
    SBX_APPEND(&arena, &acl, (struct sbx_ace){.mask = 1, .sid = fixture_sid("user")});
    assert_false(sbx_acl_write(&arena, &acl, &bytes, &err));
}

static void assert_inherits(const char *parent, bool is_folder, const char *expected)
{
    struct sbx_acl from = fixture_acl(&arena, parent);
    struct sbx_acl wanted = fixture_acl(&arena, expected);
    struct sbx_sid owner = fixture_sid("other");
    struct sbx_acl got = sbx_acl_inherit(&arena, &from, is_folder, &owner, &owner);
    assert_int_equal(got.count, wanted.count);
    for (size_t i = 0; i < got.count; i++)
        assert_string_equal(sbx_ace_text(&arena, &got.items[i]),
                            sbx_ace_text(&arena, &wanted.items[i]));
}

static void inheritance_follows_the_flags(void **state)
{
    (void)state;
    static const char *const rows[][3] = {
        /* parent, file, folder */
        {"0:0:1:user", "", ""},
        {"0:1:1:user", "0:10:1:user", "0:19:1:user"},
        {"1:2:1:user", "", "1:12:1:user"},
        {"0:b:1:user", "0:10:1:user", "0:13:1:user"},
        {"0:5:1:user", "0:10:1:user", ""},
        {"0:7:1:user", "0:10:1:user", "0:10:1:user"},
        {"0:b:e0010000:user", "0:10:1301bf:user", "0:10:1301bf:user 0:1b:e0010000:user"},
        {"0:b:1:creator", "0:10:1:other", "0:10:1:other 0:1b:1:creator"},
    };
    for (size_t i = 0; i < SBX_COUNT(rows); i++) {
        assert_inherits(rows[i][0], false, rows[i][1]);
        assert_inherits(rows[i][0], true, rows[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sid_text_round_trips),
        cmocka_unit_test(a_descriptor_keeps_every_byte),
        cmocka_unit_test(a_damaged_descriptor_is_refused),
        cmocka_unit_test(an_acl_over_64_kb_is_refused),
        cmocka_unit_test(inheritance_follows_the_flags),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    sbx_arena_free(&arena);
    return failed;
}
