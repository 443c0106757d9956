/* Between UTF-8 and UTF-16. */
#include "base/windows/win32.h"

#include <wchar.h>

wchar_t *sbx_wide(struct sbx_arena *arena, const char *text)
{
    if (!text)
        return NULL;
    DWORD last_error = GetLastError();
    int count = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
    wchar_t *wide = sbx_alloc(arena, (size_t)count + 1, sizeof *wide);
    MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
    SetLastError(last_error);
    return wide;
}

char *sbx_narrow_part(struct sbx_arena *arena, const wchar_t *text, size_t length)
{
    DWORD last_error = GetLastError();
    int size = WideCharToMultiByte(CP_UTF8, 0, text, (int)length, NULL, 0, NULL, NULL);
    char *narrow = sbx_alloc(arena, (size_t)size + 1, 1);
    WideCharToMultiByte(CP_UTF8, 0, text, (int)length, narrow, size, NULL, NULL);
    SetLastError(last_error);
    return narrow;
}

char *sbx_narrow(struct sbx_arena *arena, const wchar_t *text)
{
    return text ? sbx_narrow_part(arena, text, wcslen(text)) : NULL;
}
