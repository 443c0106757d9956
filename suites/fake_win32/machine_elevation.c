/* UAC, and what depends on who is elevated. SBX_FAKE_ELEVATED holds the administrator's SID. The
 * prompt always brings another user than the one who asked. */
#include "fake_win32/machine_call.h"

#include "base/file.h"
#include "base/path.h"
#include "fake_win32/host.h"

#include <objbase.h>
#include <shellapi.h>
#include <stdlib.h>
#include <wincrypt.h>

#define ELEVATED_VARIABLE L"SBX_FAKE_ELEVATED"
#define OTHER_ADMINISTRATOR L"S-1-5-21-0-0-0-500"

static bool elevated;

bool fake_is_administrator(void)
{
    return elevated;
}

__attribute__((constructor(110))) static void become_administrator(void)
{
    static struct sbx_sid enabled[5];
    struct sbx_arena arena = {0};
    const char *sid = sbx_narrow(&arena, _wgetenv(ELEVATED_VARIABLE));
    elevated = sid && sbx_sid_from_text(sid, &enabled[0]);
    sbx_arena_free(&arena);
    enabled[1] = sbx_sid_administrators;
    enabled[2] = sbx_sid_everyone;
    enabled[3] = sbx_sid_users;
    enabled[4] = sbx_sid_authenticated_users;
    if (elevated)
        fake_set_file_token(&(struct sbx_token){.enabled = {enabled, SBX_COUNT(enabled)}});
}

static BOOL WINAPI fake_CheckTokenMembership(HANDLE token, PSID sid, BOOL *member)
{
    if (token || !EqualSid(sid, (PSID)&sbx_sid_administrators))
        return FAKE_REAL(L"advapi32.dll", CheckTokenMembership)(token, sid, member);
    *member = elevated;
    return !fake_fails("CheckTokenMembership");
}
FAKE_IMPORT(CheckTokenMembership);

/* Neither handles nor the environment cross. */
static wchar_t *elevated_environment(struct sbx_arena *arena)
{
    const char *text = sbx_format(arena, "%s=%s|%ls=%ls|", FAKE_MACHINE_VARIABLE,
                                  fake_path(arena, ""), ELEVATED_VARIABLE, OTHER_ADMINISTRATOR);
    wchar_t *block = sbx_wide(arena, text);
    for (wchar_t *bar = wcschr(block, L'|'); bar; bar = wcschr(bar + 1, L'|'))
        *bar = 0;
    return block;
}

static DWORD run_as(struct fake_call *call, SHELLEXECUTEINFOW *launch)
{
    struct sbx_arena *arena = &call->arena;
    const char *file = sbx_narrow(arena, launch->lpFile);
    if (launch->cbSize != sizeof *launch ||
        !sbx_equal(sbx_narrow(arena, launch->lpVerb), "runas") ||
        !(launch->fMask & SEE_MASK_NOCLOSEPROCESS) || !sbx_path_is_absolute(file))
        fake_misuse("ShellExecuteExW needs \"runas\", a full path and a request for the process");
    if (fake_host_says(call, "uac", "decline"))
        return ERROR_CANCELLED;
    wchar_t *line = sbx_wide(
        arena, sbx_format(arena, "\"%s\" %s", file, sbx_narrow(arena, launch->lpParameters)));
    /* On the build's drive, where coverage counters belong. */
    const wchar_t *folder = sbx_wide(arena, fake_path(arena, ""));
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION process;
    if (!FAKE_REAL(L"kernel32.dll", CreateProcessW)(
            launch->lpFile, line, NULL, NULL, FALSE, DETACHED_PROCESS | CREATE_UNICODE_ENVIRONMENT,
            elevated_environment(arena), folder, &startup, &process))
        return GetLastError();
    CloseHandle(process.hThread);
    launch->hProcess = process.hProcess;
    return 0;
}

static BOOL WINAPI fake_ShellExecuteExW(SHELLEXECUTEINFOW *launch)
{
    FAKE_CALL(fake_begin, "ShellExecuteExW", run_as(call, launch));
    return code == 0;
}
FAKE_IMPORT(ShellExecuteExW);

static BOOL WINAPI fake_GetUserObjectInformationW(HANDLE object, int which, void *answer,
                                                  DWORD size, DWORD *needed)
{
    BOOL read =
        FAKE_REAL(L"user32.dll", GetUserObjectInformationW)(object, which, answer, size, needed);
    if (read && which == UOI_FLAGS && fake_switch("the session has no screen"))
        ((USEROBJECTFLAGS *)answer)->dwFlags &= ~WSF_VISIBLE;
    return read;
}
FAKE_IMPORT(GetUserObjectInformationW);

static BOOL WINAPI fake_CryptProtectData(DATA_BLOB *in, LPCWSTR label, DATA_BLOB *entropy,
                                         void *reserved, CRYPTPROTECT_PROMPTSTRUCT *prompt,
                                         DWORD flags, DATA_BLOB *out)
{
    if (elevated && !(flags & CRYPTPROTECT_LOCAL_MACHINE))
        fake_misuse("only this administrator could decrypt that");
    return !fake_fails("CryptProtectData") && FAKE_REAL(L"crypt32.dll", CryptProtectData)(
                                                  in, label, entropy, reserved, prompt, flags, out);
}
FAKE_IMPORT(CryptProtectData);

static BOOL WINAPI fake_CryptUnprotectData(DATA_BLOB *in, LPWSTR *label, DATA_BLOB *entropy,
                                           void *reserved, CRYPTPROTECT_PROMPTSTRUCT *prompt,
                                           DWORD flags, DATA_BLOB *out)
{
    return !fake_fails("CryptUnprotectData") &&
           FAKE_REAL(L"crypt32.dll", CryptUnprotectData)(in, label, entropy, reserved, prompt,
                                                         flags, out);
}
FAKE_IMPORT(CryptUnprotectData);

/* The helper's deletions are points at which to fail and to end, like its other changes. */
static BOOL delete_entry(const char *name, BOOL(WINAPI *real)(LPCWSTR), const wchar_t *path)
{
    if (!elevated)
        return real(path);
    if (fake_fails(name) || !real(path))
        return FALSE;
    fake_changed(name);
    return TRUE;
}

static BOOL WINAPI fake_DeleteFileW(LPCWSTR path)
{
    return delete_entry("DeleteFileW", FAKE_REAL(L"kernel32.dll", DeleteFileW), path);
}
FAKE_IMPORT(DeleteFileW);

/* Unlike Wine, Windows removes a junction whatever its target holds. */
static BOOL WINAPI remove_folder(LPCWSTR wide)
{
    struct sbx_arena arena = {0};
    const char *path = sbx_narrow_path(&arena, wide);
    bool was_link = sbx_file_kind(path) == SBX_FILE_LINK && fake_host_unlink(path);
    sbx_arena_free(&arena);
    return was_link || FAKE_REAL(L"kernel32.dll", RemoveDirectoryW)(wide);
}

static BOOL WINAPI fake_RemoveDirectoryW(LPCWSTR path)
{
    return delete_entry("RemoveDirectoryW", remove_folder, path);
}
FAKE_IMPORT(RemoveDirectoryW);

/* For a single-threaded apartment Wine starts its desktop, which takes a second. */
static HRESULT WINAPI fake_CoInitializeEx(void *reserved, DWORD model)
{
    return FAKE_REAL(L"ole32.dll", CoInitializeEx)(reserved, model & ~COINIT_APARTMENTTHREADED);
}
FAKE_IMPORT(CoInitializeEx);
