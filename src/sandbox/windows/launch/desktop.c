#include "sandbox/windows/launch/desktop.h"

#include "base/system.h"
#include "sandbox/windows/launch/object_dacl.h"

#include <winternl.h>

enum {
    /* Without READ_CONTROL, a process hangs as it attaches. */
    STATION_RIGHTS = WINSTA_ALL_ACCESS | READ_CONTROL,
    /* Query, traverse, create an object, create a directory. */
    NAMED_OBJECTS_RIGHTS = 0xF,
};

/* Documented, but in no header of the SDK. */
DECLSPEC_IMPORT NTSTATUS NTAPI NtOpenDirectoryObject(HANDLE *directory, ACCESS_MASK access,
                                                     OBJECT_ATTRIBUTES *attributes);

static bool advise(struct sbx_error *err)
{
    return sbx_advise(err, "desktop.access",
                      "Run sbx in a logon session whose window station this user may change.");
}

const char *sbx_unguessable_name(struct sbx_arena *arena, const char *prefix, struct sbx_error *err)
{
    uint8_t bytes[16];
    if (!sbx_random(bytes, sizeof bytes, err))
        return NULL;
    return sbx_format(arena, "%s%s", prefix, sbx_hex(arena, bytes, sizeof bytes));
}

static bool station_name(struct sbx_arena *arena, const char **name, struct sbx_error *err)
{
    wchar_t text[MAX_PATH];
    if (!GetUserObjectInformationW(GetProcessWindowStation(), UOI_NAME, text, sizeof text, NULL))
        return sbx_fail_native(err, GetLastError(), "cannot name the window station");
    *name = sbx_narrow(arena, text);
    return true;
}

static void close_desktop(void *desktop)
{
    CloseDesktop(desktop);
}

static bool create_desktop(struct sbx_arena *arena, const char *name, const char *sddl,
                           struct sbx_error *err)
{
    SECURITY_ATTRIBUTES *attributes = sbx_attributes_make(arena, sddl, err);
    if (!attributes)
        return false;
    DWORD rights = DESKTOP_CREATEWINDOW | DESKTOP_READOBJECTS | DESKTOP_WRITEOBJECTS | READ_CONTROL;
    HDESK before = GetThreadDesktop(GetCurrentThreadId());
    HDESK desktop = CreateDesktopW(sbx_wide(arena, name), NULL, NULL, 0, rights, attributes);
    if (!desktop)
        return sbx_fail_native(err, GetLastError(), "cannot create a private desktop");
    sbx_defer(arena, close_desktop, desktop);
    /* The call is documented to move this thread there, within the command's reach. */
    if (GetThreadDesktop(GetCurrentThreadId()) != before && !SetThreadDesktop(before))
        return sbx_fail_native(err, GetLastError(), "cannot leave the private desktop");
    struct sbx_securable object = {desktop, "the private desktop", true};
    return sbx_dacl_check(arena, object, sddl, err);
}

bool sbx_desktop_make(struct sbx_arena *arena, const char *sddl, const char **name,
                      struct sbx_error *err)
{
    const char *station = NULL;
    const char *desktop = sbx_unguessable_name(arena, "sbx-", err);
    if (!desktop || !station_name(arena, &station, err) ||
        !create_desktop(arena, desktop, sddl, err))
        return advise(err);
    *name = sbx_format(arena, "%s\\%s", station, desktop);
    return true;
}

/* Leaves the account with just these rights (0: none), and writes only if that is a change. */
static bool set_rights(struct sbx_arena *arena, struct sbx_securable object, const char *account,
                       uint32_t rights, struct sbx_error *err)
{
    struct sbx_ace grant = {.type = SBX_ACE_ALLOW, .mask = rights};
    struct sbx_descriptor descriptor = {0};
    if (!sbx_sid_from_text(account, &grant.sid))
        return sbx_fail(err, "%s is not a SID", account);
    if (!sbx_dacl_read(arena, object, &descriptor, err))
        return false;
    struct sbx_acl others = {.revision = descriptor.dacl.revision};
    for (size_t i = 0; i < descriptor.dacl.count; i++) {
        const struct sbx_ace *ace = &descriptor.dacl.items[i];
        if (rights && sbx_ace_equal(ace, &grant))
            return true;
        if (ace->type != SBX_ACE_ALLOW || !sbx_sid_equal(&ace->sid, &grant.sid))
            SBX_APPEND(arena, &others, *ace);
    }
    if (!descriptor.has_dacl || (!rights && others.count == descriptor.dacl.count))
        return true;
    if (rights)
        SBX_APPEND(arena, &others, grant);
    descriptor.dacl = others;
    return sbx_dacl_write(arena, object, &descriptor, err);
}

static bool set_named_objects_rights(struct sbx_arena *arena, const char *account, uint32_t rights,
                                     struct sbx_error *err)
{
    DWORD session = 0;
    if (!ProcessIdToSessionId(GetCurrentProcessId(), &session))
        return sbx_fail_native(err, GetLastError(), "cannot find this process's session");
    /* Session 0 uses the global directory, in which Everyone may create objects. */
    if (session == 0)
        return true;
    struct sbx_securable directory = {
        .name = sbx_format(arena, "\\Sessions\\%lu\\BaseNamedObjects", session)};
    UNICODE_STRING name;
    RtlInitUnicodeString(&name, sbx_wide(arena, directory.name));
    OBJECT_ATTRIBUTES attributes = {.Length = sizeof attributes, .ObjectName = &name};
    NTSTATUS status =
        NtOpenDirectoryObject(&directory.handle, READ_CONTROL | WRITE_DAC, &attributes);
    /* It is another user's, as under runas. The command then has less access, never more. */
    if (RtlNtStatusToDosError(status) == ERROR_ACCESS_DENIED)
        return true;
    if (status < 0)
        return sbx_fail_native(err, RtlNtStatusToDosError(status), "cannot open %s",
                               directory.name);
    sbx_keep_handle(arena, directory.handle);
    return set_rights(arena, directory, account, rights, err);
}

static void close_station(void *station)
{
    CloseWindowStation(station);
}

/* The handle that a process starts with need not have these rights. */
static bool set_station_rights(struct sbx_arena *arena, const char *account, uint32_t rights,
                               struct sbx_error *err)
{
    const char *name = NULL;
    if (!station_name(arena, &name, err))
        return false;
    HWINSTA handle = OpenWindowStationW(sbx_wide(arena, name), FALSE, READ_CONTROL | WRITE_DAC);
    if (!handle)
        return sbx_fail_native(err, GetLastError(), "cannot open the window station %s", name);
    struct sbx_securable station = {sbx_defer(arena, close_station, handle), "the window station",
                                    true};
    return set_rights(arena, station, account, rights, err);
}

static bool set_session_rights(struct sbx_arena *arena, const char *account, bool granted,
                               struct sbx_error *err)
{
    return (set_station_rights(arena, account, granted ? STATION_RIGHTS : 0, err) &&
            set_named_objects_rights(arena, account, granted ? NAMED_OBJECTS_RIGHTS : 0, err)) ||
           advise(err);
}

bool sbx_session_grant(struct sbx_arena *arena, const char *account, struct sbx_error *err)
{
    return set_session_rights(arena, account, true, err);
}

bool sbx_session_revoke(struct sbx_arena *arena, const char *account, struct sbx_error *err)
{
    return set_session_rights(arena, account, false, err);
}
