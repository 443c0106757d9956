#include "verify/windows/decoys.h"

#include <string.h>

static void destroy_window(void *window)
{
    DestroyWindow(window);
}

/* A window for messages only is never shown, and no broadcast reaches it. */
static HWND hidden_window(struct sbx_arena *arena, const char *title)
{
    HWND window = CreateWindowExW(0, L"STATIC", sbx_wide(arena, title), 0, 0, 0, 0, 0, HWND_MESSAGE,
                                  NULL, NULL, NULL);
    return window ? sbx_defer(arena, destroy_window, window) : NULL;
}

static const char *window_touched(struct sbx_arena *arena, void *window)
{
    (void)arena;
    MSG message;
    return PeekMessageW(&message, window, WM_APP, WM_APP, PM_NOREMOVE) ? "got a message" : NULL;
}

/* The title is the secret, and the address is the window's handle. */
bool sbx_decoy_window(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                      struct sbx_decoy *decoy, struct sbx_error *err)
{
    HWND window = hidden_window(arena, request->secret);
    if (!window)
        return sbx_decoy_lacks(decoy, "this session cannot make a window", err);
    decoy->address = sbx_format(arena, "%lu", HandleToULong(window));
    decoy->state = window;
    decoy->touched = window_touched;
    return true;
}

/* Clipboard viewers open it for a moment after each change. */
static bool open_clipboard(HWND window)
{
    for (int tries = 0; tries < 50; tries++) {
        if (OpenClipboard(window))
            return true;
        Sleep(10);
    }
    return false;
}

static void empty_clipboard(void *window)
{
    if (!open_clipboard(window))
        return;
    if (GetClipboardOwner() == window)
        EmptyClipboard();
    CloseClipboard();
}

static bool put_on_clipboard(const wchar_t *format, const char *text)
{
    HGLOBAL memory = GlobalAlloc(GMEM_MOVEABLE, strlen(text) + 1);
    char *copy = memory ? GlobalLock(memory) : NULL;
    if (copy) {
        memcpy(copy, text, strlen(text) + 1);
        GlobalUnlock(memory);
    }
    if (copy && EmptyClipboard() && SetClipboardData(RegisterClipboardFormatW(format), memory))
        return true;
    GlobalFree(memory);
    return false;
}

/* The secret has a format of its own, so a probe never asks for the user's text. The address is
 * that format's name. A clipboard that is in use is left alone. */
bool sbx_decoy_clipboard(struct sbx_arena *arena, const struct sbx_decoy_request *request,
                         struct sbx_decoy *decoy, struct sbx_error *err)
{
    HWND window = hidden_window(arena, "");
    if (!window || !open_clipboard(window))
        return sbx_decoy_lacks(decoy, "this session cannot open the clipboard", err);
    decoy->address = "sbx-verify";
    SetLastError(ERROR_SUCCESS); /* a failure counts no formats either */
    bool in_use = CountClipboardFormats() > 0;
    bool placed = !in_use && GetLastError() == ERROR_SUCCESS &&
                  put_on_clipboard(sbx_wide(arena, decoy->address), request->secret);
    DWORD code = GetLastError();
    CloseClipboard();
    sbx_defer(arena, empty_clipboard, window);
    if (in_use)
        return sbx_decoy_lacks(decoy, "the clipboard is not empty, and is left as it is", err);
    return placed || sbx_decoy_failed(decoy, code, "a clipboard entry", err);
}
