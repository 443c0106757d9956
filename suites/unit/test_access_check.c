#include "unit/access_fixture.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define ALLOW(mask, name) " 0:0:" #mask ":" name
#define DENY(mask, name) " 1:0:" #mask ":" name
#define FULL(name) ALLOW(1f01ff, name)
#define NO SBX_ACCESS_DENIED
#define YES SBX_ACCESS_ALLOWED
#define MAYBE SBX_ACCESS_UNKNOWN

struct row {
    const char *what;
    const char *owner;
    const char *dacl;
    uint32_t desired;
    enum sbx_access_verdict verdict;
    int ace; /* the deciding one, from 1; 0 for none; negative in the second pass */
};

static struct sbx_arena arena;

static struct sbx_token plain_token(void)
{
    return (struct sbx_token){.enabled = fixture_sids(&arena, "user everyone users admins"),
                              .deny_only = fixture_sids(&arena, "admins")};
}

static struct sbx_token restricted_token(const char *restricting, bool write_restricted)
{
    struct sbx_token token = plain_token();
    token.restricting = fixture_sids(&arena, restricting);
    token.write_restricted = write_restricted;
    return token;
}

static void check_rows(struct sbx_token token, const struct row *rows, size_t count)
{
    for (const struct row *row = rows; row < rows + count; row++) {
        struct sbx_descriptor object = fixture_descriptor(&arena, row->owner, row->dacl);
        struct sbx_access got = sbx_access_check(&object, &token, row->desired, &sbx_file_mapping);
        int ace = got.ace ? (int)(got.ace - object.dacl.items) + 1 : 0;
        ace = got.by_restricting_sids ? -ace : ace;
        if (got.verdict != row->verdict || ace != row->ace)
            fail_msg("%s: verdict %d by entry %d", row->what, got.verdict, ace);
    }
}

static void the_normal_pass(void **state)
{
    (void)state;
    static const struct row rows[] = {
        {"NULL DACL", "other", NULL, SBX_FILE_ALL_ACCESS, YES, 0},
        {"empty DACL", "other", "", 0x1, NO, 0},
        {"nothing asked", "other", FULL("user"), 0, NO, 0},
        {"grants add up", "other", ALLOW(1, "user") ALLOW(2, "users") FULL("user"), 0x3, YES, 2},
        {"part of a request", "other", ALLOW(1, "user"), 0x3, NO, 0},
        {"deny first", "other", DENY(2, "users") FULL("user"), 0x3, NO, 1},
        {"the earliest deny", "other", DENY(2, "users") DENY(1, "user"), 0x3, NO, 1},
        {"deny too late", "other", FULL("user") DENY(2, "users"), 0x3, YES, 1},
        {"deny of another right", "other", DENY(2, "user") FULL("user"), 0x1, YES, 2},
        {"someone else's", "other", DENY(1, "other") FULL("user"), 0x1, YES, 2},
        {"inherit-only", "other", "0:b:1f01ff:user", 0x1, NO, 0},
        {"deny-only grants nothing", "other", FULL("admins"), 0x1, NO, 0},
        {"deny-only denies", "other", DENY(1, "admins") FULL("user"), 0x1, NO, 1},
        {"generic request", "other", ALLOW(120089, "user"), SBX_GENERIC_READ, YES, 1},
        {"generic write has SYNCHRONIZE", "other", ALLOW(116, "user"), SBX_GENERIC_WRITE, NO, 0},
        {"generic entry", "other", ALLOW(10000000, "user"), 0x1, NO, 0},
        {"owner", "user", DENY(1f01ff, "user"), SBX_WRITE_DAC | SBX_READ_CONTROL, YES, 0},
        {"owner may not give away", "user", "", SBX_WRITE_OWNER, NO, 0},
        {"deny-only owner", "admins", "", SBX_WRITE_DAC, NO, 0},
        {"OWNER RIGHTS takes", "user", ALLOW(20000, "owner-rights"), SBX_WRITE_DAC, NO, 0},
        {"OWNER RIGHTS gives", "user", ALLOW(2, "owner-rights"), 0x2, YES, 1},
        {"OWNER RIGHTS of another", "other", ALLOW(2, "owner-rights"), 0x2, NO, 0},
        {"inherit-only OWNER RIGHTS", "user", "0:b:20000:owner-rights", SBX_WRITE_DAC, YES, 0},
        {"SACL without privilege", "user", NULL, SBX_ACCESS_SYSTEM_SECURITY, NO, 0},
    };
    check_rows(plain_token(), rows, SBX_COUNT(rows));
}

static void the_write_restricted_pass(void **state)
{
    (void)state;
    static const struct row rows[] = {
        {"reading skips it", "other", FULL("user"), SBX_FILE_READ_EXECUTE, YES, 1},
        {"write data", "other", FULL("user"), 0x2, NO, 0},
        {"append", "other", FULL("user"), 0x4, NO, 0},
        {"write EA", "other", FULL("user"), 0x10, NO, 0},
        {"write attributes", "other", FULL("user"), 0x100, NO, 0},
        {"DELETE", "other", FULL("user"), SBX_DELETE, NO, 0},
        {"WRITE_DAC", "other", FULL("user"), SBX_WRITE_DAC, NO, 0},
        {"WRITE_OWNER", "other", FULL("user"), SBX_WRITE_OWNER, NO, 0},
        {"FILE_DELETE_CHILD skips it", "other", FULL("user"), 0x40, YES, 1},
        {"so a synthetic deny misses", "other", DENY(40, "guard") FULL("user"), 0x40, YES, 2},
        {"and a normal deny holds", "other", DENY(40, "everyone") FULL("user"), 0x40, NO, 1},
        {"a root", "other", FULL("user") ALLOW(1301bf, "root"), SBX_FILE_MODIFY, YES, -2},
        {"write rights suffice", "other", FULL("user") ALLOW(116, "root"), SBX_GENERIC_WRITE, YES,
         -2},
        {"a root's SID alone", "other", ALLOW(1301bf, "root"), 0x2, NO, 0},
        {"another root's SID", "other", FULL("user") FULL("other"), 0x2, NO, 0},
        {"protected", "other", DENY(d0156, "guard") FULL("user") FULL("root"), 0x2, NO, -1},
        {"protected, read", "other", DENY(1f01ff, "guard") FULL("user"), SBX_GENERIC_READ, YES, 2},
        {"allow before deny", "other", FULL("root") DENY(2, "guard") FULL("user"), 0x2, YES, -1},
        {"Everyone passes both", "other", FULL("everyone"), 0x2, YES, -1},
        {"Users passes one", "other", FULL("users"), 0x2, NO, 0},
        {"NULL DACL", "other", NULL, 0x2, YES, 0},
        {"owner in one list", "user", "", SBX_WRITE_DAC, NO, 0},
        {"owner in both lists", "everyone", "", SBX_WRITE_DAC, YES, 0},
        {"OWNER RIGHTS, one list", "user", FULL("owner-rights"), 0x2, NO, 0},
        {"OWNER RIGHTS, both lists", "everyone", FULL("owner-rights"), 0x2, YES, -1},
    };
    check_rows(restricted_token("everyone root guard", true), rows, SBX_COUNT(rows));
}

static void a_fully_restricted_token_checks_reads_too(void **state)
{
    (void)state;
    static const struct row rows[] = {
        {"one pass", "other", FULL("user"), 0x1, NO, 0},
        {"both", "other", FULL("user") ALLOW(1, "root"), 0x1, YES, -2},
    };
    check_rows(restricted_token("root", false), rows, SBX_COUNT(rows));
}

static void an_entry_that_cannot_be_judged(void **state)
{
    (void)state;
    static const struct row rows[] = {
        {"conditional allow", "other", "9:0:1:user", 0x1, MAYBE, 1},
        {"conditional deny", "other", "a:0:1:user" FULL("user"), 0x1, MAYBE, 1},
        {"object entry", "other", "5:0:0" FULL("user"), 0x1, MAYBE, 1},
        {"new type", "other", "7f:0:0", 0x1, MAYBE, 1},
        {"after the decision", "other", FULL("user") " 7f:0:0", 0x1, YES, 1},
        {"allowed either way", "other", "9:0:1:user" FULL("user"), 0x1, YES, 2},
        {"denied either way", "other", "a:0:1:user", 0x1, NO, 0},
        {"for someone else", "other", "a:0:1:other" FULL("user"), 0x1, YES, 2},
        {"another right is denied", "other", "9:0:1:user" DENY(8, "user"), 0x9, NO, 2},
        {"the second pass refuses", "other", "9:0:2:user", 0x2, NO, 0},
        {"the second pass agrees", "other", "9:0:2:user" FULL("root"), 0x2, MAYBE, 1},
        {"in the second pass", "other", FULL("user") " 9:0:2:root", 0x2, MAYBE, -2},
    };
    check_rows(restricted_token("root", true), rows, SBX_COUNT(rows));
}

static void maximum_allowed_is_what_both_passes_give(void **state)
{
    (void)state;
    struct sbx_token token = restricted_token("root", true);
    struct sbx_descriptor object =
        fixture_descriptor(&arena, "other", FULL("user") ALLOW(2, "root"));
    struct sbx_access got =
        sbx_access_check(&object, &token, SBX_MAXIMUM_ALLOWED, &sbx_file_mapping);
    assert_int_equal(got.granted, (SBX_FILE_ALL_ACCESS & ~0xD0116U) | 0x2);
    got = sbx_access_check(&object, &token, SBX_MAXIMUM_ALLOWED | 0x6, &sbx_file_mapping);
    assert_int_equal(got.verdict, NO);
    assert_int_equal(got.missing, 0x4);
    assert_true(got.by_restricting_sids);
}

static void the_parent_can_allow_a_delete(void **state)
{
    (void)state;
    struct sbx_token token = restricted_token("root guard", true);
    struct sbx_descriptor git =
        fixture_descriptor(&arena, "user", DENY(d0156, "guard") FULL("user"));
    struct sbx_descriptor full = fixture_descriptor(&arena, "user", FULL("user"));
    struct sbx_descriptor modify = fixture_descriptor(&arena, "user", ALLOW(1301bf, "user"));
    struct sbx_access got = sbx_access_check_delete(&git, &full, &token);
    assert_int_equal(got.verdict, YES);
    assert_true(got.by_parent);
    got = sbx_access_check_delete(&git, &modify, &token);
    assert_int_equal(got.verdict, NO);
    assert_ptr_equal(got.ace, git.dacl.items);
    assert_int_equal(sbx_access_check_delete(&git, NULL, &token).verdict, NO);
}

static void labels_and_privileges_come_before_the_dacl(void **state)
{
    (void)state;
    struct sbx_token token = plain_token();
    struct sbx_descriptor object = fixture_descriptor(&arena, "other", ALLOW(3, "user"));
    token.privileges = SBX_PRIVILEGE_TAKE_OWNERSHIP | SBX_PRIVILEGE_SECURITY;
    uint32_t privileged = SBX_WRITE_OWNER | SBX_ACCESS_SYSTEM_SECURITY;
    assert_int_equal(sbx_access_check(&object, &token, privileged, &sbx_file_mapping).verdict, YES);

    object.has_sacl = true;
    object.sacl = fixture_acl(&arena, "11:0:1:high");
    struct sbx_access got = sbx_access_check(&object, &token, 0x2, &sbx_file_mapping);
    assert_int_equal(got.verdict, NO);
    assert_int_equal(got.cause, SBX_CAUSE_INTEGRITY);
    assert_int_equal(sbx_access_check(&object, &token, 0x1, &sbx_file_mapping).verdict, YES);
    object.sacl = fixture_acl(&arena, "11:0:3:high");
    assert_int_equal(sbx_access_check(&object, &token, 0x1, &sbx_file_mapping).verdict, NO);
    object.sacl = fixture_acl(&arena, "11:0:3:low");
    assert_int_equal(sbx_access_check(&object, &token, 0x3, &sbx_file_mapping).verdict, YES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_normal_pass),
        cmocka_unit_test(the_write_restricted_pass),
        cmocka_unit_test(a_fully_restricted_token_checks_reads_too),
        cmocka_unit_test(an_entry_that_cannot_be_judged),
        cmocka_unit_test(maximum_allowed_is_what_both_passes_give),
        cmocka_unit_test(the_parent_can_allow_a_delete),
        cmocka_unit_test(labels_and_privileges_come_before_the_dacl),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    sbx_arena_free(&arena);
    return failed;
}
