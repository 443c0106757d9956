/* Facts about Windows itself and this session. */
#include "doctor/windows/topics.h"

#include "doctor/redact.h"
#include "sandbox/windows/launch/token.h"
#include "setup/windows/elevation.h"

#include <winsvc.h>

json_t *sbx_gather_token(struct sbx_examination *exam, struct sbx_error *err)
{
    struct sbx_logon_sids own;
    const TOKEN_GROUPS *restricting =
        sbx_token_query(exam->arena, GetCurrentProcessToken(), TokenRestrictedSids, err);
    bool already_restricted = restricting && restricting->GroupCount > 0;
    if (!sbx_own_sids(exam->arena, &own, err))
        return NULL;
    bool enforced = already_restricted || sbx_token_trial(&own, err);
    return json_pack("{so sb}", "error", sbx_json_text(enforced ? NULL : err->message),
                     "already_restricted", already_restricted);
}

static bool may_change_station_acl(void)
{
    wchar_t name[MAX_PATH];
    if (!GetUserObjectInformationW(GetProcessWindowStation(), UOI_NAME, name, sizeof name, NULL))
        return false;
    HWINSTA station = OpenWindowStationW(name, FALSE, READ_CONTROL | WRITE_DAC);
    return station && CloseWindowStation(station);
}

json_t *sbx_gather_desktop(struct sbx_examination *exam, struct sbx_error *err)
{
    (void)exam;
    DWORD session = 0;
    if (!ProcessIdToSessionId(GetCurrentProcessId(), &session)) {
        sbx_fail_native(err, GetLastError(), "cannot tell this process's session");
        return NULL;
    }
    return json_pack("{sI sb sb}", "session", (json_int_t)session, "interactive",
                     sbx_session_is_interactive(), "may_grant", may_change_station_acl());
}

/* Null where it is not set. */
static json_t *uac_setting(const wchar_t *name)
{
    DWORD value = 0;
    DWORD size = sizeof value;
    LSTATUS status = RegGetValueW(HKEY_LOCAL_MACHINE,
                                  L"SOFTWARE\\Microsoft\\Windows\\CurrentVersion\\Policies\\System",
                                  name, RRF_RT_REG_DWORD, NULL, &value, &size);
    return status == ERROR_SUCCESS ? json_integer(value) : json_null();
}

json_t *sbx_gather_elevation(struct sbx_examination *exam, struct sbx_error *err)
{
    HANDLE token = GetCurrentProcessToken();
    const TOKEN_ELEVATION *elevation = sbx_token_query(exam->arena, token, TokenElevation, err);
    const TOKEN_ELEVATION_TYPE *type = sbx_token_query(exam->arena, token, TokenElevationType, err);
    if (!elevation || !type)
        return NULL;
    bool elevated = elevation->TokenIsElevated != 0;
    return json_pack("{sb sb sb so so}", "elevated", elevated, "administrator",
                     elevated || *type == TokenElevationTypeLimited, "interactive",
                     sbx_session_is_interactive(), "user_prompt",
                     uac_setting(L"ConsentPromptBehaviorUser"), "signed_only",
                     uac_setting(L"ValidateAdminCodeSignatures"));
}

static void close_service(void *handle)
{
    CloseServiceHandle(handle);
}

static json_t *describe_service(struct sbx_arena *arena, SC_HANDLE manager, const char *name,
                                struct sbx_error *err)
{
    enum {
        CONFIG_LIMIT = 8192 /* the most that QueryServiceConfigW returns */
    };
    SC_HANDLE service =
        OpenServiceW(manager, sbx_wide(arena, name), SERVICE_QUERY_STATUS | SERVICE_QUERY_CONFIG);
    if (!service && GetLastError() == ERROR_SERVICE_DOES_NOT_EXIST)
        return json_pack("{sb sb sb}", "exists", false, "disabled", false, "running", false);
    if (!service) {
        sbx_fail_native(err, GetLastError(), "cannot open the service %s", name);
        return NULL;
    }
    sbx_defer(arena, close_service, service);
    QUERY_SERVICE_CONFIGW *config = sbx_alloc(arena, CONFIG_LIMIT, 1);
    SERVICE_STATUS status;
    DWORD needed = 0;
    if (!QueryServiceConfigW(service, config, CONFIG_LIMIT, &needed) ||
        !QueryServiceStatus(service, &status)) {
        sbx_fail_native(err, GetLastError(), "cannot query the service %s", name);
        return NULL;
    }
    return json_pack("{sb sb sb}", "exists", true, "disabled",
                     config->dwStartType == SERVICE_DISABLED, "running",
                     status.dwCurrentState == SERVICE_RUNNING);
}

json_t *sbx_gather_services(struct sbx_examination *exam, struct sbx_error *err)
{
    static const char *const services[][2] = {
        {"secondary_logon", "seclogon"}, {"filtering_engine", "BFE"}, {"dns_client", "Dnscache"}};
    SC_HANDLE manager = OpenSCManagerW(NULL, NULL, SC_MANAGER_CONNECT);
    if (!manager) {
        sbx_fail_native(err, GetLastError(), "cannot open the service manager");
        return NULL;
    }
    sbx_defer(exam->arena, close_service, manager);
    json_t *found = json_object();
    for (size_t i = 0; i < SBX_COUNT(services); i++) {
        json_t *service = describe_service(exam->arena, manager, services[i][1], err);
        if (service)
            json_object_set_new(found, services[i][0], service);
        else
            sbx_topic_note_error(exam, "services", err->message);
    }
    return found;
}

void sbx_private_names_add_native(struct sbx_arena *arena, struct sbx_private_names *names)
{
    static const COMPUTER_NAME_FORMAT formats[] = {ComputerNameNetBIOS, ComputerNameDnsHostname,
                                                   ComputerNameDnsDomain};
    wchar_t name[1024];
    DWORD size = SBX_COUNT(name);
    if (GetUserNameW(name, &size))
        sbx_strings_add(arena, &names->users, sbx_narrow(arena, name));
    for (size_t i = 0; i < SBX_COUNT(formats); i++) {
        size = SBX_COUNT(name);
        if (GetComputerNameExW(formats[i], name, &size))
            sbx_strings_add(arena, &names->hosts, sbx_narrow(arena, name));
    }
    size = GetEnvironmentVariableW(L"USERDOMAIN", name, SBX_COUNT(name));
    if (size > 0 && size < SBX_COUNT(name))
        sbx_strings_add(arena, &names->hosts, sbx_narrow(arena, name));
    for (size_t i = 0, count = names->homes.count; i < count; i++) {
        size = GetShortPathNameW(sbx_wide(arena, names->homes.items[i]), name, SBX_COUNT(name));
        if (size > 0 && size < SBX_COUNT(name))
            sbx_strings_add(arena, &names->homes, sbx_narrow(arena, name));
    }
}
