#include "common/verbs.h"

#include "base/system.h"
#include "base/windows/win32.h"

/* An anonymous pipe cannot be waited on. Anything else cannot be the harness. */
int probe_read_input(uint32_t wait_ms)
{
    HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
    uint64_t deadline = sbx_monotonic_ms() + wait_ms;
    DWORD size = 0;
    while (PeekNamedPipe(input, NULL, 0, NULL, &size, NULL) && size == 0 &&
           sbx_monotonic_ms() < deadline)
        Sleep(1);
    unsigned char byte = 0;
    return size > 0 && ReadFile(input, &byte, 1, &size, NULL) && size == 1 ? byte : -1;
}
