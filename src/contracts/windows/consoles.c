#include "contracts/windows/consoles.h"

static void close_pseudoconsole(void *console)
{
    ((void(WINAPI *)(void *))sbx_optional_function(L"kernel32.dll", "ClosePseudoConsole"))(console);
}

static DWORD WINAPI drain(void *pipe)
{
    char bytes[4096];
    for (DWORD size = 0; ReadFile(pipe, bytes, sizeof bytes, &size, NULL);)
        continue;
    return 0;
}

DWORD trial_pseudoconsole(struct trial *trial, void **console)
{
    typedef HRESULT(WINAPI * create_function)(COORD, HANDLE, HANDLE, DWORD, void **);
    create_function create =
        (create_function)sbx_optional_function(L"kernel32.dll", "CreatePseudoConsole");
    if (!create)
        trial_skip(trial, "this Windows has no pseudoconsoles");
    /* The pipes stay open until this process ends. Closing a console waits for its output. */
    HANDLE input[2] = {0};
    HANDLE output[2] = {0};
    trial_need_call(trial,
                    CreatePipe(&input[0], &input[1], NULL, 0) &&
                        CreatePipe(&output[0], &output[1], NULL, 0) &&
                        CreateThread(NULL, 0, drain, output[0], 0, NULL),
                    "making the console's pipes");
    HRESULT result = create((COORD){97, 25}, input[0], output[1], 0, console);
    if (SUCCEEDED(result))
        sbx_defer(&trial->arena, close_pseudoconsole, *console);
    return (DWORD)result;
}
