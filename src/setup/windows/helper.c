/* sbx-setup.exe's end. The administrator may be another user, so nothing here uses this process's
 * profile, environment or identity. */
#include "base/sha256.h"
#include "setup/windows/elevation.h"
#include "setup/windows/machine.h"

#include <string.h>

enum {
    NAME_SIZE = 257,
    LOCK_WAIT_MS = 5 * 60 * 1000,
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

static void unlock(void *mutex)
{
    ReleaseMutex(mutex);
}

/* Two helpers at once could each record a password that the other has replaced. */
static bool wait_for_turn(struct sbx_arena *arena, const char *user_sid, struct sbx_error *err)
{
    struct sbx_setup_state names;
    if (!sbx_setup_state_name(arena, user_sid, &names, err))
        return false;
    const char *hash = sbx_sha256_hex(arena, names.folder, strlen(names.folder));
    wchar_t *name = sbx_wide(arena, sbx_format(arena, "Global\\sbx-setup-%s", hash));
    HANDLE mutex = sbx_keep_handle(arena, CreateMutexW(NULL, FALSE, name));
    if (!mutex)
        return sbx_fail_native(err, GetLastError(), "CreateMutexW for the set-up lock");
    DWORD waited = WaitForSingleObject(mutex, LOCK_WAIT_MS);
    if (waited != WAIT_OBJECT_0 && waited != WAIT_ABANDONED)
        return sbx_fail(err, "another `sbx setup` for this user is still running");
    sbx_defer(arena, unlock, mutex);
    return true;
}

bool sbx_helper_serve(struct sbx_arena *arena, const struct sbx_setup_request *request,
                      struct sbx_error *err)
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
    return request->remove ? sbx_machine_remove(&machine, err) : sbx_machine_install(&machine, err);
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
