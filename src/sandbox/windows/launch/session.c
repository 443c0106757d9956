#include "sandbox/windows/launch/session.h"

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

bool sbx_station_name(struct sbx_arena *arena, const char **name, struct sbx_error *err)
{
    wchar_t text[MAX_PATH];
    if (!GetUserObjectInformationW(GetProcessWindowStation(), UOI_NAME, text, sizeof text, NULL))
        return sbx_fail_native(err, GetLastError(), "cannot name the window station");
    *name = sbx_narrow(arena, text);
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
    /* In another user's session, that user may have added the entry. */
    if (RtlNtStatusToDosError(status) == ERROR_ACCESS_DENIED)
        status = NtOpenDirectoryObject(&directory.handle, READ_CONTROL, &attributes);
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

/* The handle that a process starts with need not have the rights to read or write the DACL. */
static bool open_station(struct sbx_arena *arena, struct sbx_securable *station,
                         struct sbx_error *err)
{
    const char *name = NULL;
    if (!sbx_station_name(arena, &name, err))
        return false;
    *station = (struct sbx_securable){.name = sbx_format(arena, "the window station %s", name),
                                      .is_user_object = true};
    HWINSTA handle = OpenWindowStationW(sbx_wide(arena, name), FALSE, READ_CONTROL | WRITE_DAC);
    if (!handle)
        handle = OpenWindowStationW(sbx_wide(arena, name), FALSE, READ_CONTROL);
    if (!handle)
        return sbx_fail_native(err, GetLastError(), "cannot open %s", station->name);
    station->handle = sbx_defer(arena, close_station, handle);
    return true;
}

static bool set_station_rights(struct sbx_arena *arena, const char *account, uint32_t rights,
                               struct sbx_error *err)
{
    struct sbx_securable station = {0};
    return open_station(arena, &station, err) && set_rights(arena, station, account, rights, err);
}

const char *sbx_station_describe(struct sbx_arena *arena)
{
    struct sbx_securable station = {0};
    struct sbx_error err;
    return open_station(arena, &station, &err) ? sbx_dacl_describe(arena, station)
                                               : sbx_copy(arena, err.message);
}

static void warn_of(struct sbx_arena *arena, const struct sbx_error *err, const char *consequence,
                    struct sbx_events events)
{
    sbx_warn(events,
             sbx_format(arena, "%s. %s To avoid that, run sbx in a session of this user's own.",
                        err->message, consequence));
}

bool sbx_session_grant(struct sbx_arena *arena, const char *account, struct sbx_events events,
                       struct sbx_error *err)
{
    if (!set_station_rights(arena, account, STATION_RIGHTS, err)) {
        /* Another user's may admit the account already. This user's own certainly does not. */
        if (err->code != ERROR_ACCESS_DENIED)
            return advise(err);
        warn_of(arena, err, "Programs may fail to load, with 0xC0000142.", events);
    }
    if (!set_named_objects_rights(arena, account, NAMED_OBJECTS_RIGHTS, err))
        warn_of(arena, err, "The command cannot make named objects, which Git Bash needs.", events);
    return true;
}

/* Where this user may not edit, sbx has added nothing. */
bool sbx_session_revoke(struct sbx_arena *arena, const char *account, struct sbx_error *err)
{
    return ((set_station_rights(arena, account, 0, err) || err->code == ERROR_ACCESS_DENIED) &&
            (set_named_objects_rights(arena, account, 0, err) ||
             err->code == ERROR_ACCESS_DENIED)) ||
           advise(err);
}
