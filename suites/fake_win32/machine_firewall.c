/* Windows Firewall's COM objects. state/firewall.json: {rule's name: [rule, ...]}, since names are
 * not unique. A method that sbx has no use for is NULL. */
#include "fake_win32/machine_call.h"

#include <initguid.h>
#include <netfw.h>
#include <stdlib.h>

struct rule {
    INetFwRule3 face;
    ULONG references;
    json_t *settings;
};

static json_t *settings_of(INetFwRule3 *rule)
{
    return ((struct rule *)rule)->settings;
}

static HRESULT WINAPI rule_query(INetFwRule3 *rule, REFIID id, void **out)
{
    if (!IsEqualGUID(id, &IID_INetFwRule3) && !IsEqualGUID(id, &IID_INetFwRule))
        return E_NOINTERFACE;
    ((struct rule *)rule)->references++;
    *out = rule;
    return S_OK;
}

static ULONG WINAPI rule_release(INetFwRule3 *face)
{
    struct rule *rule = (struct rule *)face;
    ULONG left = --rule->references;
    if (left == 0) {
        json_decref(rule->settings);
        fake_result_free(rule);
    }
    return left;
}

static HRESULT put(INetFwRule3 *rule, const char *name, json_t *value)
{
    if (fake_fails("INetFwRule::put")) {
        json_decref(value);
        return HRESULT_FROM_WIN32(FAKE_ERROR);
    }
    json_object_set_new(settings_of(rule), name, value);
    return S_OK;
}

static HRESULT put_text(INetFwRule3 *rule, const char *name, BSTR value)
{
    struct sbx_arena arena = {0};
    HRESULT result =
        put(rule, name, sbx_json_text(sbx_narrow_part(&arena, value, SysStringLen(value))));
    sbx_arena_free(&arena);
    return result;
}

static HRESULT may_get(void)
{
    return fake_fails("INetFwRule::get") ? HRESULT_FROM_WIN32(FAKE_ERROR) : S_OK;
}

static HRESULT get_text(INetFwRule3 *rule, const char *name, BSTR *value)
{
    struct sbx_arena arena = {0};
    HRESULT result = may_get();
    if (SUCCEEDED(result))
        *value = SysAllocString(sbx_wide(&arena, sbx_json_get_text(settings_of(rule), name)));
    sbx_arena_free(&arena);
    return result;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type. */
#define NUMBER_PROPERTY(name, type)                                                                \
    static HRESULT WINAPI put_##name(INetFwRule3 *rule, type value)                                \
    {                                                                                              \
        return put(rule, #name, json_integer(value));                                              \
    }                                                                                              \
    static HRESULT WINAPI get_##name(INetFwRule3 *rule, type *value)                               \
    {                                                                                              \
        *value = (type)fake_number(settings_of(rule), #name);                                      \
        return may_get();                                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#define TEXT_PROPERTY(name)                                                                        \
    static HRESULT WINAPI put_##name(INetFwRule3 *rule, BSTR value)                                \
    {                                                                                              \
        return put_text(rule, #name, value);                                                       \
    }                                                                                              \
    static HRESULT WINAPI get_##name(INetFwRule3 *rule, BSTR *value)                               \
    {                                                                                              \
        return get_text(rule, #name, value);                                                       \
    }
#define METHODS(name) .put_##name = put_##name, .get_##name = get_##name

NUMBER_PROPERTY(Enabled, VARIANT_BOOL)
NUMBER_PROPERTY(Action, NET_FW_ACTION)
NUMBER_PROPERTY(Direction, NET_FW_RULE_DIRECTION)
NUMBER_PROPERTY(Protocol, LONG)
NUMBER_PROPERTY(Profiles, LONG)
TEXT_PROPERTY(Name)
TEXT_PROPERTY(ApplicationName)
TEXT_PROPERTY(RemoteAddresses)
TEXT_PROPERTY(LocalUserAuthorizedList)

static INetFwRule3Vtbl rule_methods = {
    .QueryInterface = rule_query,
    .Release = rule_release,
    METHODS(Enabled),
    METHODS(Action),
    METHODS(Direction),
    METHODS(Protocol),
    METHODS(Profiles),
    METHODS(Name),
    METHODS(ApplicationName),
    METHODS(RemoteAddresses),
    METHODS(LocalUserAuthorizedList),
};

static void *new_rule(json_t *settings)
{
    struct sbx_arena *arena = NULL;
    struct rule *rule = fake_result_new(1, sizeof *rule, &arena);
    *rule = (struct rule){{&rule_methods}, 1, settings};
    return rule;
}

static DWORD find_rule(struct fake_call *call, BSTR name, INetFwRule **out)
{
    if (fake_host_says(call, "firewall", "stopped"))
        return EPT_S_NOT_REGISTERED;
    if (!fake_is_administrator() && fake_switch("a standard user cannot read firewall rules"))
        return ERROR_ACCESS_DENIED;
    json_t *namesakes =
        json_object_get(fake_load(&call->arena, "firewall"), sbx_narrow(&call->arena, name));
    if (!namesakes)
        return ERROR_FILE_NOT_FOUND;
    *out = new_rule(json_incref(json_array_get(namesakes, 0)));
    return 0;
}

static HRESULT WINAPI rules_item(INetFwRules *rules, BSTR name, INetFwRule **out)
{
    (void)rules;
    FAKE_CALL(fake_begin, "INetFwRules::Item", find_rule(call, name, out));
    return HRESULT_FROM_WIN32(code);
}

static DWORD add_rule(struct fake_call *call, const json_t *settings)
{
    const char *name = sbx_json_get_text(settings, "Name");
    if (!name || fake_switch("the firewall refuses the rule"))
        return ERROR_INVALID_PARAMETER;
    json_t *rules = fake_load(&call->arena, "firewall");
    if (!json_object_get(rules, name))
        json_object_set_new(rules, name, json_array());
    json_t *stored = json_deep_copy(settings);
    if (fake_switch("the firewall drops a rule's user"))
        json_object_del(stored, "LocalUserAuthorizedList");
    json_array_append_new(json_object_get(rules, name), stored);
    fake_commit(call, "firewall", rules);
    return 0;
}

static HRESULT WINAPI rules_add(INetFwRules *rules, INetFwRule *rule)
{
    (void)rules;
    FAKE_CALL(fake_begin_as_administrator, "INetFwRules::Add",
              add_rule(call, settings_of((INetFwRule3 *)rule)));
    return HRESULT_FROM_WIN32(code);
}

/* One rule at a time, and no error for none. */
static DWORD remove_rule(struct fake_call *call, BSTR wide_name)
{
    const char *name = sbx_narrow(&call->arena, wide_name);
    json_t *rules = fake_load(&call->arena, "firewall");
    json_array_remove(json_object_get(rules, name), 0);
    if (json_array_size(json_object_get(rules, name)) == 0)
        json_object_del(rules, name);
    fake_commit(call, "firewall", rules);
    return 0;
}

static HRESULT WINAPI rules_remove(INetFwRules *rules, BSTR name)
{
    (void)rules;
    FAKE_CALL(fake_begin_as_administrator, "INetFwRules::Remove", remove_rule(call, name));
    return HRESULT_FROM_WIN32(code);
}

static ULONG WINAPI rules_release(INetFwRules *rules)
{
    fake_result_free(rules);
    return 0;
}

static HRESULT WINAPI policy_rules(INetFwPolicy2 *policy, INetFwRules **out)
{
    static INetFwRulesVtbl methods = {
        .Release = rules_release, .Item = rules_item, .Add = rules_add, .Remove = rules_remove};
    (void)policy;
    if (fake_fails("INetFwPolicy2::get_Rules"))
        return HRESULT_FROM_WIN32(FAKE_ERROR);
    struct sbx_arena *arena = NULL;
    *out = fake_result_new(1, sizeof **out, &arena);
    (*out)->lpVtbl = &methods;
    return S_OK;
}

static HRESULT WINAPI policy_enabled(INetFwPolicy2 *policy, NET_FW_PROFILE_TYPE2 profile,
                                     VARIANT_BOOL *enabled)
{
    (void)policy;
    if (profile & (profile - 1))
        return E_INVALIDARG;
    FAKE_CALL(
        fake_begin, "INetFwPolicy2::get_FirewallEnabled",
        (*enabled = fake_host_says(call, "firewall", "off") ? VARIANT_FALSE : VARIANT_TRUE, 0U));
    return HRESULT_FROM_WIN32(code);
}

static HRESULT WINAPI policy_state(INetFwPolicy2 *policy, NET_FW_MODIFY_STATE *state)
{
    (void)policy;
    FAKE_CALL(fake_begin, "INetFwPolicy2::get_LocalPolicyModifyState",
              (*state = fake_host_says(call, "firewall", "overridden")
                            ? NET_FW_MODIFY_STATE_GP_OVERRIDE
                            : NET_FW_MODIFY_STATE_OK,
               0U));
    return HRESULT_FROM_WIN32(code);
}

static ULONG WINAPI policy_release(INetFwPolicy2 *policy)
{
    fake_result_free(policy);
    return 0;
}

static void *new_policy(void)
{
    static INetFwPolicy2Vtbl methods = {.Release = policy_release,
                                        .get_Rules = policy_rules,
                                        .get_FirewallEnabled = policy_enabled,
                                        .get_LocalPolicyModifyState = policy_state};
    struct sbx_arena *arena = NULL;
    INetFwPolicy2 *policy = fake_result_new(1, sizeof *policy, &arena);
    policy->lpVtbl = &methods;
    return policy;
}

static HRESULT WINAPI fake_CoCreateInstance(REFCLSID kind, IUnknown *outer, DWORD context,
                                            REFIID id, void **out)
{
    bool is_policy = IsEqualGUID(kind, &CLSID_NetFwPolicy2);
    if (!is_policy && !IsEqualGUID(kind, &CLSID_NetFwRule))
        return FAKE_REAL(L"ole32.dll", CoCreateInstance)(kind, outer, context, id, out);
    APTTYPE apartment;
    APTTYPEQUALIFIER qualifier;
    *out = NULL;
    if (FAILED(CoGetApartmentType(&apartment, &qualifier)))
        return CO_E_NOTINITIALIZED;
    if (!IsEqualGUID(id, is_policy ? &IID_INetFwPolicy2 : &IID_INetFwRule3))
        return E_NOINTERFACE;
    if (fake_fails("CoCreateInstance"))
        return HRESULT_FROM_WIN32(FAKE_ERROR);
    /* A new rule is disabled, and would allow inbound traffic. */
    *out = is_policy ? new_policy()
                     : new_rule(json_pack("{s:i, s:i, s:s}", "Action", NET_FW_ACTION_ALLOW,
                                          "Direction", NET_FW_RULE_DIR_IN, "RemoteAddresses", "*"));
    return S_OK;
}
FAKE_IMPORT(CoCreateInstance);
