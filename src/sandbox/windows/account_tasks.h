/* What set-up, removal and the doctor need done as a sandbox account. Call these as the real user,
 * unelevated. Accounts are given as the set-up state has them. */
#ifndef SBX_SANDBOX_WINDOWS_ACCOUNT_TASKS_H
#define SBX_SANDBOX_WINDOWS_ACCOUNT_TASKS_H

#include "base/error.h"

struct sbx_logon {
    const char *name;
    const char *sid;
    const char *password;
    const char *runner; /* the installed sbx-runner.exe */
};

/* Whether Windows has refused this very password before. sbx never tries it again, so set-up must
 * give the account a new one. Makes no logon. */
bool sbx_logon_was_refused(struct sbx_arena *arena, const struct sbx_logon *logon);

/* Ends the account's runs and waits for them. Then gives the real user full control of each object
 * within `folders` that the account owns and has closed to them, without following links. Last, it
 * takes the account out of this session's window station and BaseNamedObjects. */
bool sbx_account_release(struct sbx_arena *arena, const struct sbx_logon *logon,
                         struct sbx_strings folders, struct sbx_error *err);

/* Deletes the record of refused passwords from the state folder. */
bool sbx_logon_record_remove(struct sbx_arena *arena, struct sbx_error *err);

#endif
