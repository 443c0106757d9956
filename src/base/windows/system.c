#include "base/system.h"

#include "base/path.h"
#include "base/windows/win32.h"

#include <bcrypt.h>
#include <shellapi.h>
#include <shlobj.h>

#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <wchar.h>

enum {
    LONGEST_TEXT = 32768 /* of a path or a variable, with its NUL */
};

const enum sbx_os sbx_this_os = SBX_OS_WINDOWS;
const char sbx_os_name[] = "windows";
const char sbx_executable_suffix[] = ".exe";

static UINT former_code_page;

/* The code page belongs to the console, which outlives this process. */
static void restore_code_page(void)
{
    (void)fflush(NULL);
    SetConsoleOutputCP(former_code_page);
}

/* Ctrl+C ends a process without running its atexit functions. Handlers added later come first. */
static BOOL WINAPI restore_on_interrupt(DWORD event)
{
    (void)event;
    SetConsoleOutputCP(former_code_page);
    return FALSE;
}

static void prepare_streams(void)
{
    (void)_setmode(_fileno(stdin), _O_BINARY);
    (void)_setmode(_fileno(stdout), _O_BINARY);
    (void)_setmode(_fileno(stderr), _O_BINARY);
    if (!sbx_is_terminal(stdout) && !sbx_is_terminal(stderr))
        return;
    former_code_page = GetConsoleOutputCP();
    if (former_code_page == CP_UTF8 || !SetConsoleOutputCP(CP_UTF8))
        return;
    (void)atexit(restore_code_page);
    SetConsoleCtrlHandler(restore_on_interrupt, TRUE);
}

struct sbx_strings sbx_program_start(struct sbx_arena *arena, int argc, char **argv)
{
    (void)argv; /* in the ANSI code page, which loses characters */
    SetDefaultDllDirectories(LOAD_LIBRARY_SEARCH_SYSTEM32);
    SetErrorMode(GetErrorMode() | SEM_FAILCRITICALERRORS); /* no "insert a disk" dialog */
    prepare_streams();
    wchar_t **words = sbx_keep_local(arena, CommandLineToArgvW(GetCommandLineW(), &argc));
    if (!words)
        exit(125); /* it fails only for lack of memory */
    struct sbx_strings arguments = {0};
    for (int i = 0; i < argc; i++)
        sbx_strings_add(arena, &arguments, sbx_narrow(arena, words[i]));
    return arguments;
}

bool sbx_system_program(struct sbx_arena *arena, const char *name, const char **path,
                        struct sbx_error *err)
{
    if (!sbx_system_folder(arena, path, err))
        return false;
    *path = sbx_format(arena, "%s\\%s.exe", *path, name);
    return true;
}

bool sbx_current_folder(struct sbx_arena *arena, const char **path, struct sbx_error *err)
{
    wchar_t *folder = sbx_alloc(arena, LONGEST_TEXT, sizeof *folder);
    if (!GetCurrentDirectoryW(LONGEST_TEXT, folder))
        return sbx_fail_native(err, GetLastError(), "cannot find the current folder");
    *path = sbx_narrow_path(arena, folder);
    return true;
}

const char *sbx_env_get(struct sbx_arena *arena, const char *name)
{
    const wchar_t *wide_name = sbx_wide(arena, name);
    DWORD count = GetEnvironmentVariableW(wide_name, NULL, 0);
    wchar_t *value = sbx_alloc(arena, (size_t)count + 1, sizeof *value);
    DWORD length = GetEnvironmentVariableW(wide_name, value, count);
    return length > 0 && length < count ? sbx_narrow(arena, value) : NULL;
}

struct sbx_strings sbx_env_all(struct sbx_arena *arena)
{
    struct sbx_strings env = {0};
    wchar_t *block = GetEnvironmentStringsW();
    if (!block)
        exit(125); /* it fails only for lack of memory */
    for (const wchar_t *entry = block; *entry; entry += wcslen(entry) + 1)
        sbx_strings_add(arena, &env, sbx_narrow(arena, entry));
    FreeEnvironmentStringsW(block);
    return env;
}

const char *sbx_user_folder(struct sbx_arena *arena, enum sbx_user_folder which)
{
    const char *variable = "LOCALAPPDATA";
    const GUID *known = &FOLDERID_LocalAppData;
    if (which == SBX_FOLDER_HOME || which == SBX_FOLDER_ACCOUNT_HOME) {
        variable = "USERPROFILE";
        known = &FOLDERID_Profile;
    } else if (which == SBX_FOLDER_CONFIG) {
        variable = "APPDATA";
        known = &FOLDERID_RoamingAppData;
    }
    const char *path = which == SBX_FOLDER_ACCOUNT_HOME ? NULL : sbx_env_get(arena, variable);
    if (path && sbx_path_is_absolute(path))
        return sbx_narrow_path(arena, sbx_wide_path(arena, path));
    struct sbx_error ignored;
    return sbx_known_folder(arena, known, &path, &ignored) ? path : NULL;
}

static HANDLE stream_handle(FILE *stream)
{
    int descriptor = _fileno(stream);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the C runtime returns handles as integers
    return descriptor < 0 ? INVALID_HANDLE_VALUE : (HANDLE)_get_osfhandle(descriptor);
}

/* _isatty would count NUL as a terminal. */
bool sbx_is_terminal(FILE *stream)
{
    DWORD mode = 0;
    return GetConsoleMode(stream_handle(stream), &mode);
}

bool sbx_terminal_has_ansi(FILE *stream)
{
    DWORD mode = 0;
    HANDLE console = stream_handle(stream);
    return GetConsoleMode(console, &mode) &&
           SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

uint64_t sbx_monotonic_ms(void)
{
    LARGE_INTEGER now;
    LARGE_INTEGER per_second;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&per_second);
    return (uint64_t)(now.QuadPart / per_second.QuadPart * 1000 +
                      now.QuadPart % per_second.QuadPart * 1000 / per_second.QuadPart);
}

bool sbx_random(void *bytes, size_t size, struct sbx_error *err)
{
    NTSTATUS status = BCryptGenRandom(NULL, bytes, (ULONG)size, BCRYPT_USE_SYSTEM_PREFERRED_RNG);
    return status >= 0 || sbx_fail_native(err, (uint32_t)status, "cannot get random bytes");
}
