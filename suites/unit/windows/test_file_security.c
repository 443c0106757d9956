/* With no fake: on Windows these calls must do what sbx relies on, and under Wine, which drops
 * entries, the read-back must say so. */
#include "unit/windows/scratch.h"

#include "base/file.h"
#include "base/path.h"
#include "sandbox/windows/files/apply.h"

#include <string.h>

static bool is_wine(void)
{
    return sbx_optional_function(L"ntdll.dll", "wine_get_version") != NULL;
}

static const char *resolved(const char *path)
{
    assert_works(sbx_path_resolve(&here.arena, path, &path, &here.err));
    return path;
}

static struct sbx_buffer stored(const char *path, struct sbx_object *object)
{
    struct sbx_descriptor descriptor;
    struct sbx_buffer bytes;
    assert_works(sbx_path_read_security(&here.arena, path, object, &descriptor, &here.err));
    assert_works(sbx_descriptor_write(&here.arena, &descriptor, &bytes, &here.err));
    return bytes;
}

static void assert_stored(const char *path, struct sbx_buffer expected)
{
    struct sbx_buffer now = stored(path, NULL);
    assert_int_equal(now.size, expected.size);
    assert_memory_equal(now.data, expected.data, expected.size);
}

static void a_grant_goes_on_and_off_or_its_read_back_fails(void **state)
{
    (void)state;
    const char *file = resolved(here_file("root/file", "text"));
    const char *root = sbx_path_parent(&here.arena, file);
    struct sbx_object object;
    struct sbx_buffer file_before = stored(file, NULL);
    struct sbx_buffer root_before = stored(root, &object);
    struct sbx_grant grant = {SBX_GRANT_ROOT, root, object.id};
    struct sbx_applier applier = {.user = sbx_sid_users};
    assert_works(sbx_store_open(&here.arena, here_path("state"), &applier.store, &here.err));
    if (is_wine()) {
        assert_false(sbx_grant_apply(&applier, &grant, &here.err));
        assert_non_null(strstr(here.err.message, "the read-back of the ACL"));
        return;
    }
    assert_works(sbx_grant_apply(&applier, &grant, &here.err));
    assert_true(stored(file, NULL).size > file_before.size);
    assert_works(sbx_grant_revoke(&applier, &grant, (struct sbx_strings){0}, &here.err));
    assert_stored(root, root_before);
    assert_stored(file, file_before);
}

static void a_held_folder_cannot_be_moved(void **state)
{
    (void)state;
    const char *folder = sbx_path_parent(&here.arena, here_file("held/file", ""));
    const wchar_t *from = sbx_wide_path(&here.arena, folder);
    const wchar_t *to = sbx_wide_path(&here.arena, here_path("moved"));
    struct sbx_arena hold = {0};
    struct sbx_object_request request = {folder, .access = FILE_LIST_DIRECTORY, .hold = true};
    struct sbx_object object;
    assert_works(sbx_object_open(&hold, &request, &object, &here.err));
    bool moved_while_held = MoveFileW(from, to);
    sbx_arena_free(&hold);
    assert_false(moved_while_held);
    assert_true(MoveFileW(from, to));

    assert_int_equal(sbx_object_locate(&here.arena, &object.id, &folder), SBX_OBJECT_FOUND);
    assert_string_equal(sbx_path_name(folder), "moved");
    assert_works(sbx_tree_remove(folder, &here.err));
    assert_int_equal(sbx_object_locate(&here.arena, &object.id, &folder), SBX_OBJECT_GONE);
    object.id.volume++;
    assert_int_equal(sbx_object_locate(&here.arena, &object.id, &folder), SBX_OBJECT_OUT_OF_REACH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_grant_goes_on_and_off_or_its_read_back_fails),
        scratch_test(a_held_folder_cannot_be_moved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
