/* Takes the place of a tool that cannot be had under Wine, under that tool's name. It hands its
 * own name and arguments to the command in STAND_IN, which is stand_in.py. */
#include <windows.h>

#include <wchar.h>

enum {
    EXIT_FAILED = 125,
    LONGEST_LINE = 32768
};

int main(void)
{
    static wchar_t line[LONGEST_LINE];
    DWORD length = GetEnvironmentVariableW(L"STAND_IN", line, LONGEST_LINE);
    if (length == 0 || length >= LONGEST_LINE ||
        swprintf(line + length, LONGEST_LINE - length, L" %ls", GetCommandLineW()) < 0)
        return EXIT_FAILED;
    STARTUPINFOW startup = {.cb = sizeof startup,
                            .dwFlags = STARTF_USESTDHANDLES,
                            .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                            .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
                            .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
    PROCESS_INFORMATION child;
    DWORD code = EXIT_FAILED;
    if (CreateProcessW(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child)) {
        WaitForSingleObject(child.hProcess, INFINITE);
        GetExitCodeProcess(child.hProcess, &code);
    }
    return (int)code;
}
