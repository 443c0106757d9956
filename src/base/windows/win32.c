#include "base/windows/win32.h"

#include <sddl.h>
#include <shlobj.h>

static void close_handle(void *handle)
{
    CloseHandle(handle);
}

static void free_local(void *memory)
{
    LocalFree(memory);
}

HANDLE sbx_keep_handle(struct sbx_arena *arena, HANDLE handle)
{
    if (!handle || handle == INVALID_HANDLE_VALUE)
        return NULL;
    DWORD last_error = GetLastError(); /* ERROR_ALREADY_EXISTS comes with a good handle */
    sbx_defer(arena, close_handle, handle);
    SetLastError(last_error);
    return handle;
}

void *sbx_keep_local(struct sbx_arena *arena, void *memory)
{
    return memory ? sbx_defer(arena, free_local, memory) : NULL;
}

char *sbx_sid_text(struct sbx_arena *arena, PSID sid)
{
    wchar_t *text = NULL;
    if (!sid || !ConvertSidToStringSidW(sid, &text))
        return NULL;
    return sbx_narrow(arena, sbx_keep_local(arena, text));
}

bool sbx_sid_parse(struct sbx_arena *arena, const char *text, PSID *sid, struct sbx_error *err)
{
    if (!ConvertStringSidToSidW(sbx_wide(arena, text), sid)) {
        DWORD code = GetLastError();
        return sbx_fail_native(err, code, "'%s' is not a SID", sbx_printable(arena, text));
    }
    sbx_keep_local(arena, *sid);
    return true;
}

void *sbx_token_query(struct sbx_arena *arena, HANDLE token, TOKEN_INFORMATION_CLASS which,
                      struct sbx_error *err)
{
    DWORD size = 0;
    /* Classes of a fixed size refuse any other size with ERROR_BAD_LENGTH. */
    if (GetTokenInformation(token, which, NULL, 0, &size) ||
        GetLastError() == ERROR_INSUFFICIENT_BUFFER || GetLastError() == ERROR_BAD_LENGTH) {
        void *information = sbx_alloc(arena, (size_t)size + sizeof(TOKEN_GROUPS), 1);
        if (GetTokenInformation(token, which, information, size, &size))
            return information;
    }
    sbx_fail_native(err, GetLastError(), "GetTokenInformation failed for class %d", (int)which);
    return NULL;
}

bool sbx_current_user_sid(struct sbx_arena *arena, PSID *sid, struct sbx_error *err)
{
    HANDLE token = NULL;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token))
        return sbx_fail_native(err, GetLastError(), "cannot open this process's token");
    const TOKEN_USER *user = sbx_token_query(arena, token, TokenUser, err);
    CloseHandle(token);
    if (user)
        *sid = user->User.Sid;
    return user != NULL;
}

bool sbx_system_folder(struct sbx_arena *arena, const char **path, struct sbx_error *err)
{
    wchar_t folder[MAX_PATH];
    UINT length = GetSystemDirectoryW(folder, MAX_PATH);
    if (length == 0 || length >= MAX_PATH)
        return sbx_fail_native(err, GetLastError(), "cannot find the system folder");
    *path = sbx_narrow(arena, folder);
    return true;
}

bool sbx_known_folder(struct sbx_arena *arena, const GUID *id, const char **path,
                      struct sbx_error *err)
{
    wchar_t *folder = NULL;
    HRESULT result = SHGetKnownFolderPath(id, KF_FLAG_DONT_VERIFY, NULL, &folder);
    if (SUCCEEDED(result))
        *path = sbx_narrow(arena, folder);
    CoTaskMemFree(folder);
    return SUCCEEDED(result) ||
           sbx_fail_native(err, (uint32_t)result, "cannot find the known folder %08lx", id->Data1);
}

sbx_function sbx_optional_function(const wchar_t *module, const char *name)
{
    HMODULE loaded = GetModuleHandleW(module);
    return loaded ? (sbx_function)GetProcAddress(loaded, name) : NULL;
}
