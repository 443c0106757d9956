#include "unit/access_fixture.h"
#include "windows_grants/ace_edit.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static struct sbx_arena arena;

static struct sbx_grant grant_of(enum sbx_grant_kind kind, bool elevated)
{
    return (struct sbx_grant){kind, "x", .id = {7, {1}},
                              .group = elevated ? fixture_sid("group") : (struct sbx_sid){0}};
}

/* As fixture_acl reads it, with the name of its kind for a grant's own SID. */
static const char *shown(const struct sbx_descriptor *descriptor)
{
    static const char *const names[] = {"user", "other", "group", "everyone", "owner-rights"};
    struct sbx_sid user = fixture_sid("user");
    struct sbx_strings entries = {0};
    for (size_t i = 0; i < descriptor->dacl.count; i++) {
        const struct sbx_ace *ace = &descriptor->dacl.items[i];
        const char *name = "?";
        for (size_t j = 0; j < SBX_COUNT(names); j++) {
            struct sbx_sid sid = fixture_sid(names[j]);
            name = sbx_sid_equal(&sid, &ace->sid) ? names[j] : name;
        }
        for (enum sbx_grant_kind kind = 0; kind < SBX_GRANT_READ; kind++) {
            struct sbx_grant grant = grant_of(kind, false);
            struct sbx_sid sid = sbx_grant_sid(&grant, &user);
            name = sbx_sid_equal(&sid, &ace->sid) ? sbx_grant_kind_name(kind) : name;
        }
        sbx_strings_add(&arena, &entries,
                        sbx_format(&arena, "%x:%x:%x:%s", ace->type, ace->flags, ace->mask, name));
    }
    return sbx_join(&arena, entries, " ");
}

static bool add(struct sbx_grant grant, struct sbx_site site, struct sbx_descriptor *descriptor)
{
    struct sbx_sid user = fixture_sid("user");
    struct sbx_acl entries = sbx_grant_entries(&arena, &grant, &user);
    return sbx_entries_add(&arena, &entries, &grant, &user, &site, descriptor);
}

static struct sbx_strip strip_for_user(void)
{
    return (struct sbx_strip){fixture_sid("user"), fixture_sids(&arena, "group")};
}

static struct sbx_buffer bytes_of(const struct sbx_descriptor *descriptor)
{
    struct sbx_buffer bytes;
    struct sbx_error err;
    assert_true(sbx_descriptor_write(&arena, descriptor, &bytes, &err));
    return bytes;
}

static const struct sbx_site top = {.is_top = true, .is_folder = true};
static const struct sbx_site top_file = {.is_top = true};
static const struct sbx_site folder = {.is_folder = true};
static const struct sbx_site file = {0};
static const struct sbx_site linked_file = {.has_other_names = true};

static void entries_land_where_they_take_effect(void **state)
{
    (void)state;
    static const struct {
        enum sbx_grant_kind kind;
        bool elevated;
        const struct sbx_site *site;
        const char *before;
        const char *after;
    } rows[] = {
        {SBX_GRANT_ROOT, false, &top, "1:0:2:other 0:13:1:user",
         "1:0:2:other 0:3:1301bf:root 0:13:1:user"},
        {SBX_GRANT_ROOT, true, &top, "",
         "0:3:1301bf:root 0:3:1301bf:group 0:3:1f01bf:user 0:3:20000:owner-rights"},
        {SBX_GRANT_TEMP, true, &top, "", "0:3:1301bf:temp 0:3:1301bf:group 0:3:1f01bf:user"},
        {SBX_GRANT_ROOT, false, &file, "0:0:1:other", "0:0:1:other 0:10:1301bf:root"},
        {SBX_GRANT_PROTECT, false, &top, "0:0:1f01ff:user",
         "1:2:40:everyone 1:3:d0156:protect 0:0:1f01ff:user"},
        {SBX_GRANT_PROTECT, true, &top_file, "", "1:0:d0156:protect"},
        {SBX_GRANT_PROTECT, true, &folder, "0:13:1f01ff:user",
         "1:12:40:group 1:13:d0156:protect 0:13:1f01ff:user"},
        /* The user is never a restricting SID; Everyone is. */
        {SBX_GRANT_PROTECT, false, &file, "0:0:1f01ff:user", "0:0:1f01ff:user 1:10:d0156:protect"},
        {SBX_GRANT_PROTECT, false, &file, "0:0:2:everyone",
         "1:0:d0156:protect 0:0:2:everyone 1:10:d0156:protect"},
        {SBX_GRANT_PROTECT, false, &folder, "0:0:1f01ff:user",
         "1:2:40:everyone 0:0:1f01ff:user 1:12:40:everyone 1:13:d0156:protect"},
        {SBX_GRANT_PROTECT, false, &linked_file, "", "1:0:d0156:protect 1:10:d0156:protect"},
        {SBX_GRANT_PIN, false, &top, "", "1:0:40:everyone 1:0:d0000:pin"},
        {SBX_GRANT_PIN, false, &folder, "", ""},
        {SBX_GRANT_FENCE, false, &top, "", "1:3:c0000:root 1:3:d0156:fence"},
        {SBX_GRANT_LIST, true, &top, "", "0:0:1200a9:group"},
        {SBX_GRANT_READ, true, &folder, "", "0:13:1200a9:group"},
        {SBX_GRANT_DENY_READ, true, &file, "0:0:1:other",
         "1:0:d017f:group 0:0:1:other 1:10:d017f:group"},
    };
    for (size_t i = 0; i < SBX_COUNT(rows); i++) {
        struct sbx_grant grant = grant_of(rows[i].kind, rows[i].elevated);
        struct sbx_descriptor descriptor = fixture_descriptor(&arena, "user", rows[i].before);
        bool changed = add(grant, *rows[i].site, &descriptor);
        assert_string_equal(shown(&descriptor), rows[i].after);
        assert_int_equal(changed, !sbx_equal(rows[i].before, rows[i].after));
        assert_false(add(grant, *rows[i].site, &descriptor));

        struct sbx_strip strip = strip_for_user();
        assert_int_equal(sbx_entries_strip(&arena, &strip, rows[i].site, &descriptor), changed);
        assert_string_equal(shown(&descriptor), rows[i].before);
    }
}

static void a_list_that_does_not_inherit_gets_explicit_entries(void **state)
{
    (void)state;
    struct sbx_descriptor descriptor = fixture_descriptor(&arena, "user", "0:0:1f01ff:user");
    descriptor.control |= SBX_SE_DACL_PROTECTED;
    add(grant_of(SBX_GRANT_ROOT, false), file, &descriptor);
    add(grant_of(SBX_GRANT_PROTECT, false), file, &descriptor);
    assert_string_equal(shown(&descriptor), "1:0:d0156:protect 0:0:1f01ff:user 0:0:1301bf:root");
}

static void a_null_dacl_stays_null(void **state)
{
    (void)state;
    struct sbx_descriptor descriptor = fixture_descriptor(&arena, "user", NULL);
    assert_false(add(grant_of(SBX_GRANT_ROOT, false), top, &descriptor));
    assert_false(descriptor.has_dacl);
}

static void the_nearer_grant_wins_whichever_came_first(void **state)
{
    (void)state;
    const enum sbx_grant_kind kinds[] = {SBX_GRANT_ROOT, SBX_GRANT_PROTECT};
    for (size_t nearer = 0; nearer < 2; nearer++)
        for (size_t first = 0; first < 2; first++) {
            struct sbx_descriptor parent = fixture_descriptor(&arena, "user", "");
            struct sbx_descriptor child = parent;
            for (size_t step = 0; step < 2; step++) {
                size_t which = (first + step) % 2;
                struct sbx_grant grant = grant_of(kinds[which], false);
                struct sbx_site site = {which == nearer, true, .id = grant_of(kinds[0], false).id};
                add(grant, site, &parent);
                add(grant, (struct sbx_site){.parent = &parent.dacl}, &child);
            }
            assert_string_equal(shown(&child), nearer ? "1:10:d0156:protect 0:10:1301bf:root"
                                                      : "0:10:1301bf:root 1:10:d0156:protect");
        }
}

static void unknown_entries_and_flags_keep_their_bytes(void **state)
{
    (void)state;
    struct sbx_descriptor descriptor =
        fixture_descriptor(&arena, "other", "0:13:1:user 1:0:2:user");
    descriptor.control |= SBX_SE_DACL_AUTO_INHERITED;
    descriptor.dacl.revision = 4;
    SBX_APPEND(&arena, &descriptor.dacl,
               (struct sbx_ace){.type = 0x77, .rest = (const uint8_t *)"abcdefgh", .rest_size = 8});
    struct sbx_buffer before = bytes_of(&descriptor);
    for (enum sbx_grant_kind kind = 0; kind < SBX_GRANT_KINDS; kind++)
        add(grant_of(kind, true), top, &descriptor);
    assert_true(bytes_of(&descriptor).size > before.size);
    struct sbx_strip strip = strip_for_user();
    sbx_entries_strip(&arena, &strip, &top, &descriptor);
    assert_int_equal(bytes_of(&descriptor).size, before.size);
    assert_memory_equal(bytes_of(&descriptor).data, before.data, before.size);
}

static void an_entry_that_was_there_first_stays(void **state)
{
    (void)state;
    struct sbx_strip strip = strip_for_user();
    struct sbx_grant grant = grant_of(SBX_GRANT_ROOT, true);
    struct sbx_descriptor root = fixture_descriptor(&arena, "user", "0:3:20000:owner-rights");
    struct sbx_descriptor child = fixture_descriptor(&arena, "user", "0:10:20000:owner-rights");
    struct sbx_site at_root = {true, true, .id = grant.id};
    struct sbx_site at_child = {.parent = &root.dacl};
    grant.kept = sbx_entries_already_there(&root, &strip.user, true);
    add(grant, at_root, &root);
    add(grant, at_child, &child);
    assert_int_equal(sbx_entries_already_there(&root, &strip.user, true), 0);

    SBX_APPEND(&arena, &strip.keeping, grant);
    sbx_entries_strip(&arena, &strip, &at_root, &root);
    sbx_entries_strip(&arena, &strip, &at_child, &child);
    assert_string_equal(shown(&root), "0:3:20000:owner-rights");
    assert_string_equal(shown(&child), "0:10:20000:owner-rights");
}

static void another_users_entries_stay(void **state)
{
    (void)state;
    struct sbx_descriptor descriptor = fixture_descriptor(&arena, "user", "");
    add(grant_of(SBX_GRANT_PROTECT, false), top, &descriptor);
    struct sbx_strip strip = {fixture_sid("other")};
    assert_false(sbx_entries_strip(&arena, &strip, &top, &descriptor));
}

static void what_an_account_had_passes_to_the_user(void **state)
{
    (void)state;
    struct sbx_strip strip = strip_for_user();
    strip.accounts = fixture_sids(&arena, "other");
    struct sbx_descriptor descriptor =
        fixture_descriptor(&arena, "other", "1:0:2:other 0:10:1f01ff:other");
    assert_true(sbx_entries_strip(&arena, &strip, &file, &descriptor));
    assert_string_equal(shown(&descriptor), "0:10:1f01ff:user");
    assert_true(sbx_sid_equal(&descriptor.owner, &strip.user));
}

static void removing_one_grant_leaves_the_others(void **state)
{
    (void)state;
    struct sbx_sid user = fixture_sid("user");
    struct sbx_grant deny = grant_of(SBX_GRANT_DENY_READ, true);
    struct sbx_acl entries = sbx_grant_entries(&arena, &deny, &user);
    struct sbx_descriptor descriptor = fixture_descriptor(&arena, "user", "0:0:1:other");
    add(grant_of(SBX_GRANT_READ, true), file, &descriptor);
    add(deny, file, &descriptor);
    assert_true(sbx_entries_remove(&arena, &entries, &file, &descriptor));
    assert_string_equal(shown(&descriptor), "0:0:1:other 0:10:1200a9:group");
}

static int release(void **state)
{
    (void)state;
    sbx_arena_free(&arena);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_land_where_they_take_effect),
        cmocka_unit_test(a_list_that_does_not_inherit_gets_explicit_entries),
        cmocka_unit_test(a_null_dacl_stays_null),
        cmocka_unit_test(the_nearer_grant_wins_whichever_came_first),
        cmocka_unit_test(unknown_entries_and_flags_keep_their_bytes),
        cmocka_unit_test(an_entry_that_was_there_first_stays),
        cmocka_unit_test(another_users_entries_stay),
        cmocka_unit_test(what_an_account_had_passes_to_the_user),
        cmocka_unit_test(removing_one_grant_leaves_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
