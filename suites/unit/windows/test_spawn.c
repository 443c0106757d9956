/* Starts itself as the child, with a role as its first argument. */
#include "unit/windows/scratch.h"

#include "base/child.h"
#include "base/command_line.h"
#include "base/environment.h"
#include "base/path.h"
#include "base/system.h"
#include "base/windows/captured.h"
#include "base/windows/spawn.h"

#include <shellapi.h>

#include <stdlib.h>
#include <string.h>

#define WORDS(...) words((const char *[]){__VA_ARGS__, NULL})

static const char *self;

static struct sbx_strings words(const char **items)
{
    struct sbx_strings list = {0};
    for (; *items; items++)
        sbx_strings_add(&here.arena, &list, *items);
    return list;
}

static struct sbx_child_request request_for(struct sbx_strings argv)
{
    return (struct sbx_child_request){
        .argv = argv, .folder = here.folder, .timeout_ms = 120000, .output_limit = 1 << 20};
}

static struct sbx_child_result run(struct sbx_child_request request)
{
    struct sbx_child_result result;
    assert_works(sbx_child_run(&here.arena, &request, &result, &here.err));
    return result;
}

static const char *output_of(struct sbx_strings argv)
{
    return run(request_for(argv)).out.data;
}

static const char *random_word(uint32_t *seed)
{
    static const char *const parts[] = {"\\", "\\", "\"", "\"", " ",        "\t",
                                        "\n", "a",  "^",  "%",  "\xc3\xa9", "\xf0\x9f\x98\x80"};
    const char *word = "";
    for (;;) {
        *seed = *seed * 1664525 + 1013904223;
        size_t choice = (*seed >> 16) % (SBX_COUNT(parts) + 3);
        if (choice >= SBX_COUNT(parts))
            return word;
        word = sbx_format(&here.arena, "%s%s", word, parts[choice]);
    }
}

static void random_arguments_survive_command_line_to_argv(void **state)
{
    (void)state;
    uint32_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        struct sbx_strings argv = WORDS(round % 2 ? "C:\\a b\\p.exe" : "p");
        while (argv.count <= (size_t)round % 5)
            sbx_strings_add(&here.arena, &argv, random_word(&seed));
        const char *line = NULL;
        int count = 0;
        assert_works(sbx_command_line_plain(&here.arena, argv, &line, &here.err));
        wchar_t **parsed = CommandLineToArgvW(sbx_wide(&here.arena, line), &count);
        sbx_keep_local(&here.arena, parsed);
        assert_int_equal(count, argv.count);
        for (int i = 0; i < count; i++)
            assert_string_equal(sbx_narrow(&here.arena, parsed[i]), argv.items[i]);
        sbx_arena_free(&here.arena);
    }
}

static void arguments_arrive_unchanged(void **state)
{
    (void)state;
    assert_string_equal(output_of(WORDS(self, "echo", "a b", "", "\"q\" \\", "\xed\x95\x9c\n")),
                        "[a b][][\"q\" \\][\xed\x95\x9c\n]");
}

static void cmd_keeps_inner_quotes(void **state)
{
    (void)state;
    assert_string_equal(output_of(WORDS("cmd", "/c", "echo \"a b\" \"c\"")), "\"a b\" \"c\"\r\n");
    assert_string_equal(output_of(WORDS("cmd", "/c", self, "echo", "a b", "c")), "[a b][c]");
}

static void a_batch_file_gets_operators_as_text(void **state)
{
    (void)state;
    assert_true(SetEnvironmentVariableW(L"SBX_TEST_SELF", sbx_wide(&here.arena, self)));
    here_file("a b/pass.cmd", "@\"%SBX_TEST_SELF%\" echo %*\r\n");
    assert_string_equal(output_of(WORDS("a b/pass", "x&echo y", "", "k=v", "a>b")),
                        "[x&echo y][][k=v][a>b]");

    struct sbx_child_request request = request_for(WORDS("a b/pass", "%PATH%"));
    struct sbx_child_result result;
    assert_false(sbx_child_run(&here.arena, &request, &result, &here.err));
    assert_non_null(strstr(here.err.message, "percent sign"));
    assert_int_equal(here.err.code, 0);
}

static void the_child_has_one_entry_for_path(void **state)
{
    (void)state;
    struct sbx_child_request request = request_for(WORDS(self, "paths"));
    request.env = sbx_env_all(&here.arena);
    sbx_strings_extend(&here.arena, &request.env, WORDS("Path=C:\\old", "PATH=C:\\new"));
    assert_string_equal(run(request).out.data, "[PATH=C:\\new]");
}

static void the_block_is_sorted_by_upper_case_name(void **state)
{
    (void)state;
    static const wchar_t sorted[] = L"=C:=C:\\x\0a=1\0A1=2\0B=3\0_=4\0";
    struct sbx_strings env = WORDS("_=4", "b=0", "A1=2", "", "B=3", "a=1", "=C:=C:\\x");
    assert_memory_equal(sbx_environment_block(&here.arena, env), sorted, sizeof sorted);
    assert_memory_equal(sbx_environment_block(&here.arena, (struct sbx_strings){0}), L"\0", 4);
}

static void lookup_follows_path_and_pathext_only(void **state)
{
    (void)state;
    here_file("tool.exe", "");
    here_file("a;b/tool", "");
    here_file("a;b/tool.js", "");
    const char *script = here_file("a;b/tool.cmd", "");
    const char *program = here_file("a;b/tool.exe", "");
    const char *dotted = here_file("c/python3.11.exe", "");
    struct sbx_strings env = WORDS(sbx_format(&here.arena, "Path=;\"%s\";c", here_path("a;b")));
    assert_string_equal(sbx_program_find(&here.arena, "tool", env, here.folder), program);
    assert_string_equal(sbx_program_find(&here.arena, "python3.11", env, here.folder), dotted);
    assert_string_equal(sbx_program_find(&here.arena, "./c/../tool.exe", env, here.folder),
                        here_path("tool.exe"));
    assert_string_equal(sbx_program_find(&here.arena, dotted + 2, env, here.folder), dotted);
    sbx_environment_set(&here.arena, &env, "PATHEXT", ".JS;.CMD;.EXE");
    assert_string_equal(sbx_program_find(&here.arena, "tool", env, here.folder), script);
    assert_null(sbx_program_find(&here.arena, "tool", WORDS("A=1"), here.folder));

    struct sbx_spawn_command command;
    assert_false(sbx_spawn_command_make(&here.arena, WORDS("no"), env, NULL, &command, &here.err));
    assert_int_equal(here.err.code, ERROR_FILE_NOT_FOUND);
}

static void all_bits_of_the_exit_code_come_back(void **state)
{
    (void)state;
    struct sbx_child_result result = run(request_for(WORDS(self, "fail")));
    assert_int_equal(result.exit_code, 0xC0DE0001);
    assert_string_equal(result.errors.data, "no input");
    assert_string_equal(result.out.data, "");
}

static void a_hang_and_a_flood_are_ended(void **state)
{
    (void)state;
    struct sbx_child_request request = request_for(WORDS(self, "hang"));
    request.timeout_ms = 50;
    assert_true(run(request).timed_out);
    struct sbx_child_result result = run(request_for(WORDS(self, "flood")));
    assert_true(result.flooded);
    assert_int_equal(result.out.size, 1 << 20);
}

static void no_descendant_outlives_the_call(void **state)
{
    (void)state;
    DWORD id = strtoul(output_of(WORDS(self, "fork")), NULL, 10);
    assert_int_not_equal(id, 0);
    HANDLE left = sbx_keep_handle(&here.arena, OpenProcess(SYNCHRONIZE, FALSE, id));
    assert_true(!left || WaitForSingleObject(left, 30000) == WAIT_OBJECT_0);
}

static bool child_signals(HANDLE event, size_t listed)
{
    const char *number = sbx_format(&here.arena, "%lu", HandleToULong(event));
    struct sbx_captured_request request = {.argv = WORDS(self, "signal", number),
                                           .env = sbx_env_all(&here.arena),
                                           .inherited = &event,
                                           .inherited_count = listed};
    struct sbx_captured child;
    assert_works(sbx_captured_start(&here.arena, &request, &child, &here.err));
    assert_int_equal(WaitForSingleObject(child.process, 120000), WAIT_OBJECT_0);
    return WaitForSingleObject(event, 0) == WAIT_OBJECT_0;
}

static void only_listed_handles_are_inherited(void **state)
{
    (void)state;
    SECURITY_ATTRIBUTES inheritable = {sizeof inheritable, NULL, TRUE};
    HANDLE event = sbx_keep_handle(&here.arena, CreateEventW(&inheritable, TRUE, FALSE, NULL));
    assert_false(child_signals(event, 0));
    assert_true(child_signals(event, 1));
}

static int play(const char *role, struct sbx_strings args)
{
    struct sbx_strings env = sbx_env_all(&here.arena);
    for (size_t i = 2; sbx_equal(role, "echo") && i < args.count; i++)
        printf("[%s]", args.items[i]);
    for (size_t i = 0; sbx_equal(role, "paths") && i < env.count; i++)
        if (_strnicmp(env.items[i], "path=", 5) == 0)
            printf("[%s]", env.items[i]);
    if (sbx_equal(role, "fail") && getchar() == EOF && fputs("no input", stderr) >= 0)
        return (int)0xC0DE0001;
    if (sbx_equal(role, "hang"))
        Sleep(600000);
    while (sbx_equal(role, "flood"))
        printf("%4096s", "");
    if (sbx_equal(role, "signal"))
        SetEvent(ULongToHandle(strtoul(args.items[2], NULL, 10)));
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    if (sbx_equal(role, "fork") &&
        CreateProcessW(sbx_wide(&here.arena, self), sbx_wide(&here.arena, "self hang"), NULL, NULL,
                       TRUE, 0, NULL, NULL, &startup, &child))
        printf("%lu", child.dwProcessId);
    return 0;
}

int main(int argc, char **argv)
{
    static struct sbx_arena arena;
    struct sbx_strings args = sbx_program_start(&arena, argc, argv);
    if (!sbx_own_path(&arena, &self, &here.err))
        return 1;
    if (args.count > 1)
        return play(args.items[1], args);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_arguments_survive_command_line_to_argv),
        scratch_test(arguments_arrive_unchanged),
        scratch_test(cmd_keeps_inner_quotes),
        scratch_test(a_batch_file_gets_operators_as_text),
        scratch_test(the_child_has_one_entry_for_path),
        scratch_test(the_block_is_sorted_by_upper_case_name),
        scratch_test(lookup_follows_path_and_pathext_only),
        scratch_test(all_bits_of_the_exit_code_come_back),
        scratch_test(a_hang_and_a_flood_are_ended),
        scratch_test(no_descendant_outlives_the_call),
        scratch_test(only_listed_handles_are_inherited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
