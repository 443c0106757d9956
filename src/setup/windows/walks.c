/* Installing and removing. No return code is trusted: each change is read back. */
#include "setup/setup.h"
#include "setup/windows/machine.h"

/* Puts the step in front of the error. */
static bool fail_at(const struct sbx_step *step, const char *doing, struct sbx_error *err)
{
    struct sbx_error cause = *err;
    sbx_fail(err, "%s %s: %s", doing, step->part->title(step), cause.message);
    err->code = cause.code;
    return sbx_advise(err, NULL, "%s", cause.fix);
}

/* Nothing should be hidden from an administrator. */
static enum sbx_item_status check(const struct sbx_step *step, struct sbx_error *err)
{
    enum sbx_item_status status = step->part->check(step, err);
    return status == SBX_ITEM_SKIPPED && err->code == SBX_ITEM_HIDDEN_CODE ? SBX_ITEM_UNKNOWN
                                                                           : status;
}

static bool install_step(const struct sbx_step *step, struct sbx_error *err)
{
    enum sbx_item_status status = check(step, err);
    if (status == SBX_ITEM_PRESENT || status == SBX_ITEM_SKIPPED)
        return true;
    if (status == SBX_ITEM_UNKNOWN || status == SBX_ITEM_FOREIGN)
        return fail_at(step, "cannot check", err);
    if (!step->part->make(step, err))
        return fail_at(step, "cannot set up", err);
    status = check(step, err);
    /* Set-up goes on without it, and a firewall rule that lost its user blocks every user. */
    struct sbx_error ignored;
    if (status == SBX_ITEM_WRONG && step->part->is_optional)
        step->part->remove(step, &ignored);
    return status == SBX_ITEM_PRESENT || fail_at(step, "the read-back failed for", err);
}

bool sbx_machine_install(struct sbx_machine *machine, struct sbx_error *err)
{
    struct sbx_setup_inspection before;
    if (!sbx_machine_inspect(machine, &before, err) || !sbx_setup_may_install(&before, err))
        return false;
    machine->may_log_on = true;
    struct sbx_steps steps = sbx_machine_steps(machine);
    for (size_t i = 0; i < steps.count; i++) {
        if (install_step(&steps.items[i], err))
            continue;
        if (!steps.items[i].part->is_optional)
            return false;
        sbx_machine_warn(machine, err->message);
    }
    return true;
}

static bool remove_step(const struct sbx_step *step, struct sbx_error *err)
{
    enum sbx_item_status status = check(step, err);
    if (status == SBX_ITEM_UNKNOWN)
        return fail_at(step, "cannot check", err);
    if (status != SBX_ITEM_PRESENT && status != SBX_ITEM_WRONG)
        return true;
    if (!step->part->remove(step, err))
        return fail_at(step, "cannot remove", err);
    status = check(step, err);
    if (status == SBX_ITEM_PRESENT || status == SBX_ITEM_WRONG)
        sbx_fail(err, "it is still there");
    return status == SBX_ITEM_MISSING || fail_at(step, "the read-back failed for", err);
}

/* Also learns the accounts' SIDs, which the other parts need. */
static bool stop_logons(struct sbx_machine *machine, struct sbx_error *err)
{
    for (enum sbx_account_role role = 0; role < SBX_ACCOUNT_ROLES; role++) {
        struct sbx_step step = {machine, &sbx_part_account, role,
                                sbx_json_keep(machine->arena, json_object())};
        if (check(&step, err) == SBX_ITEM_UNKNOWN)
            return fail_at(&step, "cannot check", err);
        if (machine->accounts[role].sid && !sbx_account_disable(&step, err))
            return fail_at(&step, "cannot disable", err);
    }
    return true;
}

bool sbx_machine_remove(struct sbx_machine *machine, struct sbx_error *err)
{
    if (!stop_logons(machine, err))
        return false;
    struct sbx_steps steps = sbx_machine_removal_steps(machine);
    bool is_complete = true;
    for (size_t i = 0; i < steps.count; i++) {
        const struct sbx_step *step = &steps.items[i];
        struct sbx_error failure;
        /* Another try needs the record: it has the SIDs under which a profile is filed. */
        if (step->part == &sbx_part_state && !is_complete)
            break;
        /* Here, so that after a crash there is still an account to bring the helper back. */
        if (step->part == &sbx_part_account && is_complete)
            is_complete = sbx_hidden_keys_tidy(err);
        if (remove_step(step, &failure))
            continue;
        *err = failure;
        if (!step->part->is_optional)
            return false;
        is_complete = false;
    }
    return is_complete;
}
