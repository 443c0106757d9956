#include "verify/host.h"

#include "base/windows/win32.h"
#include "verify/sku.h"

static const wchar_t version_key[] = L"SOFTWARE\\Microsoft\\Windows NT\\CurrentVersion";

static const char *version_text(struct sbx_arena *arena, const wchar_t *name)
{
    wchar_t text[128];
    DWORD size = sizeof text;
    if (RegGetValueW(HKEY_LOCAL_MACHINE, version_key, name, RRF_RT_REG_SZ, NULL, text, &size))
        return NULL;
    return sbx_narrow(arena, text);
}

static const char *build_text(struct sbx_arena *arena, DWORD build)
{
    DWORD patch = 0;
    DWORD size = sizeof patch;
    if (RegGetValueW(HKEY_LOCAL_MACHINE, version_key, L"UBR", RRF_RT_REG_DWORD, NULL, &patch,
                     &size))
        return sbx_format(arena, "%lu", build);
    return sbx_format(arena, "%lu.%lu", build, patch);
}

/* GetVersionExW answers by the program's manifest; RtlGetVersion tells the truth. */
static void detect_version(struct sbx_arena *arena, struct sbx_host *host)
{
    typedef LONG(WINAPI * get_version)(OSVERSIONINFOEXW *);
    get_version get = (get_version)sbx_optional_function(L"ntdll.dll", "RtlGetVersion");
    OSVERSIONINFOEXW info = {.dwOSVersionInfoSize = sizeof info};
    if (!get || get(&info) != 0)
        return;
    DWORD product = 0;
    GetProductInfo(info.dwMajorVersion, info.dwMinorVersion, 0, 0, &product);
    const char *release = version_text(arena, L"DisplayVersion");
    struct sbx_windows_version version = {
        .major = info.dwMajorVersion,
        .minor = info.dwMinorVersion,
        .build = info.dwBuildNumber,
        .is_server = info.wProductType != VER_NT_WORKSTATION,
        .product = product,
        .edition_id = version_text(arena, L"EditionID"),
        .release = release ? release : version_text(arena, L"ReleaseId"),
        .installation = version_text(arena, L"InstallationType"),
    };
    host->sku = sbx_sku_name(arena, &version);
    host->build = build_text(arena, info.dwBuildNumber);
}

/* Wine claims whichever Windows it is told to, and must never be taken for one. */
static void name_wine(struct sbx_arena *arena, struct sbx_host *host)
{
    typedef const char *(*get_version)(void);
    get_version get = (get_version)sbx_optional_function(L"ntdll.dll", "wine_get_version");
    host->wine = get != NULL;
    if (get)
        host->sku = sbx_format(arena, "Wine %s", get());
}

/* GetNativeSystemInfo says x64 to an x64 program on ARM. */
static const char *native_arch(void)
{
    typedef BOOL(WINAPI * get_machines)(HANDLE, USHORT *, USHORT *);
    get_machines get = (get_machines)sbx_optional_function(L"kernel32.dll", "IsWow64Process2");
    USHORT emulated = 0;
    USHORT native = 0;
    if (get && get(GetCurrentProcess(), &emulated, &native))
        return sbx_sku_arch(native);
    SYSTEM_INFO info;
    GetNativeSystemInfo(&info);
    return info.wProcessorArchitecture == PROCESSOR_ARCHITECTURE_AMD64 ? "x64" : "unknown";
}

static const char *filesystem_of(struct sbx_arena *arena, const char *folder)
{
    struct sbx_arena scratch = {0};
    wchar_t name[MAX_PATH + 1];
    HANDLE handle = sbx_open_path(&scratch, folder, 0, 0);
    bool known = handle && GetVolumeInformationByHandleW(handle, NULL, 0, NULL, NULL, NULL, name,
                                                         SBX_COUNT(name));
    sbx_arena_free(&scratch);
    return known ? sbx_narrow(arena, name) : "unknown";
}

static bool is_administrator(void)
{
    DWORD sid[SECURITY_MAX_SID_SIZE / sizeof(DWORD)];
    DWORD size = sizeof sid;
    BOOL is_member = FALSE;
    return CreateWellKnownSid(WinBuiltinAdministratorsSid, NULL, sid, &size) &&
           CheckTokenMembership(NULL, sid, &is_member) && is_member;
}

struct sbx_host sbx_host_detect(struct sbx_arena *arena, const char *folder)
{
    struct sbx_host host = {
        .sku = "unknown",
        .build = "unknown",
        .arch = native_arch(),
        .filesystem = filesystem_of(arena, folder),
        .admin = is_administrator(),
    };
    detect_version(arena, &host);
    name_wine(arena, &host);
    return host;
}
