#include "windows_launch/launch_environment.h"

#include "base/environment.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

static struct sbx_arena arena;

static struct sbx_strings variables(const char *inherited, const char *denybin,
                                    const char *repositories)
{
    struct sbx_environment_inputs inputs = {.inherited = sbx_split(&arena, inherited, '|'),
                                            .temp = "C:\\t",
                                            .denybin = denybin,
                                            .repositories = sbx_split(&arena, repositories, '|')};
    return sbx_launch_variables(&arena, &inputs);
}

static void with_nothing_asked_only_the_temp_folder_is_set(void **state)
{
    (void)state;
    assert_string_equal(sbx_join(&arena, variables("PATH=C:\\a;;C:\\b", NULL, ""), "|"),
                        "TEMP=C:\\t|TMP=C:\\t|TMPDIR=C:\\t");
}

static void the_stubs_win_the_search(void **state)
{
    (void)state;
    struct sbx_strings set = variables("PATH=C:\\a|PATHEXT=.EXE;.cmd;.PY", "C:\\deny", "");
    assert_string_equal(sbx_environment_get(set, "PATH"), "C:\\deny;C:\\a");
    assert_string_equal(sbx_environment_get(set, "PATHEXT"), ".BAT;.CMD;.EXE;.PY");
    assert_string_equal(sbx_environment_get(set, "ALL_PROXY"), "http://127.0.0.1:9");
    set = variables("", "C:\\deny", "");
    assert_string_equal(sbx_environment_get(set, "PATH"), "C:\\deny");
    assert_string_equal(sbx_environment_get(set, "PATHEXT"), ".BAT;.CMD;.COM;.EXE");
}

static void store_folders_leave_the_path(void **state)
{
    (void)state;
    struct sbx_strings set = variables("PATH=\"C:\\u\\microsoft\\windowsapps\\\";C:\\WindowsApps;"
                                       "D:/Program Files/WindowsApps/pwsh;"
                                       "C:\\Microsoft\\WindowsApps2",
                                       NULL, "");
    assert_string_equal(sbx_environment_get(set, "PATH"),
                        "C:\\WindowsApps;C:\\Microsoft\\WindowsApps2");
}

static void safe_directories_follow_the_callers_git_settings(void **state)
{
    (void)state;
    struct sbx_strings set = variables("GIT_CONFIG_COUNT=2", NULL, "C:\\w|C:\\w\\sub");
    assert_null(sbx_environment_get(set, "GIT_CONFIG_KEY_1"));
    assert_string_equal(sbx_environment_get(set, "GIT_CONFIG_KEY_2"), "safe.directory");
    assert_string_equal(sbx_environment_get(set, "GIT_CONFIG_VALUE_3"), "C:/w/sub");
    assert_string_equal(sbx_environment_get(set, "GIT_CONFIG_COUNT"), "4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_nothing_asked_only_the_temp_folder_is_set),
        cmocka_unit_test(the_stubs_win_the_search),
        cmocka_unit_test(store_folders_leave_the_path),
        cmocka_unit_test(safe_directories_follow_the_callers_git_settings),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    sbx_arena_free(&arena);
    return failed;
}
