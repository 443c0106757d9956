/* Wine's drives lead to the whole host, which is no part of the fake machine. */
#include "fake_win32/fake.h"

static DWORD WINAPI fake_GetLogicalDrives(void)
{
    return 0;
}
FAKE_IMPORT(GetLogicalDrives);
