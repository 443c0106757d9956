#include "doctor/windows/topics.h"

#include "doctor/examine.h"
#include "doctor/live_probes.h"
#include "doctor/network_facts.h"

static void add_conflicts(json_t *conflicts, struct sbx_rules wanted, struct sbx_strings leased)
{
    for (size_t i = 0; i < leased.count; i++)
        if (sbx_rules_find(wanted, leased.items[i]))
            json_array_append_new(conflicts, sbx_json_text(leased.items[i]));
}

static json_t *gather_ledger(struct sbx_examination *exam, struct sbx_error *err)
{
    const struct sbx_ledger_state *ledger = sbx_exam_ledger(exam, err);
    if (!ledger)
        return NULL;
    json_t *unfinished = json_array();
    for (size_t i = 0; ledger->live_runs == 0 && i < ledger->grants.count; i++)
        if (ledger->grants.items[i].kind == SBX_GRANT_ROOT && !ledger->grants.items[i].done)
            json_array_append_new(unfinished, sbx_json_text(ledger->grants.items[i].path));
    json_t *conflicts = json_array();
    if (exam->policy && exam->mode == SBX_MODE_ELEVATED) {
        add_conflicts(conflicts, exam->policy->deny_read, ledger->leased_reads);
        add_conflicts(conflicts, exam->policy->allow_read, ledger->leased_denies);
    }
    return json_pack("{so sI sI sI so so}", "damage", sbx_json_text(ledger->damage), "grants",
                     (json_int_t)ledger->grants.count, "live_runs", (json_int_t)ledger->live_runs,
                     "dead_runs", (json_int_t)ledger->dead_runs, "unfinished", unfinished,
                     "conflicts", conflicts);
}

static json_t *gather_placeholders(struct sbx_examination *exam, struct sbx_error *err)
{
    const struct sbx_ledger_state *ledger = sbx_exam_ledger(exam, err);
    return ledger ? sbx_json_texts(ledger->placeholders) : NULL;
}

const struct sbx_topic sbx_topics_before_launch[] = {
    {"token", sbx_gather_token, 0, false},
    {"desktop", sbx_gather_desktop, 0, false},
    {"setup", sbx_gather_setup, SBX_NEEDS_ELEVATED, false},
    {"firewall", sbx_gather_firewall, SBX_NEEDS_ELEVATED, false},
    {"helpers", sbx_gather_helpers, SBX_NEEDS_ELEVATED, true},
    {"runner", sbx_gather_runner, SBX_NEEDS_ELEVATED, false},
    {"elevation", sbx_gather_elevation, SBX_NEEDS_ELEVATED, false},
    {"services", sbx_gather_services, SBX_NEEDS_ELEVATED, false},
    {"logon", sbx_gather_logon, SBX_NEEDS_ELEVATED, false},
    {"sessions", sbx_gather_sessions, SBX_NEEDS_ELEVATED, false},
    {"ledger", gather_ledger, 0, false},
    {"placeholders", gather_placeholders, 0, false},
    {"network", sbx_gather_network, SBX_NEEDS_POLICY, false},
    {"folders", sbx_gather_folders, SBX_NEEDS_POLICY, false},
    {"roots", sbx_gather_roots, SBX_NEEDS_POLICY, false},
    {"security", sbx_gather_security, SBX_NEEDS_POLICY, false},
    {"tools", sbx_gather_tools, 0, false},
    {0},
};

const struct sbx_topic sbx_topics_after_launch[] = {
    {"tree", sbx_gather_tree, SBX_NEEDS_POLICY, true},
    {"ancestors", sbx_gather_ancestors, SBX_NEEDS_POLICY, false},
    {"reads", sbx_gather_reads, SBX_NEEDS_POLICY, false},
    {"overreach", sbx_gather_overreach, SBX_NEEDS_POLICY, false},
    {"outside", sbx_gather_outside, SBX_NEEDS_POLICY, true},
    {"programs", sbx_gather_programs, SBX_NEEDS_POLICY, false},
    {0},
};

const struct sbx_live_probe sbx_native_live_probes[] = {
    {"pipe", "object", "own-pipe", NULL, NULL},
    {"tls", "net", "schannel", NULL, NULL},
    {NULL, "file", "mkdir-private", "private", NULL},
    {"private_folder", "file", "create", "private/file", NULL},
    {0},
};
const char sbx_temp_variable[] = "TEMP";

bool sbx_doctor_repair(struct sbx_arena *arena, const struct sbx_policy_flags *flags,
                       struct sbx_strings *done, struct sbx_error *err)
{
    (void)flags; /* the ledger knows every workspace */
    const char *state = NULL;
    PSID own = NULL;
    struct sbx_sid user;
    return sbx_state_folder(arena, &state, err) && sbx_current_user_sid(arena, &own, err) &&
           sbx_sid_read(own, sizeof user, &user) &&
           sbx_grants_repair(arena, state, &user, done, err);
}
