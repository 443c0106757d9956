/* Set-up as a list of parts. Each can be checked against live state, made and removed; inspecting,
 * installing and removing are three walks over that list. */
#ifndef SBX_SETUP_WINDOWS_MACHINE_H
#define SBX_SETUP_WINDOWS_MACHINE_H

#include "sandbox/windows/setup/accounts.h"
#include "setup/inspection.h"

struct sbx_machine {
    struct sbx_arena *arena;
    /* What the state file records, if it can be trusted. Installing keeps it up to date. */
    struct sbx_setup_state state;
    /* As the accounts' and the group's checks last found them. */
    struct sbx_account_facts accounts[SBX_ACCOUNT_ROLES];
    const char *group_sid;
    struct sbx_strings firewall_off; /* as in the inspection */
    bool refused[SBX_ACCOUNT_ROLES]; /* Windows has refused the recorded password */
    bool is_helper;                  /* an administrator, who can read everything */
    bool may_log_on;                 /* only the helper tries a password, and only once */
    struct sbx_strings warnings;     /* what installing passed over */
};

/* One part of one machine. */
struct sbx_step {
    struct sbx_machine *machine;
    const struct sbx_part *part;
    enum sbx_account_role role; /* for a part that each account has */
    json_t *facts;              /* its check adds to this */
};

struct sbx_part {
    const char *id;
    bool per_account;
    const char *(*title)(const struct sbx_step *step);
    enum sbx_item_status (*check)(const struct sbx_step *step, struct sbx_error *why);
    /* These two follow a check, and must cope with whatever a crash may have left. */
    bool (*make)(const struct sbx_step *step, struct sbx_error *err);
    bool (*remove)(const struct sbx_step *step, struct sbx_error *err);
    bool is_optional; /* no promise of the sandbox rests on it */
};

extern const struct sbx_part sbx_part_account, sbx_part_group, sbx_part_rights, sbx_part_hidden,
    sbx_part_filters, sbx_part_firewall, sbx_part_profile, sbx_part_folder, sbx_part_runner,
    sbx_part_password, sbx_part_state;

struct sbx_steps {
    struct sbx_step *items;
    size_t count;
};

/* In the order of installation, in which a check may use what earlier ones found. */
struct sbx_steps sbx_machine_steps(struct sbx_machine *machine);
struct sbx_steps sbx_machine_removal_steps(struct sbx_machine *machine);

bool sbx_machine_open(struct sbx_arena *arena, const char *user_sid, enum sbx_loopback_wish wish,
                      struct sbx_machine *machine, struct sbx_error *err);
bool sbx_machine_inspect(struct sbx_machine *machine, struct sbx_setup_inspection *inspection,
                         struct sbx_error *err);
/* These two need an administrator. */
bool sbx_machine_install(struct sbx_machine *machine, struct sbx_error *err);
bool sbx_machine_remove(struct sbx_machine *machine, struct sbx_error *err);

const char *sbx_step_account_name(const struct sbx_step *step);
/* The live account's SID, or else the recorded one, whose rights and profile outlive it, or NULL.
 */
const char *sbx_step_account_sid(const struct sbx_step *step);
void sbx_step_note(const struct sbx_step *step, const char *fact, bool value);
void sbx_machine_warn(struct sbx_machine *machine, const char *message);

/* What one part does for another. */
bool sbx_account_disable(const struct sbx_step *step, struct sbx_error *err);
bool sbx_state_file_delete(struct sbx_machine *machine, struct sbx_error *err);
bool sbx_hidden_keys_tidy(struct sbx_error *err);
/* Calls `set` with random passwords until the machine's policy accepts one; `call` names it. */
typedef DWORD sbx_password_setter(const struct sbx_step *step, wchar_t *password);
bool sbx_password_choose(const struct sbx_step *step, sbx_password_setter *set, const char *call,
                         const wchar_t **chosen, struct sbx_error *err);

#endif
