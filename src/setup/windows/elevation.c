/* sbx.exe's end. */
#include "setup/windows/elevation.h"

#include "access/sid.h"
#include "base/child.h"
#include "base/system.h"
#include "setup/windows/machine.h"
#include "setup/windows/sibling.h"

#include <objbase.h>
#include <shellapi.h>

enum {
    HELPER_TIMEOUT_MS = 30 * 60 * 1000 /* deleting a large profile takes minutes */
};

bool sbx_is_administrator(bool *answer, struct sbx_error *err)
{
    BOOL member = FALSE;
    if (!CheckTokenMembership(NULL, (PSID)&sbx_sid_administrators, &member))
        return sbx_fail_native(err, GetLastError(), "CheckTokenMembership");
    *answer = member != FALSE;
    return true;
}

bool sbx_session_is_interactive(void)
{
    USEROBJECTFLAGS flags = {0};
    return !GetUserObjectInformationW(GetProcessWindowStation(), UOI_FLAGS, &flags, sizeof flags,
                                      NULL) ||
           (flags.dwFlags & WSF_VISIBLE);
}

static bool run_directly(struct sbx_arena *arena, const char *helper, struct sbx_strings words,
                         DWORD *exit_code, struct sbx_error *err)
{
    struct sbx_child_request request = {.timeout_ms = HELPER_TIMEOUT_MS,
                                        .output_limit = SBX_SETUP_REPLY_LIMIT};
    sbx_strings_add(arena, &request.argv, helper);
    sbx_strings_extend(arena, &request.argv, words);
    struct sbx_child_result result;
    if (!sbx_child_run(arena, &request, &result, err))
        return false;
    *exit_code = result.exit_code;
    return !result.timed_out || sbx_fail(err, "%s did not finish in time", helper);
}

static bool run_through_uac(struct sbx_arena *arena, const char *helper, struct sbx_strings words,
                            DWORD *exit_code, struct sbx_error *err)
{
    const char *system_folder = NULL;
    if (!sbx_session_is_interactive()) {
        sbx_fail(err, "this needs an administrator, and the session has no screen to ask on");
        return sbx_advise(err, NULL,
                          "Run it from a desktop, or in an administrator's terminal with `--user` "
                          "and your name.");
    }
    if (!sbx_system_folder(arena, &system_folder, err))
        return false;
    SHELLEXECUTEINFOW launch = {
        .cbSize = sizeof launch,
        .fMask = SEE_MASK_NOCLOSEPROCESS | SEE_MASK_NOASYNC | SEE_MASK_FLAG_NO_UI,
        .lpVerb = L"runas",
        .lpFile = sbx_wide(arena, helper),
        .lpParameters = sbx_wide(arena, sbx_join(arena, words, " ")), /* none needs quotes */
        .lpDirectory = sbx_wide(arena, system_folder),
        .nShow = SW_HIDE,
    };
    HRESULT entered = CoInitializeEx(NULL, COINIT_APARTMENTTHREADED | COINIT_DISABLE_OLE1DDE);
    BOOL started = ShellExecuteExW(&launch);
    DWORD code = GetLastError();
    if (SUCCEEDED(entered))
        CoUninitialize();
    if (!started) {
        sbx_fail_native(err, code, "cannot start %s as an administrator", helper);
        return sbx_advise(err, NULL,
                          "Accept the prompt, or have an administrator run `sbx setup --user` with "
                          "your name. `--mode unelevated` needs no administrator.");
    }
    HANDLE process = sbx_keep_handle(arena, launch.hProcess);
    if (!process)
        return sbx_fail(err, "Windows started %s, but gave no handle to wait on", helper);
    if (WaitForSingleObject(process, HELPER_TIMEOUT_MS) != WAIT_OBJECT_0)
        return sbx_fail(err, "%s did not finish in time", helper);
    return GetExitCodeProcess(process, exit_code) ||
           sbx_fail_native(err, GetLastError(), "GetExitCodeProcess for %s", helper);
}

/* The helper has ended, so its reply is in the pipe's buffer or will never come. */
static bool read_reply(struct sbx_arena *arena, HANDLE pipe, struct sbx_error *said)
{
    char *reply = sbx_alloc(arena, SBX_SETUP_REPLY_LIMIT, 1);
    DWORD size = 0;
    return ReadFile(pipe, reply, SBX_SETUP_REPLY_LIMIT, &size, NULL) &&
           sbx_setup_reply_parse(arena, reply, size, said);
}

bool sbx_helper_run(struct sbx_arena *arena, struct sbx_setup_request request,
                    void (*warn)(const char *message), struct sbx_error *err)
{
    const char *helper = NULL;
    bool elevated = false;
    uint8_t nonce[SBX_SETUP_NONCE_BYTES];
    if (!sbx_sibling_program(arena, "sbx-setup.exe", &helper, err) ||
        !sbx_is_administrator(&elevated, err) || !sbx_random(nonce, sizeof nonce, err))
        return false;
    request.nonce = sbx_hex(arena, nonce, sizeof nonce);
    /* No handle crosses UAC. A pipe's default DACL lets any administrator write to it. */
    HANDLE pipe = sbx_keep_handle(
        arena, CreateNamedPipeW(sbx_wide(arena, sbx_setup_pipe_name(arena, request.nonce)),
                                PIPE_ACCESS_INBOUND | FILE_FLAG_FIRST_PIPE_INSTANCE,
                                PIPE_TYPE_BYTE | PIPE_NOWAIT | PIPE_REJECT_REMOTE_CLIENTS, 1, 0,
                                SBX_SETUP_REPLY_LIMIT, 0, NULL));
    if (!pipe)
        return sbx_fail_native(err, GetLastError(), "CreateNamedPipeW for the helper's reply");

    DWORD exit_code = 0;
    struct sbx_strings words = sbx_setup_request_words(arena, &request);
    if (!(elevated ? run_directly : run_through_uac)(arena, helper, words, &exit_code, err))
        return false;
    bool has_reply = read_reply(arena, pipe, err);
    if (exit_code == 0 && has_reply)
        warn(err->message);
    if (exit_code != 0 && !has_reply) {
        sbx_fail(err, "sbx-setup.exe ended with code 0x%lx before it finished", exit_code);
        sbx_advise(err, NULL, "To see why, run the same command in an administrator's terminal.");
    }
    return exit_code == 0;
}
