/* What every part asks of the machine, and tells it. */
#include "setup/windows/machine.h"

const char *sbx_step_account_name(const struct sbx_step *step)
{
    return step->machine->state.accounts[step->role].name;
}

const char *sbx_step_account_sid(const struct sbx_step *step)
{
    const char *live = step->machine->accounts[step->role].sid;
    return live ? live : step->machine->state.accounts[step->role].sid;
}

void sbx_step_note(const struct sbx_step *step, const char *fact, bool value)
{
    json_object_set_new(step->facts, fact, json_boolean(value));
}

void sbx_machine_warn(struct sbx_machine *machine, const char *message)
{
    sbx_strings_add(machine->arena, &machine->warnings, sbx_copy(machine->arena, message));
}
