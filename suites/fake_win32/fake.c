/* The machine's folder, its lock, and the faults. */
#include "fake_win32/host.h"

#include "base/path.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LINE_SIZE = 64 /* fixed, so that a log's size gives its count */
};

static CRITICAL_SECTION threads;
static unsigned lock_depth;

sbx_function fake_real(const wchar_t *module, const char *name)
{
    DWORD last_error = GetLastError();
    FARPROC function = GetProcAddress(LoadLibraryW(module), name);
    if (!function)
        fake_misuse("Wine has no %s", name);
    SetLastError(last_error);
    return (sbx_function)function;
}

void fake_misuse(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fputs("fake_win32: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    exit(FAKE_EXIT_MISUSE);
}

const char *fake_path(struct sbx_arena *arena, const char *tail)
{
    const char *machine = sbx_narrow(arena, _wgetenv(L"" FAKE_MACHINE_VARIABLE));
    if (!machine)
        fake_misuse(FAKE_MACHINE_VARIABLE " is not set");
    return *tail ? sbx_path_join(arena, machine, tail) : machine;
}

__attribute__((constructor(101))) static void start_machine(void)
{
    InitializeCriticalSection(&threads);
}

void fake_lock(void)
{
    DWORD last_error = GetLastError();
    EnterCriticalSection(&threads);
    if (lock_depth++ == 0)
        fake_host_lock(true);
    SetLastError(last_error);
}

void fake_unlock(void)
{
    DWORD last_error = GetLastError();
    if (--lock_depth == 0)
        fake_host_lock(false);
    LeaveCriticalSection(&threads);
    SetLastError(last_error);
}

/* Logs the call, and says whether the fault of this kind is set for it. */
static bool log_and_match(const char *log, const char *call, const char *kind)
{
    DWORD last_error = GetLastError();
    struct sbx_arena arena = {0};
    char program[MAX_PATH] = "";
    GetModuleFileNameA(NULL, program, sizeof program);
    char line[LINE_SIZE + 1];
    snprintf(line, sizeof line, "%-20.20s %-42.42s\n", sbx_path_name(program), call);

    size_t number = fake_host_append(fake_path(&arena, log), line, LINE_SIZE) / LINE_SIZE;

    struct sbx_buffer fault;
    bool matches = fake_read(&arena, fake_path(&arena, "fault"), &fault) &&
                   sbx_equal(fault.data, sbx_format(&arena, "%s %zu", kind, number));
    sbx_arena_free(&arena);
    SetLastError(last_error);
    return matches;
}

bool fake_fails(const char *call)
{
    if (!log_and_match("calls", call, "fail"))
        return false;
    SetLastError(FAKE_ERROR);
    return true;
}

void fake_changed(const char *call)
{
    if (log_and_match("changes", call, "end"))
        TerminateProcess(GetCurrentProcess(), FAKE_EXIT_ENDED);
}

bool fake_switch(const char *name)
{
    DWORD last_error = GetLastError();
    struct sbx_arena arena = {0};
    struct sbx_buffer chosen;
    bool is_on = fake_read(&arena, fake_path(&arena, "switches"), &chosen) && chosen.size > 0 &&
                 sbx_strings_contain(sbx_split(&arena, chosen.data, '\n'), name);
    if (is_on)
        fake_host_append(fake_path(&arena, "switches-met"), sbx_format(&arena, "%s\n", name),
                         strlen(name) + 1);
    sbx_arena_free(&arena);
    SetLastError(last_error);
    return is_on;
}

static const char *part_path(struct sbx_arena *arena, const char *part)
{
    return fake_path(arena, sbx_format(arena, "state/%s.json", part));
}

json_t *fake_load(struct sbx_arena *arena, const char *part)
{
    struct sbx_buffer text;
    fake_lock();
    bool exists = fake_read(arena, part_path(arena, part), &text);
    fake_unlock();
    json_t *document = exists ? json_loadb(text.data, text.size, 0, NULL) : json_object();
    if (!document)
        fake_misuse("state/%s.json is not JSON", part);
    return sbx_json_keep(arena, document);
}

void fake_save(const char *part, const json_t *document)
{
    struct sbx_arena arena = {0};
    const char *text = sbx_json_dump(&arena, document);
    fake_lock();
    fake_write(part_path(&arena, part), text, strlen(text));
    fake_unlock();
    sbx_arena_free(&arena);
}
