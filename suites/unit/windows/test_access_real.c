/* The model against this machine's AccessCheck, on seeded random descriptors. */
#include "base/windows/win32.h"
#include "unit/access_fixture.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    CASES = 5000,
    MOST_ENTRIES = 7,
};

static struct sbx_arena arena;
static struct sbx_error err;
static uint32_t seed = 1;

struct subject {
    HANDLE real;
    struct sbx_token model;
    struct sbx_sids cast; /* who the descriptors name */
};

static uint32_t random_below(size_t limit)
{
    seed ^= seed << 13;
    seed ^= seed >> 17;
    seed ^= seed << 5;
    return seed % (uint32_t)limit;
}

static uint32_t random_mask(uint32_t most)
{
    static const uint32_t rights[] = {0x1,   0x2,     0x4,     0x10,    0x20,    0x40,
                                      0x100, 0x10000, 0x20000, 0x40000, 0x80000, 0x100000};
    uint32_t mask = 0;
    for (uint32_t left = 1 + random_below(most); left > 0; left--)
        mask |= rights[random_below(SBX_COUNT(rights))];
    return mask;
}

static struct sbx_descriptor random_descriptor(struct sbx_arena *scratch, struct sbx_sids cast)
{
    struct sbx_descriptor descriptor = {.group = sbx_sid_users, .has_dacl = random_below(50) > 0};
    descriptor.owner = cast.items[random_below(cast.count)];
    for (uint32_t left = random_below(MOST_ENTRIES + 1); left > 0; left--) {
        struct sbx_ace ace = {.type = random_below(4) ? SBX_ACE_ALLOW : SBX_ACE_DENY};
        ace.flags = random_below(8) ? 0 : SBX_ACE_INHERIT_ONLY | SBX_ACE_OBJECT_INHERIT;
        ace.mask = random_below(3) ? random_mask(10) : SBX_FILE_ALL_ACCESS;
        ace.sid = random_below(12) ? cast.items[random_below(cast.count)] : sbx_sid_owner_rights;
        SBX_APPEND(scratch, &descriptor.dacl, ace);
    }
    return descriptor;
}

/* The granted rights; 0 for a refusal. */
static uint32_t ask_windows(struct sbx_arena *scratch, const struct sbx_descriptor *descriptor,
                            HANDLE token, uint32_t desired)
{
    struct sbx_buffer bytes;
    assert_true(sbx_descriptor_write(scratch, descriptor, &bytes, &err));
    GENERIC_MAPPING mapping = {FILE_GENERIC_READ, FILE_GENERIC_WRITE, FILE_GENERIC_EXECUTE,
                               FILE_ALL_ACCESS};
    PRIVILEGE_SET used[4];
    DWORD size = sizeof used;
    DWORD granted = 0;
    BOOL allowed = FALSE;
    assert_true(AccessCheck(bytes.data, token, desired, &mapping, used, &size, &granted, &allowed));
    return allowed ? granted : 0;
}

static void read_groups(HANDLE token, struct sbx_token *model)
{
    const TOKEN_GROUPS *groups = sbx_token_query(&arena, token, TokenGroups, &err);
    assert_non_null(groups);
    const SID_AND_ATTRIBUTES *entries = groups->Groups;
    for (DWORD i = 0; i < groups->GroupCount; i++) {
        struct sbx_sid sid;
        assert_true(sbx_sid_read(entries[i].Sid, sizeof sid, &sid));
        if (entries[i].Attributes & SE_GROUP_USE_FOR_DENY_ONLY)
            SBX_APPEND(&arena, &model->deny_only, sid);
        else if (entries[i].Attributes & SE_GROUP_ENABLED)
            SBX_APPEND(&arena, &model->enabled, sid);
    }
}

/* This process's token without privileges, with Users deny-only, and with the named SIDs as
 * restricting ones. */
static struct subject make_subject(DWORD flags, const char *restricting)
{
    struct subject subject = {
        .model.restricting = fixture_sids(&arena, restricting),
        .model.write_restricted = (flags & WRITE_RESTRICTED) != 0,
        .cast = fixture_sids(&arena, "everyone users admins root guard other"),
    };
    SID_AND_ATTRIBUTES disabled = {&subject.cast.items[1], 0};
    DWORD count = (DWORD)subject.model.restricting.count;
    SID_AND_ATTRIBUTES *list = sbx_alloc(&arena, count + 1, sizeof *list);
    for (DWORD i = 0; i < count; i++)
        list[i].Sid = &subject.model.restricting.items[i];

    HANDLE own = NULL;
    HANDLE restricted = NULL;
    assert_true(OpenProcessToken(GetCurrentProcess(), TOKEN_DUPLICATE | TOKEN_QUERY, &own));
    assert_true(CreateRestrictedToken(sbx_keep_handle(&arena, own), DISABLE_MAX_PRIVILEGE | flags,
                                      1, &disabled, 0, NULL, count, count ? list : NULL,
                                      &restricted));
    assert_true(
        DuplicateToken(sbx_keep_handle(&arena, restricted), SecurityIdentification, &subject.real));
    sbx_keep_handle(&arena, subject.real);

    PSID own_user = NULL;
    struct sbx_sid user;
    assert_true(sbx_current_user_sid(&arena, &own_user, &err));
    assert_true(sbx_sid_read(own_user, sizeof user, &user));
    SBX_APPEND(&arena, &subject.model.enabled, user);
    SBX_APPEND(&arena, &subject.cast, user);
    read_groups(subject.real, &subject.model);
    return subject;
}

static void compare(const struct subject *subject)
{
    size_t allowed = 0;
    for (size_t i = 0; i < CASES; i++) {
        struct sbx_arena scratch = {0};
        struct sbx_descriptor object = random_descriptor(&scratch, subject->cast);
        uint32_t desired = random_below(5) ? random_mask(2) : SBX_MAXIMUM_ALLOWED;
        uint32_t real = ask_windows(&scratch, &object, subject->real, desired);
        uint32_t model =
            sbx_access_check(&object, &subject->model, desired, &sbx_file_mapping).granted;
        if (model != real) {
            for (size_t n = 0; object.has_dacl && n < object.dacl.count; n++)
                print_message("%s\n", sbx_ace_text(&scratch, &object.dacl.items[n]));
            fail_msg("owner %s, desired 0x%x: AccessCheck grants 0x%x and the model 0x%x",
                     sbx_sid_to_text(&scratch, &object.owner), desired, real, model);
        }
        allowed += real != 0;
        sbx_arena_free(&scratch);
    }
    assert_true(allowed >= CASES / 10 && allowed <= CASES - CASES / 10);
}

static uint32_t try_write(const char *owner, const char *dacl, HANDLE token)
{
    struct sbx_descriptor object = fixture_descriptor(&arena, owner, dacl);
    return ask_windows(&arena, &object, token, FILE_WRITE_DATA);
}

static void skip_unless_restricting_sids_count(void)
{
    if (try_write("other", "0:0:1f01ff:everyone", make_subject(WRITE_RESTRICTED, "root").real)) {
        print_message("this machine does not enforce restricted tokens\n");
        skip();
    }
}

static void skip_unless_owner_rights_count(void)
{
    if (!try_write("everyone", "0:0:2:owner-rights", make_subject(0, "").real)) {
        print_message("this machine's AccessCheck ignores OWNER RIGHTS\n");
        skip();
    }
}

static void a_plain_token_agrees(void **state)
{
    (void)state;
    skip_unless_owner_rights_count();
    struct subject subject = make_subject(0, "");
    compare(&subject);
}

static void a_write_restricted_token_agrees(void **state)
{
    (void)state;
    skip_unless_restricting_sids_count();
    struct subject subject = make_subject(WRITE_RESTRICTED, "everyone root guard");
    compare(&subject);
}

static void a_fully_restricted_token_agrees(void **state)
{
    (void)state;
    skip_unless_restricting_sids_count();
    struct subject subject = make_subject(0, "everyone root guard");
    compare(&subject);
}

/* Even Wine answers this much as Windows is documented to, so the comparison itself is known to
 * run. */
static void single_rights_of_a_stranger_agree(void **state)
{
    (void)state;
    struct subject subject = make_subject(0, "");
    struct sbx_sids cast = fixture_sids(&arena, "everyone S-1-5-11 root");
    for (size_t i = 0; i < CASES; i++) {
        struct sbx_descriptor object = random_descriptor(&arena, cast);
        object.owner = fixture_sid("other");
        uint32_t desired = random_mask(1);
        assert_int_equal(
            sbx_access_check(&object, &subject.model, desired, &sbx_file_mapping).granted,
            ask_windows(&arena, &object, subject.real, desired));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(single_rights_of_a_stranger_agree),
        cmocka_unit_test(a_plain_token_agrees),
        cmocka_unit_test(a_write_restricted_token_agrees),
        cmocka_unit_test(a_fully_restricted_token_agrees),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    sbx_arena_free(&arena);
    return failed;
}
