/* A launcher that confines nothing, as env(1) does. After --contain it does the two things that
 * Wine can enforce: the command gets only its standard streams, and its job ends with this process.
 */
#include "base/system.h"
#include "base/windows/spawn.h"

enum {
    EXIT_FAILED = 125
};

int main(int argc, char **argv)
{
    static struct sbx_arena arena;
    struct sbx_strings words = sbx_program_start(&arena, argc, argv);
    bool contain = sbx_equal(words.items[1], "--contain");
    size_t first = contain ? 2 : 1;
    struct sbx_spawn_handles handles = {.streams = {GetStdHandle(STD_INPUT_HANDLE),
                                                    GetStdHandle(STD_OUTPUT_HANDLE),
                                                    GetStdHandle(STD_ERROR_HANDLE)}};
    struct sbx_spawn_command command;
    struct sbx_error err;
    STARTUPINFOEXW startup;
    if (words.count <= first || (contain && !sbx_spawn_job_make(&arena, &handles.job, &err)) ||
        !sbx_spawn_startup_make(&arena, &handles, &startup, &err) ||
        !sbx_spawn_command_make(&arena,
                                (struct sbx_strings){words.items + first, words.count - first},
                                sbx_env_all(&arena), NULL, &command, &err))
        return EXIT_FAILED;
    PROCESS_INFORMATION child;
    DWORD code = EXIT_FAILED;
    if (CreateProcessW(command.application, command.line, NULL, NULL, TRUE,
                       contain ? EXTENDED_STARTUPINFO_PRESENT : 0, NULL, NULL, &startup.StartupInfo,
                       &child)) {
        WaitForSingleObject(child.hProcess, INFINITE);
        GetExitCodeProcess(child.hProcess, &code);
    }
    return (int)code;
}
