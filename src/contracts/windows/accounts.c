#include "contracts/windows/accounts.h"

#include "base/file.h"
#include "base/path.h"
#include "base/windows/spawn.h"
#include "contracts/windows/children.h"
#include "contracts/windows/decoys.h"

#define SHARED_PROGRAM "shared/sbx-contracts.exe"

struct sbx_setup_state trial_setup(struct trial *trial)
{
    struct sbx_setup_state setup;
    trial_need(trial, sbx_setup_state_load(&trial->arena, &setup, &trial->err));
    return setup;
}

struct credentials {
    struct sbx_setup_state setup;
    enum sbx_account_role role;
    const wchar_t *name;
    const wchar_t *password;
};

static struct credentials credentials_of(struct trial *trial, enum sbx_account_role role)
{
    struct credentials own = {.setup = trial_setup(trial), .role = role};
    own.name = sbx_wide(&trial->arena, own.setup.accounts[role].name);
    trial->account = own.setup.accounts[role].sid;
    trial_need(trial,
               sbx_setup_password(&trial->arena, &own.setup, role, &own.password, &trial->err));
    return own;
}

static DWORD outcome_of(struct trial *trial, const struct credentials *own, bool logged_on)
{
    DWORD code = trial_code(logged_on);
    if (code == ERROR_LOGON_FAILURE)
        sbx_setup_password_note_refusal(&trial->arena, &own->setup, own->role);
    return code;
}

DWORD trial_log_on(struct trial *trial, enum sbx_account_role role, DWORD type, HANDLE *token)
{
    struct credentials own = credentials_of(trial, role);
    DWORD code =
        outcome_of(trial, &own,
                   LogonUserW(own.name, L".", own.password, type, LOGON32_PROVIDER_DEFAULT, token));
    if (!code)
        sbx_keep_handle(&trial->arena, *token);
    return code;
}

HANDLE trial_account_token(struct trial *trial, enum sbx_account_role role)
{
    HANDLE token = NULL;
    trial_need_code(trial, trial_log_on(trial, role, LOGON32_LOGON_INTERACTIVE, &token),
                    "LogonUserW");
    return token;
}

/* The executable itself may lie in the user's profile, which the accounts cannot read. */
const char *trial_shared_program(struct trial *trial)
{
    struct sbx_arena *arena = &trial->arena;
    if (sbx_file_kind(trial_path(trial, SHARED_PROGRAM)) != SBX_FILE_ABSENT)
        return trial_path(trial, SHARED_PROGRAM);
    const char *group = trial_setup(trial).group_sid;
    trial_set_file_dacl(trial, TRIAL_LOG,
                        sbx_format(arena, "D:P" USER_FULL "(A;;0x100084;;;%s)", group));
    trial_make_folder(
        trial, "shared",
        sbx_format(arena, "D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;{user})(A;OICI;0x1200a9;;;%s)", group));
    return trial_copy_program(trial, SHARED_PROGRAM);
}

wchar_t *trial_bare_environment(struct trial *trial)
{
    struct sbx_arena *arena = &trial->arena;
    const char *system = NULL;
    trial_need(trial, sbx_system_folder(arena, &system, &trial->err));
    const char *entry = sbx_format(arena, "SystemRoot=%s", sbx_path_parent(arena, system));
    return sbx_environment_block(arena, (struct sbx_strings){&entry, 1});
}

PROCESS_INFORMATION trial_start_as_account(struct trial *trial, enum sbx_account_role role,
                                           const char *words, const char *desktop)
{
    struct sbx_arena *arena = &trial->arena;
    const wchar_t *program = sbx_wide(arena, trial_shared_program(trial));
    struct credentials own = credentials_of(trial, role);
    const char *system = NULL;
    trial_need(trial, sbx_system_folder(arena, &system, &trial->err));
    wchar_t *block = trial_bare_environment(trial);
    wchar_t *line = sbx_wide(arena, sbx_format(arena, "sbx-contracts internal %s", words));
    STARTUPINFOW startup = {.cb = sizeof startup, .lpDesktop = sbx_wide(arena, desktop)};
    PROCESS_INFORMATION created = {0};
    BOOL started =
        CreateProcessWithLogonW(own.name, L".", own.password, 0, program, line,
                                CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | CREATE_NO_WINDOW,
                                block, sbx_wide(arena, system), &startup, &created);
    trial_need_code(trial, outcome_of(trial, &own, started), "CreateProcessWithLogonW");
    trial_keep_process(trial, &created);
    /* As for a runner. The service may have started it outside the trial's job, and this one ends
     * it if the trial is killed. */
    HANDLE job =
        trial_job(trial, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_BREAKAWAY_OK, 0);
    trial_note_failure(trial, "putting the account's process in a job",
                       trial_code(AssignProcessToJobObject(job, created.hProcess)));
    return created;
}

PROCESS_INFORMATION trial_prepare_as_account(struct trial *trial, enum sbx_account_role role,
                                             const char *word)
{
    const char *words =
        sbx_format(&trial->arena, "account %s \"%s\" %s", trial->contract->id, trial->folder, word);
    return trial_start_as_account(trial, role, words, NULL);
}

void trial_run_as_account(struct trial *trial, enum sbx_account_role role, const char *word)
{
    PROCESS_INFORMATION created = trial_prepare_as_account(trial, role, word);
    trial_need_code(trial, trial_finish(trial, &created), "the account's process");
}
