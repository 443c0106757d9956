#include "sandbox/windows/launch/logon.h"

#include "sandbox/windows/launch/object_dacl.h"

static const struct {
    DWORD code;
    const char *check;
    const char *fix;
} remedies[] = {
    {ERROR_LOGON_FAILURE, "accounts.logon",
     "Run `sbx setup` for a new password. sbx will not try this one again."},
    {ERROR_ACCOUNT_LOCKED_OUT, "accounts.logon",
     "Wait for the lockout to end, or run `sbx setup` to lift it."},
    {ERROR_ACCOUNT_DISABLED, "accounts.logon", "Run `sbx setup` to enable the account."},
    {ERROR_PASSWORD_EXPIRED, "accounts.logon", "Run `sbx setup` for a new password."},
    {ERROR_PASSWORD_MUST_CHANGE, "accounts.logon", "Run `sbx setup` for a new password."},
    {ERROR_LOGON_TYPE_NOT_GRANTED, "accounts.logon",
     "Have the machine's administrator give the account the right to log on locally."},
    {ERROR_SERVICE_DISABLED, "runner.start",
     "Enable the Secondary Logon service, as administrator: sc config seclogon start= demand"},
};

static bool fail_logon(struct sbx_arena *arena, const struct sbx_runner_logon *logon, DWORD code,
                       struct sbx_error *err)
{
    if (code == ERROR_LOGON_FAILURE)
        sbx_setup_password_note_refusal(arena, logon->setup, logon->role);
    sbx_fail_native(err, code, "cannot log on as %s and start %s",
                    logon->setup->accounts[logon->role].name, logon->setup->runner);
    for (size_t i = 0; i < SBX_COUNT(remedies); i++)
        if (remedies[i].code == code)
            return sbx_advise(err, remedies[i].check, "%s", remedies[i].fix);
    return sbx_advise(err, "runner.start", "Run `sbx setup` to repair the account and the runner.");
}

static bool log_on(struct sbx_arena *arena, const struct sbx_runner_startup *startup,
                   PROCESS_INFORMATION *created, HANDLE *account_token, struct sbx_error *err)
{
    const struct sbx_runner_logon *logon = startup->logon;
    const wchar_t *name = sbx_wide(arena, logon->setup->accounts[logon->role].name);
    const wchar_t *password = NULL;
    if (!sbx_setup_password(arena, logon->setup, logon->role, &password, err))
        return false;
    if (!LogonUserW(name, L".", password, LOGON32_LOGON_INTERACTIVE, LOGON32_PROVIDER_DEFAULT,
                    account_token))
        return fail_logon(arena, logon, GetLastError(), err);
    sbx_keep_handle(arena, *account_token);
    STARTUPINFOW info = startup->info;
    /* The profile stays unloaded: loading it for each command is slow, and leaks profiles. */
    if (!CreateProcessWithLogonW(name, L".", password, 0, startup->program, startup->line,
                                 startup->flags, startup->environment, startup->folder, &info,
                                 created))
        return fail_logon(arena, logon, GetLastError(), err);
    return true;
}

/* Only the account may change its token, so for this one call sbx acts as the account. */
static bool open_token(struct sbx_arena *arena, HANDLE account_token,
                       struct sbx_runner_handles *runner, struct sbx_error *err)
{
    bool acting = ImpersonateLoggedOnUser(account_token);
    bool opened =
        acting && OpenProcessToken(runner->process, SBX_TOKEN_DACL_RIGHTS, &runner->token);
    if (opened)
        sbx_keep_handle(arena, runner->token);
    else
        sbx_fail_native(err, GetLastError(), "cannot open the runner's token");
    if (acting && !RevertToSelf())
        opened = sbx_fail_native(err, GetLastError(), "sbx cannot return to its own token");
    return opened || sbx_advise(err, "runner.start", "Run `sbx doctor` to find the cause.");
}

bool sbx_runner_log_on(struct sbx_arena *arena, const struct sbx_runner_startup *startup,
                       struct sbx_runner_handles *runner, struct sbx_error *err)
{
    /* Freeing it wipes the password, and ends sbx's own logon as the account. */
    struct sbx_arena brief = {0};
    PROCESS_INFORMATION created = {0};
    HANDLE account_token = NULL;
    bool started = log_on(&brief, startup, &created, &account_token, err);
    if (started) {
        sbx_runner_keep(arena, &created, runner);
        started = open_token(arena, account_token, runner, err) &&
                  sbx_token_sids(arena, runner->token, &runner->sids, err) &&
                  sbx_runner_check_user(startup->logon, &runner->sids, "the new runner", err);
    }
    sbx_arena_free(&brief);
    return started;
}
