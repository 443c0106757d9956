/* A launcher that confines nothing, as env(1) does: the command gets its handles and environment.
 */
#include "base/system.h"
#include "base/windows/spawn.h"

int main(int argc, char **argv)
{
    static struct sbx_arena arena;
    struct sbx_strings words = sbx_program_start(&arena, argc, argv);
    struct sbx_strings command_words = {words.items + 1, words.count - 1};
    struct sbx_spawn_command command;
    struct sbx_error err;
    STARTUPINFOW startup = {.cb = sizeof startup,
                            .dwFlags = STARTF_USESTDHANDLES,
                            .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                            .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
                            .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
    PROCESS_INFORMATION child;
    DWORD code = 125;
    if (command_words.count > 0 &&
        sbx_spawn_command_make(&arena, command_words, sbx_env_all(&arena), NULL, &command, &err) &&
        CreateProcessW(command.application, command.line, NULL, NULL, TRUE, 0, NULL, NULL, &startup,
                       &child)) {
        WaitForSingleObject(child.hProcess, INFINITE);
        GetExitCodeProcess(child.hProcess, &code);
    }
    return (int)code;
}
