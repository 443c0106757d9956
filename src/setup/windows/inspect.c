/* The look that a user takes. The helper has no user's folder to ask. */
#include "setup/windows/machine.h"

bool sbx_setup_inspect(struct sbx_arena *arena, const char *user_sid, enum sbx_loopback_wish wish,
                       struct sbx_setup_inspection *inspection, struct sbx_error *err)
{
    struct sbx_machine machine;
    if (!sbx_machine_open(arena, user_sid, wish, &machine, err))
        return false;
    /* Refusals are in the user's own folder. */
    for (enum sbx_account_role role = 0; !user_sid && role < SBX_ACCOUNT_ROLES; role++)
        machine.refused[role] = machine.state.accounts[role].sealed_password &&
                                sbx_setup_password_was_refused(arena, &machine.state, role);
    return sbx_machine_inspect(&machine, inspection, err);
}
