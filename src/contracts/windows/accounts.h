/* sbx's two accounts, for the contracts that need a set-up. */
#ifndef SBX_CONTRACTS_WINDOWS_ACCOUNTS_H
#define SBX_CONTRACTS_WINDOWS_ACCOUNTS_H

#include "contracts/windows/trial.h"
#include "sandbox/windows/setup/state.h"

struct sbx_setup_state trial_setup(struct trial *trial);

/* These set trial->account. A refused password is recorded as a launch would record it, so that the
 * next contract does not lock the account out. */

/* Returns the error. */
DWORD trial_log_on(struct trial *trial, enum sbx_account_role role, DWORD type, HANDLE *token);
HANDLE trial_account_token(struct trial *trial, enum sbx_account_role role);

/* A suspended process of the account, from the Secondary Logon service. `words` follow "internal".
 * With no desktop named, the service itself admits it to this one. The arena ends it. */
PROCESS_INFORMATION trial_start_as_account(struct trial *trial, enum sbx_account_role role,
                                           const char *words, const char *desktop);
/* The same, for the contract's `as_account`, which gets `word`. */
PROCESS_INFORMATION trial_prepare_as_account(struct trial *trial, enum sbx_account_role role,
                                             const char *word);
/* Runs it too, and ends the trial as an error unless it runs to its end. */
void trial_run_as_account(struct trial *trial, enum sbx_account_role role, const char *word);

/* The copy of this executable that the accounts may run. */
const char *trial_shared_program(struct trial *trial);
/* Their processes get none of the user's variables, which may hold secrets. */
wchar_t *trial_bare_environment(struct trial *trial);

#endif
