/* A trial's process, from its start to its end. */
#include "base/path.h"
#include "contracts/windows/tokens.h"

#include <stdlib.h>

void trial_run(const struct sbx_contract *contract, const char *folder, const char *word)
{
    struct trial trial = {.contract = contract, .folder = folder, .word = word};
    trial.log = sbx_open_path(&trial.arena, sbx_path_join(&trial.arena, folder, TRIAL_LOG),
                              FILE_APPEND_DATA, 0);
    if (!trial.log)
        exit((int)GetLastError());
    trial.program = trial_own_program(&trial.arena);
    HANDLE own = trial_process_token(&trial, GetCurrentProcess(), TOKEN_QUERY);
    trial.user = trial_token_sid(&trial, own, TokenUser);
    trial.logon = trial_logon_sid(&trial, own);
    (word ? contract->as_account : contract->check)(&trial);
    trial_end(&trial);
}
