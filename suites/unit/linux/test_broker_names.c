#include "base/path.h"
#include "sandbox/linux/broker/folding.h"
#include "sandbox/linux/broker/names.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* No such folder can be asked whether it folds, so it counts as one that does. */
#define TOP "/sbx-absent"

static struct sbx_arena arena;

static int free_arena(void **state)
{
    (void)state;
    sbx_arena_free(&arena);
    return 0;
}

static void spellings_of_one_name_have_one_skeleton(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {".GiT/HEAD", ".git/head"},
        {".git. ./hooks ", ".git/hooks"},
        {".g\u200Cit\uFEFF", ".git"},
        {".git.\u200D.", ".git"},
        {"hoo\u212A\u017F", "hooks"},
        {"con\uFB01g", "config"},
        {".g\u0131t\U000E0001", ".git"},
        {"a.b c", "a.b c"},
        {"\u00C9", "\u00C9"},
        {"a\xE2\x80", "a\xE2\x80"},
        {"\xF0/A", "\xF0/a"},
        {"", ""},
    };
    for (size_t i = 0; i < SBX_COUNT(rows); i++)
        assert_string_equal(sbx_skeleton(&arena, rows[i][0]), rows[i][1]);
}

static struct sbx_names *names_for(const char *top)
{
    struct sbx_policy *policy = sbx_alloc(&arena, 1, sizeof *policy);
    struct sbx_plan *plan = sbx_alloc(&arena, 1, sizeof *plan);
    plan->policy = policy;
    SBX_APPEND(&arena, &policy->roots, (struct sbx_rule){top});
    SBX_APPEND(&arena, &policy->protected_paths,
               (struct sbx_rule){sbx_path_join(&arena, top, "sub/.git")});
    sbx_strings_add(&arena, &policy->watch.absent, sbx_path_join(&arena, top, "tool/settings"));
    SBX_APPEND(&arena, &plan->mounts,
               (struct sbx_mount){SBX_MOUNT_WRITABLE, top, .is_watched = true});
    return sbx_names_make(&arena, plan);
}

static void a_path_takes_the_zone_of_the_deepest_rule(void **state)
{
    (void)state;
    static const struct {
        const char *path;
        enum sbx_zone zone;
        bool is_pinned;
    } rows[] = {
        {"/elsewhere", SBX_ZONE_CLOSED},
        {"/dev/shm/a", SBX_ZONE_DIRECT},
        {TOP "x/a", SBX_ZONE_CLOSED},
        {TOP, SBX_ZONE_ROOT, true},
        {TOP "/sub", SBX_ZONE_ROOT, true},
        {TOP "/sub/.git", SBX_ZONE_CLOSED, true},
        {TOP "/sub/.git/hooks/a", SBX_ZONE_CLOSED},
        {TOP "/sub/.gitignore", SBX_ZONE_ROOT},
        {TOP "/tool", SBX_ZONE_ROOT},
        {TOP "/tool/settings", SBX_ZONE_CLOSED},
        {TOP "/other/tool/settings", SBX_ZONE_ROOT},
        {TOP "/SUB.", SBX_ZONE_ROOT, true},
        {TOP "/Sub/.G\u200Cit/a", SBX_ZONE_CLOSED},
        {TOP "/TOOL/\u017Fettings ", SBX_ZONE_CLOSED},
    };
    struct sbx_names *names = names_for(TOP);
    for (size_t i = 0; i < SBX_COUNT(rows); i++) {
        struct sbx_standing standing = sbx_names_find(&arena, names, rows[i].path);
        if (standing.zone != rows[i].zone || standing.is_pinned != rows[i].is_pinned)
            fail_msg("%s: zone %d, pinned %d", rows[i].path, standing.zone, standing.is_pinned);
    }
}

static void another_spelling_is_another_name_where_nothing_folds(void **state)
{
    (void)state;
    if (sbx_folder_folds("/dev/shm"))
        skip();
    struct sbx_names *names = names_for("/dev/shm");
    assert_true(sbx_names_find(&arena, names, "/dev/shm/sub").is_pinned);
    assert_false(sbx_names_find(&arena, names, "/dev/shm/SUB").is_pinned);
}

static void a_file_system_that_cannot_tell_counts_as_folding(void **state)
{
    (void)state;
    assert_true(sbx_folder_folds("/proc"));
    assert_true(sbx_folder_folds(TOP));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_name_have_one_skeleton),
        cmocka_unit_test(a_path_takes_the_zone_of_the_deepest_rule),
        cmocka_unit_test(another_spelling_is_another_name_where_nothing_folds),
        cmocka_unit_test(a_file_system_that_cannot_tell_counts_as_folding),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
