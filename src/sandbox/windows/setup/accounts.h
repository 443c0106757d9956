/* The live state of the sandbox accounts and their group. */
#ifndef SBX_SANDBOX_WINDOWS_SETUP_ACCOUNTS_H
#define SBX_SANDBOX_WINDOWS_SETUP_ACCOUNTS_H

#include "base/item_status.h"
#include "base/windows/win32.h"
#include "sandbox/windows/setup/state.h"

#include <lm.h>

enum {
    SBX_ACCOUNT_FLAGS =
        UF_SCRIPT | UF_NORMAL_ACCOUNT | UF_DONT_EXPIRE_PASSWD | UF_PASSWD_CANT_CHANGE
};

struct sbx_account_facts {
    /* NULL unless the account exists and is sbx's. For one that is hidden from this user, it is the
     * recorded SID, and the rest is empty. */
    const char *sid;
    DWORD flags;
    DWORD password_age; /* seconds */
    DWORD bad_password_count;
    bool password_expired;
    int64_t password_set;      /* Unix time; may be early, but is never over a second late */
    struct sbx_strings groups; /* names, in the system's language */
};

enum sbx_item_status sbx_account_check(struct sbx_arena *arena, const struct sbx_setup_state *state,
                                       enum sbx_account_role role, struct sbx_account_facts *facts,
                                       struct sbx_error *why);
/* Whether the recorded password can still be this account's. Tries no logon. */
bool sbx_account_password_is_current(const struct sbx_setup_account *account,
                                     const struct sbx_account_facts *facts, struct sbx_error *why);
/* By the password's age, which a change of the clock can mislead. So it is only a hint. */
bool sbx_account_password_was_changed(const struct sbx_setup_account *account,
                                      const struct sbx_account_facts *facts);

/* The group must hold `members` and nobody else. *sid is NULL unless the group is sbx's. */
enum sbx_item_status sbx_group_check(struct sbx_arena *arena, const struct sbx_setup_state *state,
                                     const char *const members[SBX_ACCOUNT_ROLES], const char **sid,
                                     struct sbx_error *why);

/* The comment that marks an account or group as sbx's. It is set in the call that makes them, and
 * only an administrator can change it. */
const char *sbx_account_mark(struct sbx_arena *arena, const struct sbx_setup_state *state);
/* The name of BUILTIN\Users in the system's language. */
bool sbx_users_group_name(struct sbx_arena *arena, const char **name, struct sbx_error *err);
/* For text that is known to be a SID. */
PSID sbx_account_sid(struct sbx_arena *arena, const char *text);

#endif
