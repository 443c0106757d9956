/* The Windows Firewall rule: a second layer, and the one that administrators' tools show. Policy
 * can void it, and it does not see loopback; the WFP filters hold in both cases. */
#define COBJMACROS
#include "setup/windows/machine.h"

#include <netfw.h>
#include <string.h>

/* MinGW's libraries lack these, and MSVC's header declares them for C++ alone. */
static const GUID policy_class = {
    0xe2b3c97f, 0x6ae1, 0x41ac, {0x81, 0x7a, 0xf6, 0xf9, 0x21, 0x66, 0xd7, 0xdd}};
static const GUID policy_interface = {
    0x98325047, 0xc671, 0x4174, {0x8d, 0x81, 0xde, 0xfc, 0xd3, 0xf0, 0x31, 0x86}};
static const GUID rule_class = {
    0x2c5bc43e, 0x3369, 0x4c33, {0xab, 0x0c, 0xbe, 0x94, 0x69, 0x67, 0x7a, 0xf4}};
static const GUID rule_interface = {
    0xb21563ff, 0xd696, 0x4222, {0xab, 0x46, 0x4e, 0x89, 0xb7, 0x3a, 0xb3, 0x4a}};

enum {
    ANY_PROTOCOL = 256,
    MOST_DUPLICATES = 64, /* names are not unique, and Remove takes one rule at a time */
};

struct firewall {
    struct sbx_arena arena; /* holds COM and its objects */
    INetFwPolicy2 *policy;
    INetFwRules *rules;
    BSTR rule_name;
};

static void release(void *object)
{
    IUnknown_Release((IUnknown *)object);
}

static void free_string(void *text)
{
    SysFreeString(text);
}

static void leave_com(void *unused)
{
    (void)unused;
    CoUninitialize();
}

static bool succeeded(HRESULT result, const char *doing, struct sbx_error *err)
{
    return SUCCEEDED(result) ||
           sbx_fail_native(err, result == E_ACCESSDENIED ? ERROR_ACCESS_DENIED : (uint32_t)result,
                           "Windows Firewall failed to %s", doing);
}

static BSTR com_string(struct firewall *firewall, const char *text)
{
    return sbx_defer(&firewall->arena, free_string,
                     SysAllocString(sbx_wide(&firewall->arena, text)));
}

static const char *rule_name(const struct sbx_step *step)
{
    return sbx_format(step->machine->arena, "sbx: block %s", sbx_step_account_name(step));
}

/* The entry that makes the rule match the account. It allows nothing. */
static const char *account_entry(const struct sbx_step *step)
{
    const char *sid = step->machine->accounts[SBX_ACCOUNT_OFFLINE].sid;
    return sid ? sbx_format(step->machine->arena, "(A;;CC;;;%s)", sid) : NULL;
}

static bool open_firewall(const struct sbx_step *step, struct firewall *firewall,
                          struct sbx_error *err)
{
    HRESULT entered = CoInitializeEx(NULL, COINIT_APARTMENTTHREADED);
    if (SUCCEEDED(entered))
        sbx_defer(&firewall->arena, leave_com, firewall);
    else if (entered != RPC_E_CHANGED_MODE)
        return sbx_fail_native(err, (uint32_t)entered, "CoInitializeEx");
    if (!succeeded(CoCreateInstance(&policy_class, NULL, CLSCTX_INPROC_SERVER, &policy_interface,
                                    (void **)&firewall->policy),
                   "open its policy", err))
        return false;
    sbx_defer(&firewall->arena, release, firewall->policy);
    if (!succeeded(INetFwPolicy2_get_Rules(firewall->policy, &firewall->rules), "list its rules",
                   err))
        return false;
    sbx_defer(&firewall->arena, release, firewall->rules);
    firewall->rule_name = com_string(firewall, rule_name(step));
    return succeeded(firewall->rule_name ? S_OK : E_OUTOFMEMORY, "name the rule", err);
}

/* *rule is NULL if there is none. */
static bool find_rule(struct firewall *firewall, INetFwRule3 **rule, struct sbx_error *err)
{
    INetFwRule *found = NULL;
    *rule = NULL;
    HRESULT result = INetFwRules_Item(firewall->rules, firewall->rule_name, &found);
    if (result == HRESULT_FROM_WIN32(ERROR_FILE_NOT_FOUND))
        return true;
    if (SUCCEEDED(result)) {
        result = INetFwRule_QueryInterface(found, &rule_interface, (void **)rule);
        release(found);
    }
    if (SUCCEEDED(result))
        sbx_defer(&firewall->arena, release, *rule);
    return succeeded(result, "look the rule up", err);
}

/* INetFwPolicy2 tells the local setting alone. Group Policy's overrides it. */
static bool read_policy_switch(struct sbx_arena *arena, const char *profile, DWORD *enabled)
{
    const char *key =
        sbx_format(arena, "SOFTWARE\\Policies\\Microsoft\\WindowsFirewall\\%sProfile", profile);
    DWORD size = sizeof *enabled;
    return RegGetValueW(HKEY_LOCAL_MACHINE, sbx_wide(arena, key), L"EnableFirewall",
                        RRF_RT_REG_DWORD, NULL, enabled, &size) == ERROR_SUCCESS;
}

static const struct {
    NET_FW_PROFILE_TYPE2 type;
    const char *in_registry;
    const char *name;
} profiles[] = {{NET_FW_PROFILE2_DOMAIN, "Domain", "domain"},
                {NET_FW_PROFILE2_PRIVATE, "Private", "private"},
                {NET_FW_PROFILE2_PUBLIC, "Public", "public"}};

static void note_switch(const struct sbx_step *step, const char *profile, bool is_on)
{
    struct sbx_machine *machine = step->machine;
    sbx_step_note(step, sbx_format(machine->arena, "enabled_%s", profile), is_on);
    if (!is_on)
        sbx_strings_add(machine->arena, &machine->firewall_off, profile);
}

static enum sbx_item_status note_stopped(struct sbx_machine *machine, struct sbx_error *why)
{
    for (size_t i = 0; i < SBX_COUNT(profiles); i++)
        sbx_strings_add(machine->arena, &machine->firewall_off, profiles[i].name);
    return SBX_FOUND(SKIPPED, sbx_fail(why, "Windows Firewall is not running"));
}

/* For the doctor. What cannot be read is left out. */
static void note_policy(const struct sbx_step *step, INetFwPolicy2 *policy)
{
    for (size_t i = 0; i < SBX_COUNT(profiles); i++) {
        DWORD imposed = 0;
        VARIANT_BOOL enabled = VARIANT_FALSE;
        if (read_policy_switch(step->machine->arena, profiles[i].in_registry, &imposed))
            note_switch(step, profiles[i].name, imposed != 0);
        else if (SUCCEEDED(INetFwPolicy2_get_FirewallEnabled(policy, profiles[i].type, &enabled)))
            note_switch(step, profiles[i].name, enabled != VARIANT_FALSE);
    }
    NET_FW_MODIFY_STATE state = NET_FW_MODIFY_STATE_OK;
    HRESULT result = INetFwPolicy2_get_LocalPolicyModifyState(policy, &state);
    if (SUCCEEDED(result)) /* S_FALSE: in some profiles only */
        sbx_step_note(step, "local_rules_apply",
                      result == S_OK && state != NET_FW_MODIFY_STATE_GP_OVERRIDE);
}

struct rule_settings {
    VARIANT_BOOL enabled;
    NET_FW_ACTION action;
    NET_FW_RULE_DIRECTION direction;
    LONG protocol;
    LONG profiles;
    BSTR users;
    BSTR program;
    BSTR addresses;
};

static bool read_rule(struct firewall *firewall, INetFwRule3 *rule, struct rule_settings *is,
                      struct sbx_error *err)
{
    const char *doing = "read the rule";
    bool read = succeeded(INetFwRule3_get_Enabled(rule, &is->enabled), doing, err) &&
                succeeded(INetFwRule3_get_Action(rule, &is->action), doing, err) &&
                succeeded(INetFwRule3_get_Direction(rule, &is->direction), doing, err) &&
                succeeded(INetFwRule3_get_Protocol(rule, &is->protocol), doing, err) &&
                succeeded(INetFwRule3_get_Profiles(rule, &is->profiles), doing, err) &&
                succeeded(INetFwRule3_get_LocalUserAuthorizedList(rule, &is->users), doing, err) &&
                succeeded(INetFwRule3_get_ApplicationName(rule, &is->program), doing, err) &&
                succeeded(INetFwRule3_get_RemoteAddresses(rule, &is->addresses), doing, err);
    sbx_defer(&firewall->arena, free_string, is->users);
    sbx_defer(&firewall->arena, free_string, is->program);
    sbx_defer(&firewall->arena, free_string, is->addresses);
    return read;
}

static bool blocks_account(const struct sbx_step *step, const struct rule_settings *is)
{
    const LONG all_profiles =
        NET_FW_PROFILE2_DOMAIN | NET_FW_PROFILE2_PRIVATE | NET_FW_PROFILE2_PUBLIC;
    const char *users = sbx_narrow(step->machine->arena, is->users);
    const char *entry = account_entry(step);
    return is->enabled && is->action == NET_FW_ACTION_BLOCK &&
           is->direction == NET_FW_RULE_DIR_OUT && is->protocol == ANY_PROTOCOL &&
           (is->profiles & all_profiles) == all_profiles && SysStringLen(is->program) == 0 &&
           sbx_equal(sbx_narrow(step->machine->arena, is->addresses), "*") && users && entry &&
           strstr(users, entry);
}

/* Other firewalls switch its service off. */
static bool is_not_running(uint32_t code)
{
    return code == (uint32_t)HRESULT_FROM_WIN32(EPT_S_NOT_REGISTERED) ||
           code == (uint32_t)HRESULT_FROM_WIN32(RPC_S_SERVER_UNAVAILABLE);
}

static enum sbx_item_status check(const struct sbx_step *step, struct firewall *firewall,
                                  struct sbx_error *why)
{
    INetFwRule3 *rule = NULL;
    step->machine->firewall_off = (struct sbx_strings){0};
    if (!open_firewall(step, firewall, why) || !find_rule(firewall, &rule, why))
        return is_not_running(why->code) ? note_stopped(step->machine, why) : SBX_ITEM_UNKNOWN;
    if (!step->machine->is_helper)
        note_policy(step, firewall->policy);
    if (!rule)
        return SBX_FOUND(MISSING, sbx_fail(why, "there is no such rule"));
    struct rule_settings settings = {0};
    if (!read_rule(firewall, rule, &settings, why))
        return SBX_ITEM_UNKNOWN;
    if (!blocks_account(step, &settings))
        return SBX_FOUND(WRONG, sbx_fail(why, "it does not block all of the account's traffic"));
    return SBX_ITEM_PRESENT;
}

static bool remove_rules(struct firewall *firewall, struct sbx_error *err)
{
    for (size_t i = 0; i < MOST_DUPLICATES; i++) {
        INetFwRule3 *rule = NULL;
        if (!find_rule(firewall, &rule, err))
            return false;
        if (!rule)
            break;
        if (!succeeded(INetFwRules_Remove(firewall->rules, firewall->rule_name), "remove the rule",
                       err))
            return false;
    }
    return true;
}

static bool add_rule(const struct sbx_step *step, struct firewall *firewall, struct sbx_error *err)
{
    const char *doing = "add the rule";
    INetFwRule3 *rule = NULL;
    if (!succeeded(CoCreateInstance(&rule_class, NULL, CLSCTX_INPROC_SERVER, &rule_interface,
                                    (void **)&rule),
                   doing, err))
        return false;
    sbx_defer(&firewall->arena, release, rule);
    BSTR users =
        com_string(firewall, sbx_format(&firewall->arena, "O:LSD:%s", account_entry(step)));
    /* A rule that lacked its user would cut the whole machine off, so any failure stops this. */
    return succeeded(users ? S_OK : E_OUTOFMEMORY, doing, err) &&
           succeeded(INetFwRule3_put_Name(rule, firewall->rule_name), doing, err) &&
           succeeded(INetFwRule3_put_LocalUserAuthorizedList(rule, users), doing, err) &&
           succeeded(INetFwRule3_put_Protocol(rule, ANY_PROTOCOL), doing, err) &&
           succeeded(INetFwRule3_put_Direction(rule, NET_FW_RULE_DIR_OUT), doing, err) &&
           succeeded(INetFwRule3_put_Action(rule, NET_FW_ACTION_BLOCK), doing, err) &&
           succeeded(INetFwRule3_put_Profiles(rule, NET_FW_PROFILE2_ALL), doing, err) &&
           succeeded(INetFwRule3_put_Enabled(rule, VARIANT_TRUE), doing, err) &&
           succeeded(INetFwRules_Add(firewall->rules, (INetFwRule *)rule), doing, err);
}

static const char *firewall_title(const struct sbx_step *step)
{
    return sbx_format(step->machine->arena, "the firewall rule \"%s\"", rule_name(step));
}

static enum sbx_item_status firewall_check(const struct sbx_step *step, struct sbx_error *why)
{
    struct firewall firewall = {0};
    enum sbx_item_status status = check(step, &firewall, why);
    sbx_arena_free(&firewall.arena);
    return sbx_item_unless_hidden(status, why);
}

static bool replace(const struct sbx_step *step, bool with_new, struct sbx_error *err)
{
    struct firewall firewall = {0};
    bool done = open_firewall(step, &firewall, err) && remove_rules(&firewall, err) &&
                (!with_new || add_rule(step, &firewall, err));
    sbx_arena_free(&firewall.arena);
    return done;
}

static bool firewall_make(const struct sbx_step *step, struct sbx_error *err)
{
    return replace(step, true, err);
}

static bool firewall_remove(const struct sbx_step *step, struct sbx_error *err)
{
    return replace(step, false, err);
}

const struct sbx_part sbx_part_firewall = {"firewall",         false,         firewall_title,
                                           firewall_check,     firewall_make, firewall_remove,
                                           .is_optional = true};
