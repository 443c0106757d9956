/* The two accounts and their group. */
#include "setup/windows/machine.h"

static const char *account_title(const struct sbx_step *step)
{
    return sbx_format(step->machine->arena, "the account %s", sbx_step_account_name(step));
}

static wchar_t *wide_name(const struct sbx_step *step)
{
    return sbx_wide(step->machine->arena, sbx_step_account_name(step));
}

static wchar_t *wide_mark(const struct sbx_machine *machine)
{
    return sbx_wide(machine->arena, sbx_account_mark(machine->arena, &machine->state));
}

static enum sbx_item_status account_check(const struct sbx_step *step, struct sbx_error *why)
{
    struct sbx_machine *machine = step->machine;
    struct sbx_account_facts *facts = &machine->accounts[step->role];
    enum sbx_item_status status =
        sbx_account_check(machine->arena, &machine->state, step->role, facts, why);
    if (!facts->sid || status == SBX_ITEM_SKIPPED)
        return status;
    const char *recorded = machine->state.accounts[step->role].sid;
    if (recorded)
        sbx_step_note(step, "sid_matches", sbx_equal(recorded, facts->sid));
    sbx_step_note(step, "disabled", facts->flags & UF_ACCOUNTDISABLE);
    sbx_step_note(step, "locked_out", facts->flags & UF_LOCKOUT);
    sbx_step_note(step, "password_expired", facts->password_expired);
    sbx_step_note(step, "password_never_expires", facts->flags & UF_DONT_EXPIRE_PASSWD);
    json_object_set_new(step->facts, "password_age_seconds", json_integer(facts->password_age));
    json_object_set_new(step->facts, "bad_password_count", json_integer(facts->bad_password_count));
    json_object_set_new(step->facts, "groups", sbx_json_texts(facts->groups));
    return status;
}

static bool set_info(const struct sbx_step *step, DWORD level, void *info, struct sbx_error *err)
{
    DWORD code = NetUserSetInfo(NULL, wide_name(step), level, info, NULL);
    return code == NERR_Success || sbx_fail_native(err, code, "NetUserSetInfo");
}

bool sbx_account_disable(const struct sbx_step *step, struct sbx_error *err)
{
    USER_INFO_1008 flags = {SBX_ACCOUNT_FLAGS | UF_ACCOUNTDISABLE};
    return set_info(step, 1008, &flags, err);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the structure's field is not const. */
static DWORD add_user(const struct sbx_step *step, wchar_t *password)
{
    USER_INFO_1 user = {
        .usri1_name = wide_name(step),
        .usri1_password = password,
        .usri1_priv = USER_PRIV_USER,
        .usri1_comment = wide_mark(step->machine),
        .usri1_flags = SBX_ACCOUNT_FLAGS,
    };
    return NetUserAdd(NULL, 1, (BYTE *)&user, NULL);
}

/* An account that someone deleted has left these under its SID, and the new one gets another. */
static bool clear_predecessor(const struct sbx_step *step, struct sbx_error *err)
{
    if (!sbx_step_account_sid(step))
        return true;
    if (!sbx_part_profile.remove(step, err))
        sbx_machine_warn(step->machine,
                         sbx_format(step->machine->arena, "the profile of the former %s stays: %s",
                                    sbx_step_account_name(step), err->message));
    return sbx_part_rights.remove(step, err);
}

static bool create_account(const struct sbx_step *step, struct sbx_error *err)
{
    /* This password is thrown away. The lasting one is set when the account is hemmed in. */
    const wchar_t *password = NULL;
    if (!clear_predecessor(step, err) ||
        !sbx_password_choose(step, add_user, "NetUserAdd", &password, err))
        return false;
    enum sbx_item_status status = account_check(step, err);
    if (status == SBX_ITEM_PRESENT || status == SBX_ITEM_WRONG)
        return true;
    struct sbx_error cause = *err;
    return sbx_fail(err, "NetUserAdd reported success, but the read-back failed: %s",
                    cause.message);
}

static bool set_groups(const struct sbx_step *step, struct sbx_error *err)
{
    struct sbx_machine *machine = step->machine;
    const struct sbx_account_facts *facts = &machine->accounts[step->role];
    LOCALGROUP_MEMBERS_INFO_0 member = {sbx_account_sid(machine->arena, facts->sid)};
    const char *users = NULL;
    if (!sbx_users_group_name(machine->arena, &users, err))
        return false;
    for (size_t i = 0; i < facts->groups.count; i++) {
        const char *group = facts->groups.items[i];
        if (sbx_equal(group, users) || sbx_equal(group, machine->state.group_name))
            continue;
        DWORD code =
            NetLocalGroupDelMembers(NULL, sbx_wide(machine->arena, group), 0, (BYTE *)&member, 1);
        if (code != NERR_Success)
            return sbx_fail_native(err, code, "NetLocalGroupDelMembers for %s", group);
    }
    DWORD code =
        NetLocalGroupAddMembers(NULL, sbx_wide(machine->arena, users), 0, (BYTE *)&member, 1);
    return code == NERR_Success || code == ERROR_MEMBER_IN_ALIAS ||
           sbx_fail_native(err, code, "NetLocalGroupAddMembers for %s", users);
}

static bool account_make(const struct sbx_step *step, struct sbx_error *err)
{
    if (!step->machine->accounts[step->role].sid)
        return create_account(step, err) && set_groups(step, err);
    USER_INFO_1008 flags = {SBX_ACCOUNT_FLAGS}; /* leaving out UF_LOCKOUT unlocks it */
    USER_INFO_1017 expiry = {TIMEQ_FOREVER};
    return set_groups(step, err) && set_info(step, 1017, &expiry, err) &&
           set_info(step, 1008, &flags, err);
}

static bool account_remove(const struct sbx_step *step, struct sbx_error *err)
{
    DWORD code = NetUserDel(NULL, wide_name(step));
    return code == NERR_Success || sbx_fail_native(err, code, "NetUserDel");
}

const struct sbx_part sbx_part_account = {"account",     true,         account_title,
                                          account_check, account_make, account_remove};

static const char *group_title(const struct sbx_step *step)
{
    return sbx_format(step->machine->arena, "the group %s", step->machine->state.group_name);
}

static enum sbx_item_status group_check(const struct sbx_step *step, struct sbx_error *why)
{
    struct sbx_machine *machine = step->machine;
    const char *const members[] = {machine->accounts[SBX_ACCOUNT_OFFLINE].sid,
                                   machine->accounts[SBX_ACCOUNT_ONLINE].sid};
    return sbx_group_check(machine->arena, &machine->state, members, &machine->group_sid, why);
}

static bool group_make(const struct sbx_step *step, struct sbx_error *err)
{
    struct sbx_machine *machine = step->machine;
    LOCALGROUP_INFO_1 group = {sbx_wide(machine->arena, machine->state.group_name),
                               wide_mark(machine)};
    DWORD code =
        machine->group_sid ? NERR_Success : NetLocalGroupAdd(NULL, 1, (BYTE *)&group, NULL);
    if (code != NERR_Success)
        return sbx_fail_native(err, code, "NetLocalGroupAdd");

    LOCALGROUP_MEMBERS_INFO_0 members[SBX_ACCOUNT_ROLES];
    for (size_t role = 0; role < SBX_ACCOUNT_ROLES; role++)
        members[role].lgrmi0_sid = sbx_account_sid(machine->arena, machine->accounts[role].sid);
    code = NetLocalGroupSetMembers(NULL, group.lgrpi1_name, 0, (BYTE *)members, SBX_ACCOUNT_ROLES);
    return code == NERR_Success || sbx_fail_native(err, code, "NetLocalGroupSetMembers");
}

static bool group_remove(const struct sbx_step *step, struct sbx_error *err)
{
    struct sbx_machine *machine = step->machine;
    DWORD code = NetLocalGroupDel(NULL, sbx_wide(machine->arena, machine->state.group_name));
    return code == NERR_Success || sbx_fail_native(err, code, "NetLocalGroupDel");
}

const struct sbx_part sbx_part_group = {"group",     false,      group_title,
                                        group_check, group_make, group_remove};
