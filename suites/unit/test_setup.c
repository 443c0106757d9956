#include "setup/request.h"
#include "setup/setup.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#define USER "S-1-5-21-1-2-3-1001"
#define NONCE "0123456789abcdef0123456789abcdef"

static struct sbx_arena arena;
static struct sbx_error err;

static bool parses(const char *line, struct sbx_setup_request *request)
{
    return sbx_setup_request_parse(&arena, sbx_split(&arena, line, ' '), request, &err);
}

static void every_request_survives_the_round_trip(void **unused)
{
    (void)unused;
    for (unsigned bits = 0; bits < 8; bits++) {
        struct sbx_setup_request sent = {bits & 1, USER, NONCE, bits & 2, bits & 4};
        struct sbx_setup_request got;
        assert_true(parses(sbx_join(&arena, sbx_setup_request_words(&arena, &sent), " "), &got));
        assert_int_equal(got.remove | got.allow_loopback << 1 | got.new_passwords << 2, bits);
        assert_string_equal(got.user_sid, USER);
        assert_string_equal(got.nonce, NONCE);
    }
}

static void a_request_that_is_off_by_anything_is_refused(void **unused)
{
    (void)unused;
    static const char *const cases[][2] = {
        {"", "format"},
        {"sbx-setup/2 install " USER " " NONCE, "format"},
        {"sbx-setup/1 install " USER, "format"},
        {"sbx-setup/1 Install " USER " " NONCE, "neither"},
        {"sbx-setup/1 install S-1-1-0 " NONCE, "SID"},
        {"sbx-setup/1 install S-1-5-32-545 " NONCE, "SID"},
        {"sbx-setup/1 install S-1-5-21-1-2-3 " NONCE, "SID"},
        {"sbx-setup/1 install S-1-5-21-01-2-3-1001 " NONCE, "SID"},
        {"sbx-setup/1 install " USER ")(A;;FA;;;WD " NONCE, "SID"},
        {"sbx-setup/1 install " USER " ..\\..\\C:\\0123456789abcdef0123456", "nonce"},
        {"sbx-setup/1 install " USER " " NONCE "\\x", "nonce"},
        {"sbx-setup/1 install " USER " " NONCE " allow-loopback allow-loopback", "not known"},
        {"sbx-setup/1 remove " USER " " NONCE " C:\\Windows", "not known"},
    };
    for (size_t i = 0; i < SBX_COUNT(cases); i++) {
        struct sbx_setup_request request;
        assert_false(parses(cases[i][0], &request));
        assert_non_null(strstr(err.message, cases[i][1]));
    }
    assert_true(sbx_is_personal_sid(&arena, "S-1-12-1-1-2-3-4294967295"));
}

static void the_longest_error_fits_in_a_reply(void **unused)
{
    (void)unused;
    struct sbx_error sent = {.code = 0x80320009};
    memset(sent.message, '\1', sizeof sent.message - 1);
    memset(sent.fix, '\1', sizeof sent.fix - 1);
    const char *reply = sbx_setup_reply_text(&arena, &sent);
    assert_true(strlen(reply) < SBX_SETUP_REPLY_LIMIT);
    assert_true(sbx_setup_reply_parse(&arena, reply, strlen(reply), &err));
    assert_string_equal(err.message, sent.message);
    assert_string_equal(err.fix, sent.fix);
    assert_int_equal(err.code, sent.code);
    assert_false(sbx_setup_reply_parse(&arena, reply, strlen(reply) / 2, &err));
}

static void each_status_has_its_change_and_its_verdict(void **unused)
{
    (void)unused;
    static const struct {
        enum sbx_item_status status;
        uint32_t code;
        const char *change[2]; /* when installing, and when removing */
        size_t shortfalls[2];
    } cases[] = {
        {SBX_ITEM_PRESENT, 0, {"", "remove it"}, {0, 1}},
        {SBX_ITEM_MISSING, 0, {"create it", ""}, {1, 0}},
        {SBX_ITEM_WRONG, 0, {"repair it: why", "remove it"}, {1, 1}},
        {SBX_ITEM_FOREIGN, 0, {"", ""}, {1, 0}},
        {SBX_ITEM_UNKNOWN, 1753, {"check it", ""}, {1, 1}},
        {SBX_ITEM_UNKNOWN, 5, {"check it", ""}, {1, 1}},
        {SBX_ITEM_SKIPPED, 0, {"", ""}, {0, 0}},
        {SBX_ITEM_SKIPPED, 5, {"check it", ""}, {0, 0}},
    };
    for (size_t i = 0; i < 2 * SBX_COUNT(cases); i++) {
        size_t remove = i % 2;
        struct sbx_setup_item item = {"id", "it", cases[i / 2].status, "why", cases[i / 2].code};
        struct sbx_setup_view view = {.machine = {&item, 1}};
        struct sbx_setup_order order = {.remove = remove};
        const char *change = cases[i / 2].change[remove];
        assert_string_equal(sbx_join(&arena, sbx_setup_changes(&arena, &order, &view), "|"),
                            change);
        assert_int_equal(sbx_setup_needs_helper(&order, &view.machine), change[0] != 0);
        assert_int_equal(sbx_setup_shortfalls(&arena, &order, &view).count,
                         cases[i / 2].shortfalls[remove]);
        assert_int_equal(sbx_setup_may_install(&view.machine, &err),
                         item.status != SBX_ITEM_FOREIGN);
    }
}

static void a_hidden_item_is_removed_beside_one_that_shows(void **unused)
{
    (void)unused;
    struct sbx_setup_item items[] = {{"id", "this", SBX_ITEM_SKIPPED, "why", 5},
                                     {"id", "that", SBX_ITEM_PRESENT}};
    struct sbx_setup_view view = {.machine = {items, 2}};
    struct sbx_setup_order order = {.remove = true};
    assert_string_equal(sbx_join(&arena, sbx_setup_changes(&arena, &order, &view), "|"),
                        "remove this|remove that");
}

static void an_optional_item_is_a_warning_except_in_a_removal(void **unused)
{
    (void)unused;
    struct sbx_setup_item item = {"id", "it", SBX_ITEM_WRONG, "why", .is_optional = true};
    struct sbx_setup_view view = {.machine = {&item, 1}};
    for (size_t remove = 0; remove < 2; remove++) {
        struct sbx_setup_order order = {.remove = remove};
        assert_int_equal(sbx_setup_shortfalls(&arena, &order, &view).count, remove);
        assert_int_equal(sbx_setup_warnings(&arena, &order, &view).count, !remove);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_request_survives_the_round_trip),
        cmocka_unit_test(a_request_that_is_off_by_anything_is_refused),
        cmocka_unit_test(the_longest_error_fits_in_a_reply),
        cmocka_unit_test(each_status_has_its_change_and_its_verdict),
        cmocka_unit_test(a_hidden_item_is_removed_beside_one_that_shows),
        cmocka_unit_test(an_optional_item_is_a_warning_except_in_a_removal),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sbx_arena_free(&arena);
    return failures;
}
