#include "base/life_sign.h"

#include "base/windows/win32.h"

static OVERLAPPED place_for(const char *nonce)
{
    uint64_t offset = sbx_life_sign_offset(nonce);
    OVERLAPPED place = {0};
    place.Offset = (DWORD)offset;
    place.OffsetHigh = (DWORD)(offset >> 32);
    return place;
}

/* It waits, since Windows can only test for a lock by taking it for a moment. */
bool sbx_life_sign_raise(const char *program, const char *nonce)
{
    static struct sbx_arena until_exit;
    OVERLAPPED place = place_for(nonce);
    HANDLE file = sbx_open_path(&until_exit, program, GENERIC_READ, 0);
    return file && LockFileEx(file, 0, 0, 1, 0, &place);
}

bool sbx_life_sign_is_up(const char *program, const char *nonce)
{
    struct sbx_arena arena = {0};
    OVERLAPPED place = place_for(nonce);
    bool is_up = false;
    HANDLE file = sbx_open_path(&arena, program, GENERIC_READ, 0);
    if (file &&
        LockFileEx(file, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &place))
        UnlockFileEx(file, 0, 1, 0, &place);
    else if (file)
        is_up = GetLastError() == ERROR_LOCK_VIOLATION;
    sbx_arena_free(&arena);
    return is_up;
}
