#include "base/command_line.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static struct sbx_arena arena;
static struct sbx_error err;

/* Words are separated by '~', and "()" is an empty one. */
static struct sbx_strings words(const char *text)
{
    struct sbx_strings list = sbx_split(&arena, text, '~');
    for (size_t i = 0; i < list.count; i++)
        if (sbx_equal(list.items[i], "()"))
            list.items[i] = "";
    return list;
}

static const char *plain(const char *text)
{
    const char *line = NULL;
    return sbx_command_line_plain(&arena, words(text), &line, &err) ? line : err.message;
}

static const char *cmd(const char *text)
{
    const char *line = NULL;
    return sbx_command_line_cmd(&arena, words(text), &line, &err) ? line : err.message;
}

static const char *batch(const char *text)
{
    const char *line = NULL;
    return sbx_command_line_batch(&arena, "cmd", words(text), &line, &err) ? line : err.message;
}

static const char *repeated(const char *start, const char *unit, size_t count)
{
    struct sbx_buffer text = {0};
    sbx_buffer_add_text(&arena, &text, start);
    while (count--)
        sbx_buffer_add_text(&arena, &text, unit);
    return text.data;
}

static void kinds_follow_the_last_name(void **state)
{
    (void)state;
    assert_int_equal(sbx_program_kind_of("C:\\Windows\\System32\\CMD.EXE"), SBX_PROGRAM_CMD);
    assert_int_equal(sbx_program_kind_of("cmd"), SBX_PROGRAM_CMD);
    assert_int_equal(sbx_program_kind_of("C:/tools/npm.Cmd"), SBX_PROGRAM_BATCH);
    assert_int_equal(sbx_program_kind_of("x.bat. ."), SBX_PROGRAM_BATCH);
    assert_int_equal(sbx_program_kind_of("sqlcmd.exe"), SBX_PROGRAM_PLAIN);
    assert_int_equal(sbx_program_kind_of("x.bat\\tool.exe"), SBX_PROGRAM_PLAIN);
    assert_int_equal(sbx_program_kind_of(""), SBX_PROGRAM_PLAIN);
}

static void plain_arguments_follow_the_c_runtime(void **state)
{
    (void)state;
    assert_string_equal(plain("p~a\\b\\~()~a b"), "p a\\b\\ \"\" \"a b\"");
    assert_string_equal(plain("p~a\"b~a\\\"b"), "p \"a\\\"b\" \"a\\\\\\\"b\"");
    assert_string_equal(plain("p~a b\\"), "p \"a b\\\\\"");
    assert_string_equal(plain("C:\\a b\\~x"), "\"C:\\a b\\\" x");
    assert_non_null(strstr(plain("p\"q"), "holds a quote"));
    assert_non_null(strstr(plain("p~\xff"), "not UTF-8"));
}

static void cmd_gets_its_script_unescaped(void **state)
{
    (void)state;
    assert_string_equal(cmd("cmd~/c~echo \"a b\" & exit"), "cmd /c \"echo \"a b\" & exit\"");
    assert_string_equal(cmd("cmd~/d/S/C~type~a b~>~\"c d\"~()"),
                        "cmd /d/S/C \"type \"a b\" > \"c d\" \"\"\"");
    assert_string_equal(cmd("C:/Windows/cmd.exe~/q~/k"), "C:\\Windows\\cmd.exe /q /k");
    assert_non_null(strstr(cmd("cmd~/c~echo a\necho b"), "line break"));
}

static void batch_arguments_cannot_become_commands(void **state)
{
    (void)state;
    assert_string_equal(batch("a b.cmd~-x~a&b~k=v~()~c d\\"),
                        "cmd /d /e:on /v:off /s /c "
                        "\"\"a b.cmd\" -x \"a&b\" \"k=v\" \"\" \"c d\\\\\"\"");
    assert_non_null(strstr(batch("x.cmd~%PATH%"), "percent sign"));
    assert_non_null(strstr(batch("100%.cmd"), "percent sign"));
    assert_non_null(strstr(batch("x.cmd~\"&whoami"), "a quote"));
    assert_non_null(strstr(batch("x.cmd~a\rb"), "line break"));
}

static void limits_count_utf16_units(void **state)
{
    (void)state;
    assert_true(sbx_starts_with(plain(repeated("p~", "\xc3\xa9", 32764)), "p \xc3\xa9"));
    assert_non_null(strstr(plain(repeated("p~", "\xc3\xa9", 32765)), "has 32767 characters"));
    assert_non_null(strstr(plain(repeated("p~", "\xf0\x9f\x98\x80", 16383)), "has 32768"));
    assert_true(sbx_starts_with(cmd(repeated("cmd~/c~", "x", 8182)), "cmd /c"));
    assert_non_null(strstr(cmd(repeated("cmd~/c~", "x", 8183)), "cmd.exe takes at most 8191"));
    assert_non_null(strstr(batch(repeated("x.cmd~", "x", 8191)), "cmd.exe takes at most 8191"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kinds_follow_the_last_name),
        cmocka_unit_test(plain_arguments_follow_the_c_runtime),
        cmocka_unit_test(cmd_gets_its_script_unescaped),
        cmocka_unit_test(batch_arguments_cannot_become_commands),
        cmocka_unit_test(limits_count_utf16_units),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    sbx_arena_free(&arena);
    return failures;
}
