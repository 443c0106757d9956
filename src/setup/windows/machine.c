#include "setup/windows/machine.h"

#include "sandbox/windows/setup/files.h"

#include <dsrole.h>

/* No password is kept before the account is hemmed in. The state file comes last: without it, no
 * command starts. */
static const struct sbx_part *const install_order[] = {
    &sbx_part_account, &sbx_part_group,    &sbx_part_rights,  &sbx_part_hidden,
    &sbx_part_filters, &sbx_part_firewall, &sbx_part_profile, &sbx_part_folder,
    &sbx_part_runner,  &sbx_part_password, &sbx_part_state,
};

/* What is filed under an account's SID goes while that SID is known, and the filters outlast the
 * accounts. The folder goes last: any user can see it, and so knows that a removal is unfinished.
 */
static const struct sbx_part *const removal_order[] = {
    &sbx_part_profile,  &sbx_part_rights,  &sbx_part_hidden, &sbx_part_account, &sbx_part_group,
    &sbx_part_firewall, &sbx_part_filters, &sbx_part_runner, &sbx_part_state,   &sbx_part_folder,
};

static struct sbx_steps steps_of(struct sbx_machine *machine, const struct sbx_part *const *parts,
                                 size_t count)
{
    struct sbx_steps steps = {0};
    for (size_t i = 0; i < count; i++) {
        enum sbx_account_role last =
            parts[i]->per_account ? SBX_ACCOUNT_ONLINE : SBX_ACCOUNT_OFFLINE;
        for (enum sbx_account_role role = SBX_ACCOUNT_OFFLINE; role <= last; role++) {
            json_t *facts = sbx_json_keep(machine->arena, json_object());
            SBX_APPEND(machine->arena, &steps, (struct sbx_step){machine, parts[i], role, facts});
        }
    }
    return steps;
}

struct sbx_steps sbx_machine_steps(struct sbx_machine *machine)
{
    return steps_of(machine, install_order, SBX_COUNT(install_order));
}

struct sbx_steps sbx_machine_removal_steps(struct sbx_machine *machine)
{
    return steps_of(machine, removal_order, SBX_COUNT(removal_order));
}

bool sbx_machine_open(struct sbx_arena *arena, const char *user_sid, enum sbx_loopback_wish wish,
                      struct sbx_machine *machine, struct sbx_error *err)
{
    *machine = (struct sbx_machine){.arena = arena};
    struct sbx_setup_state *state = &machine->state;
    if (!sbx_setup_state_name(arena, user_sid, state, err))
        return false;
    /* A record that others could have read or written counts for nothing. */
    enum sbx_item_status status = sbx_setup_file_check(state, SBX_SETUP_FOLDER, err);
    if (status == SBX_ITEM_PRESENT)
        status = sbx_setup_file_check(state, SBX_SETUP_STATE_FILE, err);
    if (status == SBX_ITEM_UNKNOWN && err->code != ERROR_ACCESS_DENIED)
        return false;
    /* The state's own check reports a record that is damaged. */
    if (status == SBX_ITEM_PRESENT && !sbx_setup_state_read(arena, state, err) && err->code)
        return false;
    if (wish != SBX_LOOPBACK_AS_RECORDED)
        state->allow_loopback = wish == SBX_LOOPBACK_ALLOWED;
    return true;
}

static bool is_domain_controller(bool *answer, struct sbx_error *err)
{
    DSROLE_PRIMARY_DOMAIN_INFO_BASIC *info = NULL;
    DWORD code =
        DsRoleGetPrimaryDomainInformation(NULL, DsRolePrimaryDomainInfoBasic, (BYTE **)&info);
    if (code != ERROR_SUCCESS)
        return sbx_fail_native(err, code, "DsRoleGetPrimaryDomainInformation");
    *answer = info->MachineRole == DsRole_RolePrimaryDomainController ||
              info->MachineRole == DsRole_RoleBackupDomainController;
    DsRoleFreeMemory(info);
    return true;
}

static struct sbx_setup_item inspect_step(const struct sbx_step *step)
{
    struct sbx_arena *arena = step->machine->arena;
    struct sbx_setup_item item = {.id = step->part->id,
                                  .title = step->part->title(step),
                                  .facts = step->facts,
                                  .is_optional = step->part->is_optional};
    if (step->part->per_account)
        item.id = sbx_format(arena, "%s.%s", item.id, sbx_account_role_names[step->role]);
    struct sbx_error why = {0};
    item.status = step->part->check(step, &why);
    if (item.status != SBX_ITEM_PRESENT) {
        item.detail = sbx_copy(arena, why.message);
        item.code = why.code;
    }
    return item;
}

static void judge_logon(const struct sbx_step *step, enum sbx_item_status status,
                        struct sbx_setup_inspection *inspection)
{
    const struct sbx_account_facts *account = &step->machine->accounts[step->role];
    if (step->part == &sbx_part_account) {
        bool has_bad_tries = (account->flags & UF_LOCKOUT) || account->bad_password_count > 0;
        inspection->risks_lockout |= status == SBX_ITEM_UNKNOWN || (account->sid && has_bad_tries);
    } else if (step->part == &sbx_part_password && status != SBX_ITEM_MISSING) {
        inspection->risks_lockout |= status == SBX_ITEM_WRONG || status == SBX_ITEM_UNKNOWN;
        inspection->has_refused_password |= step->machine->refused[step->role];
    }
}

bool sbx_machine_inspect(struct sbx_machine *machine, struct sbx_setup_inspection *inspection,
                         struct sbx_error *err)
{
    *inspection = (struct sbx_setup_inspection){.allow_loopback = machine->state.allow_loopback};
    if (!is_domain_controller(&inspection->domain_controller, err))
        return false;
    struct sbx_steps steps = sbx_machine_steps(machine);
    for (size_t i = 0; i < steps.count; i++) {
        SBX_APPEND(machine->arena, inspection, inspect_step(&steps.items[i]));
        judge_logon(&steps.items[i], inspection->items[i].status, inspection);
    }
    inspection->firewall_off = machine->firewall_off;
    return true;
}
