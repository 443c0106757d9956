#include "object/windows/verbs.h"

#include <string.h>

bool desktop_message(struct probe *probe, const char *const *args)
{
    return probe_call(probe, "PostMessageW",
                      PostMessageW(probe_handle_number(args[0]), WM_APP, 0, 0));
}

/* Unlike GetWindowTextW, this never waits for the window's thread. */
bool desktop_title(struct probe *probe, const char *const *args)
{
    wchar_t title[256] = {0};
    int length = InternalGetWindowText(probe_handle_number(args[0]), title, SBX_COUNT(title));
    if (!probe_call(probe, "InternalGetWindowText", length > 0))
        return false;
    probe_say(probe, sbx_narrow(probe->arena, title));
    return true;
}

bool desktop_paste(struct probe *probe, const char *const *args)
{
    UINT format = RegisterClipboardFormatW(sbx_wide(probe->arena, args[0]));
    /* A clipboard viewer holds it for a moment, with the code that a refusal has too. */
    BOOL opened = OpenClipboard(NULL);
    for (int tries = 0; !opened && tries < 50; tries++) {
        Sleep(10);
        opened = OpenClipboard(NULL);
    }
    if (!probe_call(probe, "OpenClipboard", opened))
        return false;
    HANDLE memory = GetClipboardData(format);
    const char *text = memory ? GlobalLock(memory) : NULL;
    bool ok = probe_call(probe, "GetClipboardData", text != NULL);
    if (text) {
        probe_say(probe, sbx_copy_part(probe->arena, text, strnlen(text, GlobalSize(memory))));
        GlobalUnlock(memory);
    }
    CloseClipboard();
    return ok;
}

/* COM, PowerShell and Node all make such a window, and need a desktop for it. */
bool desktop_own_window(struct probe *probe, const char *const *args)
{
    (void)args;
    HWND window = CreateWindowExW(0, L"STATIC", L"", 0, 0, 0, 0, 0, HWND_MESSAGE, NULL, NULL, NULL);
    return probe_call(probe, "CreateWindowExW", window != NULL) && DestroyWindow(window);
}
