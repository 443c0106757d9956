/* sbx-setup.exe's end. The administrator may be another user, so nothing here uses this process's
 * profile, environment or identity. */
#include "sandbox/windows/launch/object_dacl.h"
#include "setup/windows/elevation.h"
#include "setup/windows/machine.h"

#include <string.h>

enum {
    NAME_SIZE = 257,
    LOCK_WAIT_MS = 5 * 60 * 1000,
    /* A file that is being deleted refuses access for a moment. */
    LOCK_DELETION_MS = 2000,
    LOCK_PAUSE_MS = 50,
};

/* Whoever the SID stands for gets to read the passwords, so it must not be a group. */
static bool require_person(struct sbx_arena *arena, const char *sid, struct sbx_error *err)
{
    wchar_t name[NAME_SIZE];
    wchar_t domain[NAME_SIZE];
    DWORD name_size = NAME_SIZE;
    DWORD domain_size = NAME_SIZE;
    SID_NAME_USE use;
    if (!LookupAccountSidW(NULL, sbx_account_sid(arena, sid), name, &name_size, domain,
                           &domain_size, &use)) {
        /* A domain user's SID has no name while the domain is out of reach. */
        DWORD code = GetLastError();
        return code == ERROR_NONE_MAPPED || code == ERROR_TRUSTED_RELATIONSHIP_FAILURE ||
               code == ERROR_TRUSTED_DOMAIN_FAILURE ||
               sbx_fail_native(err, code, "LookupAccountSidW for %s", sid);
    }
    const char *text = sbx_narrow(arena, name);
    if (use != SidTypeUser || sbx_starts_with(text, "SbxOffline-") ||
        sbx_starts_with(text, "SbxOnline-"))
        return sbx_fail(err, "%s (%s) is not a person's account", text, sid);
    return true;
}

/* Closing the file would leave its name for as long as anyone is looking at its attributes. */
static void unlock(void *path)
{
    DeleteFileW(path);
}

/* Two helpers at once could each record a password that the other has replaced. The lock is a file
 * that only administrators can create or hold: any user could take the name of a mutex. */
static bool wait_for_turn(struct sbx_arena *arena, const char *user_sid, struct sbx_error *err)
{
    struct sbx_setup_state names;
    SECURITY_ATTRIBUTES *closed = sbx_attributes_make(arena, "D:P(A;;FA;;;SY)(A;;FA;;;BA)", err);
    if (!closed || !sbx_setup_state_name(arena, user_sid, &names, err))
        return false;
    const char *path = sbx_format(arena, "%s.lock", names.folder);
    wchar_t *wide = sbx_wide_path(arena, path);
    ULONGLONG start = GetTickCount64();
    ULONGLONG last_held = start;
    while (!sbx_keep_handle(arena, CreateFileW(wide, GENERIC_WRITE, FILE_SHARE_DELETE, closed,
                                               OPEN_ALWAYS, FILE_FLAG_DELETE_ON_CLOSE, NULL))) {
        DWORD code = GetLastError();
        ULONGLONG now = GetTickCount64();
        if (code == ERROR_SHARING_VIOLATION)
            last_held = now;
        else if (code != ERROR_ACCESS_DENIED || now - last_held > LOCK_DELETION_MS)
            return sbx_fail_native(err, code, "cannot create the set-up lock %s", path);
        if (now - start > LOCK_WAIT_MS)
            return sbx_fail(err, "another `sbx setup` for this user is still running");
        Sleep(LOCK_PAUSE_MS);
    }
    sbx_defer(arena, unlock, wide);
    return true;
}

bool sbx_helper_serve(struct sbx_arena *arena, const struct sbx_setup_request *request,
                      struct sbx_strings *warnings, struct sbx_error *err)
{
    bool elevated = false;
    if (!sbx_is_administrator(&elevated, err))
        return false;
    if (!elevated) {
        sbx_fail(err, "sbx-setup.exe was started without an administrator's rights");
        return sbx_advise(err, NULL,
                          "Have an administrator run `sbx setup --user` with your name.");
    }
    struct sbx_machine machine;
    enum sbx_loopback_wish wish =
        request->allow_loopback ? SBX_LOOPBACK_ALLOWED : SBX_LOOPBACK_BLOCKED;
    if ((!request->remove && !require_person(arena, request->user_sid, err)) ||
        !wait_for_turn(arena, request->user_sid, err) ||
        !sbx_machine_open(arena, request->user_sid,
                          request->remove ? SBX_LOOPBACK_AS_RECORDED : wish, &machine, err))
        return false;
    machine.is_helper = true;
    for (size_t role = 0; role < SBX_ACCOUNT_ROLES; role++)
        machine.refused[role] = request->new_passwords;
    bool done =
        request->remove ? sbx_machine_remove(&machine, err) : sbx_machine_install(&machine, err);
    *warnings = machine.warnings;
    return done;
}

bool sbx_helper_reply(struct sbx_arena *arena, const char *nonce, const struct sbx_error *failure)
{
    /* Anonymous: the pipe's owner must not be able to act as this administrator. */
    HANDLE pipe = sbx_keep_handle(
        arena, CreateFileW(sbx_wide(arena, sbx_setup_pipe_name(arena, nonce)), GENERIC_WRITE, 0,
                           NULL, OPEN_EXISTING, SECURITY_SQOS_PRESENT | SECURITY_ANONYMOUS, NULL));
    const char *text = sbx_setup_reply_text(arena, failure);
    DWORD written = 0;
    return pipe && WriteFile(pipe, text, (DWORD)strlen(text), &written, NULL);
}
