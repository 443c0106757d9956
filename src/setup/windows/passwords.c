/* Each account's password. One that works is never replaced, and one that fails never retried. */
#include "setup/windows/machine.h"

#include <time.h>

static const char *password_title(const struct sbx_step *step)
{
    return sbx_format(step->machine->arena, "the password of %s", sbx_step_account_name(step));
}

static enum sbx_item_status try_logon(const struct sbx_step *step, const wchar_t *password,
                                      struct sbx_error *why)
{
    HANDLE token = NULL;
    if (LogonUserW(sbx_wide(step->machine->arena, sbx_step_account_name(step)), L".", password,
                   LOGON32_LOGON_INTERACTIVE, LOGON32_PROVIDER_DEFAULT, &token)) {
        CloseHandle(token);
        return SBX_ITEM_PRESENT;
    }
    DWORD code = GetLastError();
    sbx_fail_native(why, code, "LogonUserW");
    if (code == ERROR_LOGON_TYPE_NOT_GRANTED)
        sbx_advise(why, NULL,
                   "A policy keeps the account from logging on. Ask whoever manages this machine "
                   "to allow the group %s to log on locally, or use `--mode unelevated`.",
                   step->machine->state.group_name);
    bool is_password_fault = code == ERROR_LOGON_FAILURE || code == ERROR_PASSWORD_EXPIRED ||
                             code == ERROR_PASSWORD_MUST_CHANGE;
    return is_password_fault ? SBX_ITEM_WRONG : SBX_ITEM_UNKNOWN;
}

static enum sbx_item_status password_check(const struct sbx_step *step, struct sbx_error *why)
{
    struct sbx_machine *machine = step->machine;
    const struct sbx_setup_account *account = &machine->state.accounts[step->role];
    const struct sbx_account_facts *facts = &machine->accounts[step->role];
    if (!account->sealed_password || !facts->sid)
        return SBX_FOUND(MISSING, sbx_fail(why, "no password is stored for a live account"));

    const wchar_t *password = NULL;
    bool decrypts =
        sbx_setup_password_unseal(machine->arena, &machine->state, step->role, &password, why);
    sbx_step_note(step, "decrypts", decrypts);
    sbx_step_note(step, "changed_since_setup", sbx_account_password_was_changed(account, facts));
    sbx_step_note(step, "refused", machine->refused[step->role]);
    if (!decrypts || !sbx_account_password_is_current(account, facts, why))
        return SBX_ITEM_WRONG;
    if (machine->refused[step->role])
        return SBX_FOUND(WRONG, sbx_fail(why, "Windows has refused it"));
    if (machine->may_log_on)
        return try_logon(step, password, why);
    if (!sbx_account_password_was_changed(account, facts))
        return SBX_ITEM_PRESENT;
    sbx_fail(why, "by its age it may have been changed; `sbx setup` tries it");
    why->code = SBX_ITEM_HIDDEN_CODE;
    return SBX_ITEM_SKIPPED;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the structure's field is not const. */
static DWORD set_password(const struct sbx_step *step, wchar_t *password)
{
    USER_INFO_1003 info = {password};
    wchar_t *name = sbx_wide(step->machine->arena, sbx_step_account_name(step));
    return NetUserSetInfo(NULL, name, 1003, (BYTE *)&info, NULL);
}

static bool password_make(const struct sbx_step *step, struct sbx_error *err)
{
    struct sbx_machine *machine = step->machine;
    struct sbx_setup_account *account = &machine->state.accounts[step->role];
    const wchar_t *password = NULL;
    /* The record goes first, so that a crash leaves no password on disk that no longer works. */
    if (!sbx_state_file_delete(machine, err) ||
        !sbx_password_choose(step, set_password, "NetUserSetInfo", &password, err))
        return false;
    account->password_set = time(NULL);
    account->sid = machine->accounts[step->role].sid;
    machine->refused[step->role] = false;
    /* Checking the account again refreshes its password's age; making it lifts a lockout that the
     * old password's last try may have caused. */
    enum sbx_item_status status = sbx_part_account.check(step, err);
    if (status == SBX_ITEM_WRONG && sbx_part_account.make(step, err))
        status = SBX_ITEM_PRESENT;
    return status == SBX_ITEM_PRESENT &&
           sbx_setup_password_seal(machine->arena, &machine->state, step->role, password, err);
}

/* It is removed with the state file. */
const struct sbx_part sbx_part_password = {"password",     true,          password_title,
                                           password_check, password_make, NULL};
