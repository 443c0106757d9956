/* What set-up made, as the user sees it. Acting under a token without Administrators or privileges
 * lets an administrator see what a standard user would. */
#define COBJMACROS
#include "contracts/windows/accounts.h"
#include "contracts/windows/decoys.h"
#include "contracts/windows/tokens.h"
#include "sandbox/windows/setup/filters.h"

#include <lm.h>
#include <netfw.h>
#include <time.h>

static void free_answer(void *answer)
{
    NetApiBufferFree(answer);
}

static DWORD read_user(struct trial *trial, const char *name, USER_INFO_4 **user)
{
    DWORD code = NetUserGetInfo(NULL, sbx_wide(&trial->arena, name), 4, (BYTE **)user);
    if (!code)
        sbx_defer(&trial->arena, free_answer, *user);
    return code;
}

static void readable(struct trial *trial)
{
    struct sbx_setup_state setup = trial_setup(trial);
    const struct sbx_setup_account *account = &setup.accounts[SBX_ACCOUNT_OFFLINE];
    USER_INFO_4 *user = NULL;
    BYTE *members = NULL;
    DWORD count = 0;
    DWORD total = 0;
    trial_act_as(trial, trial_restrict(trial, NULL));
    trial_expect_code(trial, CONTROL, "reading an account that does not exist",
                      read_user(trial, "SbxOffline-contract", &user), NERR_UserNotFound);
    DWORD code = NetLocalGroupGetMembers(NULL, sbx_wide(&trial->arena, setup.group_name), 0,
                                         &members, MAX_PREFERRED_LENGTH, &count, &total, NULL);
    if (!code && members)
        free_answer(members);
    trial_expect_code(trial, CLAIM, "reading the group", code, 0);
    trial_expect_text(trial, CLAIM, "its members", sbx_format(&trial->arena, "%lu", count), "2");
    code = read_user(trial, account->name, &user);
    trial_expect_code(trial, CLAIM, "reading the account", code, 0);
    if (code)
        return;
    trial_note(trial, "its flags", sbx_format(&trial->arena, "0x%lx", user->usri4_flags));
    trial_expect_text(trial, CLAIM, "its SID", sbx_sid_text(&trial->arena, user->usri4_user_sid),
                      account->sid);
}

static DWORD password_age(struct trial *trial, const struct sbx_setup_account *account)
{
    USER_INFO_4 *user = NULL;
    trial_need_code(trial, read_user(trial, account->name, &user), "NetUserGetInfo");
    return user->usri4_password_age;
}

static void age(struct trial *trial)
{
    enum {
        SLACK_SECONDS = 2,
        TICK_MS = 1100,
    };
    struct sbx_setup_account account = trial_setup(trial).accounts[SBX_ACCOUNT_OFFLINE];
    int64_t now = time(NULL);
    DWORD seconds = password_age(trial, &account);
    int64_t late = now - seconds - account.password_set;
    trial_note(trial, "seconds by which its age dates it after the record",
               sbx_format(&trial->arena, "%lld", (long long)late));
    trial_expect_answer(trial, CLAIM, "that is at most 2 either way",
                        -SLACK_SECONDS <= late && late <= SLACK_SECONDS, true);
    Sleep(TICK_MS);
    trial_expect_answer(trial, CONTROL, "the age grows", password_age(trial, &account) > seconds,
                        true);
}

static DWORD unseal(struct trial *trial, const struct sbx_setup_state *setup)
{
    const wchar_t *password = NULL;
    if (sbx_setup_password_unseal(&trial->arena, setup, SBX_ACCOUNT_OFFLINE, &password,
                                  &trial->err))
        return 0;
    return trial->err.code ? trial->err.code : ERROR_INVALID_DATA;
}

static void sealed_password(struct trial *trial)
{
    struct sbx_setup_state setup = trial_setup(trial);
    trial_expect_code(trial, CLAIM, "decrypting it", unseal(trial, &setup), 0);
    setup.accounts[SBX_ACCOUNT_OFFLINE].name = setup.accounts[SBX_ACCOUNT_ONLINE].name;
    trial_expect_failure(trial, CONTROL, "decrypting it as the other account's",
                         unseal(trial, &setup));
}

static const char *read_filters(struct trial *trial, const struct sbx_setup_state *setup)
{
    const struct sbx_filter_plan *plan =
        sbx_filter_plan_make(&trial->arena, setup, setup->accounts[SBX_ACCOUNT_OFFLINE].sid);
    return sbx_filters_check(plan, &trial->err) == SBX_ITEM_PRESENT
               ? "as set-up made them"
               : sbx_copy(&trial->arena, trial->err.message);
}

static void filters_readable(struct trial *trial)
{
    struct sbx_setup_state setup = trial_setup(trial);
    trial_act_as(trial, trial_restrict(trial, NULL));
    const char *own = read_filters(trial, &setup);
    trial_expect_text(trial, CLAIM, "the filters", own, "as set-up made them");
    setup.user_sid = trial_expand(trial, "{other}");
    const char *absent = read_filters(trial, &setup);
    trial_note(trial, "filters that nobody made", absent);
    trial_expect_answer(trial, CONTROL, "the answer is the same", sbx_equal(own, absent), false);
}

static void release(void *object)
{
    IUnknown_Release((IUnknown *)object);
}

static DWORD find_rule(struct trial *trial, INetFwRules *rules, const char *account)
{
    BSTR name = SysAllocString(
        sbx_wide(&trial->arena, sbx_format(&trial->arena, "sbx: block %s", account)));
    INetFwRule *rule = NULL;
    HRESULT result = INetFwRules_Item(rules, name, &rule);
    SysFreeString(name);
    if (SUCCEEDED(result))
        release(rule);
    return (DWORD)result;
}

static void firewall_readable(struct trial *trial)
{
    /* MinGW's libraries lack these, and MSVC's header declares them for C++ alone. */
    static const GUID policy_class = {
        0xe2b3c97f, 0x6ae1, 0x41ac, {0x81, 0x7a, 0xf6, 0xf9, 0x21, 0x66, 0xd7, 0xdd}};
    static const GUID policy_interface = {
        0x98325047, 0xc671, 0x4174, {0x8d, 0x81, 0xde, 0xfc, 0xd3, 0xf0, 0x31, 0x86}};
    const char *account = trial_setup(trial).accounts[SBX_ACCOUNT_OFFLINE].name;
    INetFwPolicy2 *policy = NULL;
    INetFwRules *rules = NULL;
    trial_need_code(trial, (DWORD)CoInitializeEx(NULL, COINIT_APARTMENTTHREADED), "CoInitializeEx");
    trial_need_code(trial,
                    (DWORD)CoCreateInstance(&policy_class, NULL, CLSCTX_INPROC_SERVER,
                                            &policy_interface, (void **)&policy),
                    "opening the firewall's policy");
    sbx_defer(&trial->arena, release, policy);
    HANDLE standard = trial_restrict(trial, NULL);
    trial_act_as(trial, standard);
    trial_need_code(trial, (DWORD)INetFwPolicy2_get_Rules(policy, &rules),
                    "listing the firewall's rules");
    sbx_defer(&trial->arena, release, rules);
    trial_expect_code(trial, CLAIM, "looking the rule up", find_rule(trial, rules, account), 0);
    trial_expect_code(trial, CONTROL, "one that nobody made",
                      find_rule(trial, rules, "SbxOffline-contract"),
                      (DWORD)HRESULT_FROM_WIN32(ERROR_FILE_NOT_FOUND));
    trial_revert(trial, standard);
}

static void logon_types(struct trial *trial)
{
    HANDLE token = NULL;
    trial_expect_code(trial, CONTROL, "a network logon",
                      trial_log_on(trial, SBX_ACCOUNT_OFFLINE, LOGON32_LOGON_NETWORK, &token),
                      ERROR_LOGON_TYPE_NOT_GRANTED);
    DWORD code = trial_log_on(trial, SBX_ACCOUNT_OFFLINE, LOGON32_LOGON_INTERACTIVE, &token);
    trial_expect_code(trial, CLAIM, "a local logon", code, 0);
    if (code)
        return;
    trial_expect_text(trial, CLAIM, "its user", trial_token_sid(trial, token, TokenUser),
                      "{account}");
    trial_note(trial, "its groups", trial_token_groups(trial, token, TokenGroups, 0));
}

static void impersonation(struct trial *trial)
{
    HANDLE account = trial_account_token(trial, SBX_ACCOUNT_OFFLINE);
    trial_make_file(trial, "file", "D:P(A;;0x130080;;;{user})(A;;FR;;;{account})");
    trial_expect_open(trial, CLAIM, "as the account, this thread", account, "file", FILE_READ_DATA,
                      true);
    trial_expect_open(trial, CONTROL, "as itself, it", NULL, "file", FILE_READ_DATA, false);
}

static void group_entry(struct trial *trial)
{
    HANDLE account = trial_account_token(trial, SBX_ACCOUNT_ONLINE);
    trial_make_file(trial, "granted",
                    sbx_format(&trial->arena, "D:P" USER_FULL "(A;;0x1200a9;;;%s)",
                               trial_setup(trial).group_sid));
    trial_make_file(trial, "private", "D:P(A;;FA;;;SY)(A;;FA;;;BA)" USER_FULL);
    trial_expect_open(trial, CLAIM, "the account", account, "private", FILE_READ_DATA, false);
    trial_expect_open(trial, CONTROL, "the account", account, "granted", FILE_READ_DATA, true);
}

const struct sbx_contract sbx_account_contracts[] = {
    {"account.readable", "A standard user can read the accounts and their group",
     "The read-back of the set-up before each launch", STOPS_NONE, readable},
    {"account.filters-readable",
     "A standard user can read filters whose descriptor names that user, and they are enabled",
     "The read-back of the network block; otherwise the live check decides", STOPS_NONE,
     filters_readable},
    {"account.firewall-readable", "A standard user can read the firewall rule",
     "`sbx setup --check` and the doctor", STOPS_NONE, firewall_readable},
    {"account.password-age", "A password's age dates it to within 2 seconds",
     "sbx notices a password that was changed, without trying it", STOPS_NONE, age},
    {"account.sealed-password",
     "The user can decrypt what the administrator sealed in machine scope", "Every logon",
     STOPS_ELEVATED | AS_OTHERS, sealed_password},
    {"account.logon-types", "The denied logon types leave local logon working", "Every logon",
     STOPS_ELEVATED | DOCUMENTED, logon_types},
    {"account.impersonation", "The user can act as an account after LogonUserW, with no privilege",
     "Closing the runner's token", STOPS_ELEVATED | DOCUMENTED, impersonation},
    {"account.private-files",
     "An account cannot read a file with a profile's DACL until an entry names its group",
     "Credentials are unreadable; read grants", STOPS_NONE, group_entry},
    {0},
};
