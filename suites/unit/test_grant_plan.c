#include "base/path.h"
#include "unit/access_fixture.h"
#include "windows_grants/grant_plan.h"
#include "windows_grants/ledger.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <string.h>

static struct sbx_arena arena;
static struct sbx_error err;
static const struct sbx_sid no_group;

static const char *drive(void)
{
    return sbx_path_separator == '/' ? "/" : "C:\\";
}

static struct sbx_strings paths(const char *names)
{
    struct sbx_strings list = sbx_split(&arena, names, ' ');
    for (size_t i = 0; i < list.count; i++)
        list.items[i] = sbx_path_join(&arena, drive(), list.items[i]);
    return list;
}

static struct sbx_rules rules(const char *names)
{
    struct sbx_strings list = paths(names);
    struct sbx_rules made = {0};
    for (size_t i = 0; i < list.count; i++)
        SBX_APPEND(&arena, &made, (struct sbx_rule){list.items[i]});
    return made;
}

static const char *shown(const struct sbx_grant_plan *plan)
{
    struct sbx_strings parts = {0};
    for (size_t i = 0; i < plan->count; i++)
        sbx_strings_add(&arena, &parts,
                        sbx_format(&arena, "%s:%s", sbx_grant_kind_name(plan->items[i].kind),
                                   plan->items[i].path + strlen(drive())));
    return sbx_replace(&arena, sbx_join(&arena, parts, " "), "\\", "/");
}

static void each_ancestor_within_a_root_is_pinned_once(void **state)
{
    (void)state;
    struct sbx_policy policy = {.roots = rules("p/w p/w/in"),
                                .protected_paths = rules("p/w/.git p/w/in/a/.git p/w/in/a/b"),
                                .cache = paths("c").items[0],
                                .shared_temp = paths("t").items[0]};
    struct sbx_grant_plan plan;
    assert_true(
        sbx_plan_writing(&arena, &policy, &no_group, paths("p/w/s/key o/key"), &plan, &err));
    assert_string_equal(shown(&plan),
                        "root:p/w root:p/w/in root:c temp:t pin:p/w pin:p/w/in/a pin:p/w/in "
                        "pin:p/w/s protect:p/w/.git protect:p/w/in/a/.git protect:p/w/in/a/b");
}

static void too_many_paths_are_refused_and_none_is_dropped(void **state)
{
    (void)state;
    struct sbx_policy policy = {.roots = rules("w")};
    struct sbx_grant_plan plan;
    for (int i = 0; i < SBX_SYNTHETIC_SID_LIMIT - 1; i++) {
        assert_true(i % 128 ||
                    sbx_plan_writing(&arena, &policy, &no_group, paths(""), &plan, &err));
        SBX_APPEND(&arena, &policy.protected_paths, rules(sbx_format(&arena, "w/%d", i)).items[0]);
    }
    assert_false(sbx_plan_writing(&arena, &policy, &no_group, paths(""), &plan, &err));
    assert_non_null(strstr(err.message, "limit on Windows is 900"));
    policy.protected_paths.count--;
    assert_true(sbx_plan_writing(&arena, &policy, &no_group, paths(""), &plan, &err));
    assert_int_equal(plan.count, SBX_SYNTHETIC_SID_LIMIT);
}

static void a_sid_follows_from_role_user_and_object_alone(void **state)
{
    (void)state;
    struct sbx_sid user = fixture_sid("S-1-5-21-1-2-3-1001");
    struct sbx_sid other = fixture_sid("S-1-5-21-1-2-3-1002");
    struct sbx_grant grants[] = {
        {SBX_GRANT_ROOT, "a", {1, {2}}},        {SBX_GRANT_PROTECT, "a", {1, {2}}},
        {SBX_GRANT_ROOT, "a", {3, {2}}},        {SBX_GRANT_ROOT, "a", {1, {2, [15] = 1}}},
        {SBX_GRANT_PLACEHOLDER, "a", {1, {2}}}, {SBX_GRANT_PLACEHOLDER, "b", {1, {2}}},
    };
    struct sbx_sids seen = {0};
    for (size_t i = 0; i < 2 * SBX_COUNT(grants); i++) {
        struct sbx_sid sid = sbx_grant_sid(&grants[i / 2], i % 2 ? &other : &user);
        assert_false(sbx_sids_contain(seen, &sid));
        assert_int_equal(sbx_sid_is_synthetic(&sid, &user), i % 2 == 0);
        SBX_APPEND(&arena, &seen, sid);
    }
    /* Entries on disk outlive this build. The value comes from Python's hashlib. */
    struct sbx_grant moved = {SBX_GRANT_ROOT, "elsewhere", {1, {2}}, fixture_sid("group")};
    struct sbx_sid sid = sbx_grant_sid(&moved, &user);
    assert_string_equal(sbx_sid_to_text(&arena, &sid),
                        "S-1-4-7561848-3244944357-3069961949-2445400120-848357036-2727253121");
}

static void a_fence_binds_every_run_that_does_not_name_it(void **state)
{
    (void)state;
    struct sbx_sid user = fixture_sid("user");
    struct sbx_strings at = paths("a a/w a/w/x b");
    struct sbx_grant root = {SBX_GRANT_ROOT, at.items[1], {9}};
    struct sbx_grant_plan recorded = {0};
    for (size_t i = 0; i < at.count; i++)
        SBX_APPEND(&arena, &recorded, (struct sbx_grant){SBX_GRANT_FENCE, at.items[i], {i}});
    SBX_APPEND(&arena, &recorded, (struct sbx_grant){SBX_GRANT_ROOT, at.items[3], {3}});
    struct sbx_sids sids;
    assert_true(sbx_plan_restricting(&arena, &(struct sbx_grant_plan){&root, 1}, &recorded,
                                     root.path, &user, &sids, &err));
    for (size_t i = 0; i < recorded.count; i++) {
        struct sbx_sid sid = sbx_grant_sid(&recorded.items[i], &user);
        assert_int_equal(sbx_sids_contain(sids, &sid), i == 0 || i == 3);
    }
    assert_int_equal(sids.count, 3);
}

static void only_a_folder_open_to_restricting_sids_needs_a_fence(void **state)
{
    (void)state;
    static const struct {
        const char *dacl;
        bool unelevated, elevated;
    } rows[] = {
        {"0:3:1200a9:everyone 0:3:1f01ff:users 1:0:2:everyone", false, false},
        {"0:0:2:everyone", true, true},
        {"0:b:10000000:creator", false, true},
    };
    for (size_t i = 0; i < SBX_COUNT(rows); i++) {
        struct sbx_descriptor descriptor = fixture_descriptor(&arena, "user", rows[i].dacl);
        assert_int_equal(sbx_needs_fence(&descriptor, false), rows[i].unelevated);
        assert_int_equal(sbx_needs_fence(&descriptor, true), rows[i].elevated);
    }
}

static const char *sample_ledger(void)
{
    struct sbx_grant grant = {SBX_GRANT_READ,
                              "C:\\w\xc3\xa9",
                              {UINT64_MAX, {1, [15] = 0xFE}},
                              fixture_sid("S-1-5-21-1-2-3-4"),
                              true,
                              8};
    const char *text;
    assert_true(sbx_ledger_format(&arena, &(struct sbx_grant_plan){&grant, 1}, &text, &err));
    return text;
}

static enum sbx_ledger_reading parse(const char *text, size_t size, struct sbx_grant_plan *ledger)
{
    return sbx_ledger_parse(&arena, "ledger", text, size, ledger, &err);
}

static void the_ledger_reads_back_as_written(void **state)
{
    (void)state;
    const char *text = sample_ledger();
    const char *again;
    struct sbx_grant_plan ledger;
    assert_int_equal(parse(text, strlen(text), &ledger), SBX_LEDGER_READ);
    assert_true(sbx_ledger_format(&arena, &ledger, &again, &err));
    assert_string_equal(again, text);
    assert_true(ledger.items[0].id.volume == UINT64_MAX && ledger.items[0].id.file[15] == 0xFE);

    ledger.items[0].path = "C:\\\xed\xa0\x80";
    assert_false(sbx_ledger_format(&arena, &ledger, &again, &err));
}

static void a_damaged_ledger_gives_no_entries(void **state)
{
    (void)state;
    static const char *const edits[][2] = {
        {"\"read\"", "\"write\""},
        {"ffff01", "ffff0"},
        {"ffff01", "ffffxx"},
        {"S-1-5-21-1-2-3-4", ""},
        {"21-1-2-3-4", "32-545"},
        {": 8", ": 16"},
        {": 8", ": -1"},
        {"grants", "grant"},
        {"\"done\"", "\"x\": 1, \"done\""},
        {"\"version\": 1", "\"version\": 0"},
    };
    const char *text = sample_ledger();
    struct sbx_grant_plan ledger;
    for (size_t i = 0; i < SBX_COUNT(edits); i++) {
        const char *edited = sbx_replace(&arena, text, edits[i][0], edits[i][1]);
        assert_int_equal(parse(edited, strlen(edited), &ledger), SBX_LEDGER_DAMAGED);
        assert_int_equal(ledger.count, 0);
    }
    for (size_t size = 0; size < strlen(text) - 1; size++)
        assert_int_equal(parse(text, size, &ledger), SBX_LEDGER_DAMAGED);
    assert_int_equal(parse(sbx_alloc(&arena, 64, 1), 64, &ledger), SBX_LEDGER_DAMAGED);
    const char *newer = sbx_replace(&arena, text, "\"version\": 1", "\"version\": 2");
    assert_int_equal(parse(newer, strlen(newer), &ledger), SBX_LEDGER_NEWER);
}

static void leases_conflict_where_one_must_read_what_the_other_denies(void **state)
{
    (void)state;
    struct sbx_lease usual = {paths("h/.ssh h/.aws"), paths(""), paths("h/w")};
    struct sbx_lease stricter = {paths("h/.ssh h/.aws h/w/secret"), paths(""), paths("h/x")};
    struct sbx_lease with_key = {paths("h/.aws"), paths("h/.ssh/key"), paths("h/w")};
    struct sbx_lease inside = {paths("h/.ssh h/.aws"), paths(""), paths("h/w/secret/x")};
    assert_null(sbx_lease_conflict(&usual, &stricter));
    assert_string_equal(sbx_lease_conflict(&usual, &with_key), with_key.allowed.items[0]);
    assert_string_equal(sbx_lease_conflict(&with_key, &usual), with_key.allowed.items[0]);
    assert_string_equal(sbx_lease_conflict(&stricter, &inside), inside.needed.items[0]);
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
        cmocka_unit_test(each_ancestor_within_a_root_is_pinned_once),
        cmocka_unit_test(too_many_paths_are_refused_and_none_is_dropped),
        cmocka_unit_test(a_sid_follows_from_role_user_and_object_alone),
        cmocka_unit_test(a_fence_binds_every_run_that_does_not_name_it),
        cmocka_unit_test(only_a_folder_open_to_restricting_sids_needs_a_fence),
        cmocka_unit_test(the_ledger_reads_back_as_written),
        cmocka_unit_test(a_damaged_ledger_gives_no_entries),
        cmocka_unit_test(leases_conflict_where_one_must_read_what_the_other_denies),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
