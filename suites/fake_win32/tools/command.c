/* The command of the launch tests: `command.exe ACTION WORDS...`. */
#include "base/file.h"
#include "base/json.h"
#include "base/path.h"
#include "base/system.h"
#include "sandbox/windows/launch/object_dacl.h"

#include <stdlib.h>
#include <string.h>

static struct sbx_arena arena;
static struct sbx_error err;
static struct sbx_strings words; /* those after the action */

static void say_on(DWORD stream, const char *text)
{
    const char *line = sbx_format(&arena, "%s\r\n", text);
    DWORD written = 0;
    WriteFile(GetStdHandle(stream), line, (DWORD)strlen(line), &written, NULL);
}

static void say(const char *text)
{
    say_on(STD_OUTPUT_HANDLE, text);
}

static DWORD number(size_t index)
{
    return strtoul(words.items[index], NULL, 0);
}

static int exit_with(void)
{
    return (int)number(0);
}

static int describe(void)
{
    const char *folder = NULL;
    sbx_current_folder(&arena, &folder, &err);
    const char *temp = sbx_env_get(&arena, "TEMP");
    say(sbx_json_dump(&arena, json_pack("{so so ss sb}", "words", sbx_json_texts(words), "env",
                                        sbx_json_texts(sbx_env_all(&arena)), "folder", folder,
                                        "has_temp", sbx_file_kind(temp) == SBX_FILE_FOLDER)));
    return 0;
}

static int copy_input(void)
{
    char bytes[4096];
    for (size_t size; (size = fread(bytes, 1, sizeof bytes, stdin)) > 0;) {
        fwrite(bytes, 1, size, stdout);
        fwrite(bytes, 1, size, stderr);
    }
    return 0;
}

static int mark(void)
{
    return !sbx_file_write("started", "", 0, &err);
}

static int wait_for_input(void)
{
    say("ready");
    return getchar();
}

static int sleep_on(void)
{
    Sleep(INFINITE);
    return 0;
}

/* Leaves a child that holds the output open, so that the pipe's end shows that it died. */
static int spawn(void)
{
    STARTUPINFOW startup = {.cb = sizeof startup,
                            .dwFlags = STARTF_USESTDHANDLES,
                            .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE)};
    PROCESS_INFORMATION child;
    const char *own = NULL;
    sbx_own_path(&arena, &own, &err);
    if (!CreateProcessW(sbx_wide(&arena, own), sbx_wide(&arena, "command sleep"), NULL, NULL, TRUE,
                        0, NULL, NULL, &startup, &child))
        return 1;
    say("ready");
    return words.count ? sleep_on() : 0;
}

static HANDLE interrupted;

static BOOL WINAPI note_interrupt(DWORD event)
{
    return event == CTRL_C_EVENT && SetEvent(interrupted);
}

static int survive_interrupt(void)
{
    interrupted = CreateEventW(NULL, TRUE, FALSE, NULL);
    SetConsoleCtrlHandler(note_interrupt, TRUE);
    say("ready");
    WaitForSingleObject(interrupted, INFINITE);
    say("interrupted");
    return 42;
}

static bool is_console(DWORD stream)
{
    DWORD mode = 0;
    return GetConsoleMode(GetStdHandle(stream), &mode);
}

/* Says which streams are consoles, then answers one line. */
static int converse(void)
{
    CONSOLE_SCREEN_BUFFER_INFO screen = {0};
    GetConsoleScreenBufferInfo(GetStdHandle(STD_OUTPUT_HANDLE), &screen);
    say(sbx_format(&arena, "consoles=%d%d%d,columns=%d", is_console(STD_INPUT_HANDLE),
                   is_console(STD_OUTPUT_HANDLE), is_console(STD_ERROR_HANDLE), screen.dwSize.X));
    say("ready");
    char line[80] = "";
    DWORD size = 0;
    ReadFile(GetStdHandle(STD_INPUT_HANDLE), line, sizeof line - 1, &size, NULL);
    say_on(STD_ERROR_HANDLE, sbx_format(&arena, "heard<%.*s>", (int)strcspn(line, "\r\n"), line));
    return 7;
}

static int exit_with_key(void)
{
    wchar_t key = 0;
    DWORD count = 0;
    SetConsoleMode(GetStdHandle(STD_INPUT_HANDLE), 0);
    say("ready");
    ReadConsoleW(GetStdHandle(STD_INPUT_HANDLE), &key, 1, &count, NULL);
    return key;
}

static HANDLE console_input(void)
{
    return CreateFileW(L"CONIN$", GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                       NULL, OPEN_EXISTING, 0, NULL);
}

static int queue_key(void)
{
    INPUT_RECORD key = {KEY_EVENT,
                        {.KeyEvent = {.bKeyDown = TRUE, .wRepeatCount = 1, .uChar = {L'x'}}}};
    DWORD count;
    return !WriteConsoleInputW(console_input(), &key, 1, &count);
}

/* As a shell: runs a command line on its console, with no standard input, and counts the keys that
 * then wait there. */
static int count_keys_after(void)
{
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    HANDLE nothing = CreateFileW(L"NUL", GENERIC_READ, 0, &inherited, OPEN_EXISTING, 0, NULL);
    STARTUPINFOW startup = {
        .cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES, .hStdInput = nothing};
    PROCESS_INFORMATION child;
    DWORD code, count;
    bool ran = CreateProcessW(NULL, sbx_wide(&arena, words.items[0]), NULL, NULL, TRUE, 0, NULL,
                              NULL, &startup, &child) &&
               WaitForSingleObject(child.hProcess, INFINITE) == WAIT_OBJECT_0 &&
               GetExitCodeProcess(child.hProcess, &code) && code == 0;
    return ran && GetNumberOfConsoleInputEvents(console_input(), &count) ? (int)count : 100;
}

/* As Python's mkdtemp does. Returns the error. */
static int make_private_folder(void)
{
    const char *folder = words.count ? words.items[0] : sbx_env_get(&arena, "TEMP");
    SECURITY_ATTRIBUTES *own = sbx_attributes_make(&arena, "D:P(A;OICI;FA;;;S-1-3-4)", &err);
    const wchar_t *path = sbx_wide(&arena, sbx_path_join(&arena, folder, "private"));
    return CreateDirectoryW(path, own) ? 0 : (int)GetLastError();
}

/* Whether the handle with that value is a file of that name here. */
static int holds(void)
{
    const char *path = NULL;
    return sbx_handle_path(&arena, ULongToHandle(number(0)), &path, &err) &&
           sbx_equal(sbx_path_name(path), "held");
}

/* Runs a command line, in which @ stands for an inheritable handle to a file. */
static int lend_handle(void)
{
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    HANDLE file = CreateFileW(L"held", GENERIC_WRITE, SBX_SHARE_ALL, &inherited, OPEN_ALWAYS, 0, 0);
    const char *value = sbx_format(&arena, "%lu", HandleToULong(file));
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    DWORD code = 2;
    if (CreateProcessW(NULL, sbx_wide(&arena, sbx_replace(&arena, words.items[0], "@", value)),
                       NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child)) {
        WaitForSingleObject(child.hProcess, INFINITE);
        GetExitCodeProcess(child.hProcess, &code);
    }
    return (int)code;
}

/* Whether the job of that name opens for any one right. */
static int opens_job(void)
{
    for (DWORD right = 1; right <= SYNCHRONIZE; right <<= 1)
        if ((right & JOB_OBJECT_ALL_ACCESS) &&
            OpenJobObjectW(right, FALSE, sbx_wide(&arena, words.items[0])))
            return 1;
    return 0;
}

/* The error from opening that file for reading. */
static int read_error(void)
{
    return sbx_open_path(&arena, words.items[0], GENERIC_READ, 0) ? 0 : (int)GetLastError();
}

/* These two act on a process that the test started. */
static int end_process(void)
{
    return !TerminateProcess(OpenProcess(PROCESS_TERMINATE, FALSE, number(0)), number(1));
}

static int freeze_process(void)
{
    LONG(NTAPI * suspend)
    (HANDLE) = (LONG(NTAPI *)(HANDLE))sbx_optional_function(L"ntdll.dll", "NtSuspendProcess");
    return suspend(OpenProcess(PROCESS_SUSPEND_RESUME, FALSE, number(0)));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*act)(void);
    } actions[] = {
        {"exit", exit_with},
        {"describe", describe},
        {"copy", copy_input},
        {"mark", mark},
        {"wait", wait_for_input},
        {"sleep", sleep_on},
        {"spawn", spawn},
        {"survive", survive_interrupt},
        {"converse", converse},
        {"key", exit_with_key},
        {"queue", queue_key},
        {"keys-after", count_keys_after},
        {"private", make_private_folder},
        {"holds", holds},
        {"lend", lend_handle},
        {"opens-job", opens_job},
        {"read-error", read_error},
        {"end", end_process},
        {"freeze", freeze_process},
    };
    struct sbx_strings args = sbx_program_start(&arena, argc, argv);
    for (size_t i = 0; args.count > 1 && i < SBX_COUNT(actions); i++) {
        if (sbx_equal(args.items[1], actions[i].name)) {
            words = (struct sbx_strings){args.items + 2, args.count - 2};
            return actions[i].act();
        }
    }
    return 2;
}
