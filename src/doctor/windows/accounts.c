/* Facts about the sandbox accounts, and the machine's policy towards them. No logon is tried. */
#include "doctor/windows/topics.h"

#include "sandbox/windows/setup/state.h"
#include "setup/inspection.h"

#include <ntsecapi.h>
#include <wtsapi32.h>

json_t *sbx_gather_setup(struct sbx_examination *exam, struct sbx_error *err)
{
    struct sbx_setup_inspection inspection;
    if (!sbx_setup_inspect(exam->arena, NULL, SBX_LOOPBACK_AS_RECORDED, &inspection, err))
        return NULL;
    exam->setup = inspection;
    size_t absent = sbx_setup_count(&inspection, SBX_ITEM_MISSING) +
                    sbx_setup_count(&inspection, SBX_ITEM_SKIPPED) +
                    sbx_setup_count(&inspection, SBX_ITEM_UNKNOWN);
    json_t *setup = sbx_setup_inspection_to_json(&inspection);
    json_object_set_new(setup, "begun", json_boolean(absent < inspection.count));
    return setup;
}

json_t *sbx_gather_firewall(struct sbx_examination *exam, struct sbx_error *err)
{
    (void)err;
    return json_pack("{so}", "profiles_off", sbx_json_texts(exam->setup.firewall_off));
}

static bool read_holders(struct sbx_arena *arena, LSA_HANDLE policy, const char *right,
                         struct sbx_sids *holders)
{
    LSA_UNICODE_STRING name = {.Buffer = sbx_wide(arena, right)};
    name.Length = name.MaximumLength = (USHORT)(wcslen(name.Buffer) * sizeof(wchar_t));
    void *buffer = NULL;
    ULONG count = 0;
    NTSTATUS status = LsaEnumerateAccountsWithUserRight(policy, &name, &buffer, &count);
    if (status != 0) /* a right that nobody holds has "no more entries" */
        return LsaNtStatusToWinError(status) == ERROR_NO_MORE_ITEMS;
    const LSA_ENUMERATION_INFORMATION *entries = buffer;
    for (ULONG i = 0; i < count; i++) {
        struct sbx_sid sid;
        if (sbx_sid_read(entries[i].Sid, sizeof sid, &sid))
            SBX_APPEND(arena, holders, sid);
    }
    LsaFreeMemory(buffer);
    return true;
}

static bool overlap(struct sbx_sids some, struct sbx_sids others)
{
    for (size_t i = 0; i < some.count; i++)
        if (sbx_sids_contain(others, &some.items[i]))
            return true;
    return false;
}

/* Only an administrator may read the rights. For anyone else, the live launch shows the answer. */
static const char *local_logon(struct sbx_arena *arena, struct sbx_sids sids)
{
    LSA_OBJECT_ATTRIBUTES attributes = {0};
    LSA_HANDLE policy = NULL;
    if (LsaOpenPolicy(NULL, &attributes, POLICY_LOOKUP_NAMES | POLICY_VIEW_LOCAL_INFORMATION,
                      &policy) != 0)
        return "unknown";
    struct sbx_sids granted = {0};
    struct sbx_sids denied = {0};
    bool known = read_holders(arena, policy, "SeInteractiveLogonRight", &granted) &&
                 read_holders(arena, policy, "SeDenyInteractiveLogonRight", &denied);
    LsaClose(policy);
    if (!known || granted.count == 0)
        return "unknown";
    return overlap(sids, granted) && !overlap(sids, denied) ? "allowed" : "denied";
}

static struct sbx_sids account_sids(struct sbx_arena *arena, struct sbx_sid *group)
{
    struct sbx_setup_state state;
    struct sbx_error ignored;
    struct sbx_sids sids = {0};
    if (!sbx_setup_state_load(arena, &state, &ignored) ||
        !sbx_sid_from_text(state.group_sid, group))
        return sids;
    for (size_t role = 0; role < SBX_ACCOUNT_ROLES; role++) {
        struct sbx_sid sid;
        if (sbx_sid_from_text(state.accounts[role].sid, &sid))
            SBX_APPEND(arena, &sids, sid);
    }
    return sids;
}

json_t *sbx_gather_logon(struct sbx_examination *exam, struct sbx_error *err)
{
    (void)err;
    struct sbx_sid group;
    struct sbx_sids accounts = account_sids(exam->arena, &group);
    if (accounts.count == 0)
        return sbx_topic_skip(exam, "logon", "there are no accounts yet");
    struct sbx_sids sids = sbx_account_groups(exam->arena, accounts.items[0], group);
    return json_pack("{ss}", "local_logon", local_logon(exam->arena, sids));
}

/* Windows tells only an administrator whose process it is. For anyone else, a runner in this
 * session is the sign. */
static bool is_sandboxed(const WTS_PROCESS_INFOW *process, struct sbx_sids accounts, DWORD session)
{
    struct sbx_sid user;
    if (process->pUserSid)
        return sbx_sid_read(process->pUserSid, sizeof user, &user) &&
               sbx_sids_contain(accounts, &user);
    return process->SessionId == session && process->pProcessName &&
           _wcsicmp(process->pProcessName, L"sbx-runner.exe") == 0;
}

static bool list_orphans(struct sbx_arena *arena, json_t *orphans, struct sbx_error *err)
{
    struct sbx_sid group;
    struct sbx_sids accounts = account_sids(arena, &group);
    WTS_PROCESS_INFOW *processes = NULL;
    DWORD count = 0;
    DWORD session = 0;
    if (accounts.count == 0)
        return true;
    if (!ProcessIdToSessionId(GetCurrentProcessId(), &session) ||
        !WTSEnumerateProcessesW(WTS_CURRENT_SERVER_HANDLE, 0, 1, &processes, &count))
        return sbx_fail_native(err, GetLastError(), "cannot list the processes");
    for (const WTS_PROCESS_INFOW *process = processes; process < processes + count; process++)
        if (is_sandboxed(process, accounts, session))
            json_array_append_new(
                orphans, json_pack("{sI so}", "pid", (json_int_t)process->ProcessId, "name",
                                   sbx_json_text(sbx_narrow(arena, process->pProcessName))));
    WTSFreeMemory(processes);
    return true;
}

json_t *sbx_gather_sessions(struct sbx_examination *exam, struct sbx_error *err)
{
    ULONG count = 0;
    LUID *sessions = NULL;
    ULONG code = LsaNtStatusToWinError(LsaEnumerateLogonSessions(&count, &sessions));
    if (code != ERROR_SUCCESS) {
        sbx_fail_native(err, code, "cannot count the logon sessions");
        return NULL;
    }
    LsaFreeReturnBuffer(sessions);
    json_t *orphans = sbx_json_keep(exam->arena, json_array());
    const struct sbx_ledger_state *ledger = sbx_exam_ledger(exam, err);
    if (!ledger || (ledger->live_runs == 0 && !list_orphans(exam->arena, orphans, err)))
        return NULL;
    return json_pack("{sI sO}", "logon_sessions", (json_int_t)count, "orphans", orphans);
}
