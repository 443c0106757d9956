/* The descriptors of processes, threads, tokens, desktops, the window station and BaseNamedObjects.
 * Wine's own are never changed, since all tests share them. */
#include "fake_win32/processes.h"

#include "base/path.h"

#include <string.h>
#include <winternl.h>

DECLSPEC_IMPORT NTSTATUS NTAPI NtOpenDirectoryObject(HANDLE *directory, ACCESS_MASK access,
                                                     OBJECT_ATTRIBUTES *attributes);

struct desktop {
    HANDLE handle; /* an event: a real desktop would start a shell process of Wine's */
    DWORD rights;
    const char *path; /* NULL: the user's own, which belongs to the session */
};

static struct {
    struct desktop *items;
    size_t count;
} desktops;

static const char *desktop_path(const wchar_t *name)
{
    const char *bare = sbx_path_name(sbx_narrow(&fake_heap, name));
    return fake_path(&fake_heap, sbx_format(&fake_heap, "desktop-%s", bare));
}

static struct desktop *find_desktop(HANDLE handle)
{
    for (size_t i = 0; i < desktops.count; i++)
        if (desktops.items[i].handle == handle)
            return &desktops.items[i];
    return NULL;
}

static const char *read_text(const char *path)
{
    struct sbx_buffer text;
    return fake_read(&fake_heap, path, &text) ? text.data : NULL;
}

const char *fake_desktop_descriptor(const wchar_t *name)
{
    return name ? read_text(desktop_path(name)) : NULL;
}

static const char *stock_descriptor(const char *type)
{
    if (sbx_equal(type, "Directory") && fake_switch("the session is another user's"))
        return fake_hex_of_sddl("D:(A;;0xf000f;;;SY)(A;;0x2000f;;;" FAKE_LOGON_SID
                                ")(A;;0x3;;;WD)");
    if (sbx_equal(type, "WindowStation") && fake_switch("the window station cannot be changed"))
        return fake_hex_of_sddl("D:(A;;0x2037f;;;WD)");
    if (sbx_equal(type, "Desktop") && fake_switch("the user's desktop is closed to the user"))
        return fake_hex_of_sddl("D:(A;;0x20041;;;" FAKE_LOGON_SID ")(A;;0xf01ff;;;SY)");
    if (sbx_equal(type, "Desktop") && fake_switch("the user can only write to the desktop"))
        return fake_hex_of_sddl("D:(A;;0x201ff;;;S-1-5-21-0-0-0-1000)(A;;0xf01ff;;;SY)");
    if (sbx_equal(type, "Desktop") && fake_switch("the logon can only write to the desktop"))
        return fake_hex_of_sddl("D:(A;;0x201ff;;;" FAKE_LOGON_SID ")(A;;0xf01ff;;;SY)");
    if (sbx_equal(type, "Desktop"))
        return fake_hex_of_sddl("D:(A;;0xf01ff;;;" FAKE_LOGON_SID ")(A;;0xf01ff;;;SY)");
    return fake_hex_of_sddl(
        sbx_equal(type, "Directory")
            ? "D:(A;;0xf000f;;;SY)(A;;0xf000f;;;S-1-5-21-0-0-0-1000)(A;;0x2000f;;;" FAKE_LOGON_SID
              ")(A;;0x3;;;WD)"
            : "D:(A;;0xf037f;;;" FAKE_LOGON_SID ")(A;OICIIO;GA;;;" FAKE_LOGON_SID
              ")(A;;0xf037f;;;SY)");
}

const char *fake_session_descriptor(const char *type)
{
    const char *changed = sbx_json_get_text(fake_load(&fake_heap, "session"), type);
    return changed ? changed : stock_descriptor(type);
}

static void save_session_descriptor(const char *type, const struct sbx_descriptor *descriptor)
{
    struct sbx_descriptor stock = fake_descriptor_of_hex(stock_descriptor(type));
    const char *hex = fake_hex_of_descriptor(descriptor);
    fake_lock();
    json_t *session = fake_load(&fake_heap, "session");
    json_object_set_new(session, type, json_string(hex));
    if (sbx_equal(hex, fake_hex_of_descriptor(&stock)))
        json_object_del(session, type);
    fake_save("session", session);
    if (json_object_size(session) == 0)
        DeleteFileW(sbx_wide(&fake_heap, fake_path(&fake_heap, "state/session.json")));
    fake_unlock();
}

static const char *type_of(HANDLE handle)
{
    struct {
        PUBLIC_OBJECT_TYPE_INFORMATION type;
        wchar_t room[256];
    } found;
    if (find_desktop(handle))
        return "Desktop";
    if (NtQueryObject(handle, ObjectTypeInformation, &found, sizeof found, NULL) != 0)
        fake_misuse("a handle is not open");
    return sbx_narrow_part(&fake_heap, found.type.TypeName.Buffer, found.type.TypeName.Length / 2);
}

static DWORD process_of(HANDLE handle, const char *type)
{
    return sbx_equal(type, "Thread") ? GetProcessIdOfThread(handle) : GetProcessId(handle);
}

static bool is_of_session(HANDLE handle, const char *type)
{
    if (sbx_equal(type, "Desktop"))
        return !find_desktop(handle)->path;
    return sbx_equal(type, "WindowStation") || sbx_equal(type, "Directory");
}

static const char *load(HANDLE handle, const char *type)
{
    if (sbx_equal(type, "Desktop") && !is_of_session(handle, type))
        return read_text(find_desktop(handle)->path);
    if (is_of_session(handle, type))
        return fake_session_descriptor(type);
    if (sbx_equal(type, "Token"))
        return sbx_json_get_text(fake_token_of(handle), "self");
    return sbx_json_get_text(fake_process_load(process_of(handle, type)), type);
}

static bool has_right(HANDLE handle, DWORD right)
{
    const struct desktop *desktop = find_desktop(handle);
    return desktop ? desktop->rights & right : fake_handle_has(handle, right);
}

static BOOL get_security(HANDLE handle, SECURITY_INFORMATION parts, void *buffer, DWORD size,
                         DWORD *needed)
{
    const char *hex = load(handle, type_of(handle));
    if (!hex || (parts & ~OWNER_SECURITY_INFORMATION) != DACL_SECURITY_INFORMATION)
        fake_misuse("this part of the security of a %s is not faked", type_of(handle));
    if (!has_right(handle, READ_CONTROL))
        return fake_refuse(ERROR_ACCESS_DENIED);
    struct sbx_descriptor descriptor = fake_descriptor_of_hex(hex);
    struct sbx_buffer bytes = {0};
    struct sbx_error err;
    if (!(parts & OWNER_SECURITY_INFORMATION))
        descriptor.owner = (struct sbx_sid){0};
    sbx_descriptor_write(&fake_heap, &descriptor, &bytes, &err);
    *needed = (DWORD)bytes.size;
    if (size < bytes.size)
        return fake_refuse(ERROR_INSUFFICIENT_BUFFER);
    memcpy(buffer, bytes.data, bytes.size);
    return TRUE;
}

static void save(HANDLE handle, const char *type, const char *hex)
{
    if (sbx_equal(type, "Desktop")) {
        fake_write(find_desktop(handle)->path, hex, strlen(hex));
    } else if (sbx_equal(type, "Token")) {
        json_t *token = fake_token_of(handle);
        json_object_set_new(token, "self", json_string(hex));
        fake_token_save(handle, token);
    } else {
        json_t *record = fake_process_load(process_of(handle, type));
        json_object_set_new(record, type, json_string(hex));
        fake_process_save(process_of(handle, type), record);
    }
}

static BOOL set_security(HANDLE handle, SECURITY_INFORMATION parts, PSECURITY_DESCRIPTOR wish,
                         const char *call)
{
    const char *type = type_of(handle);
    const char *hex = load(handle, type);
    if (!hex || parts != DACL_SECURITY_INFORMATION)
        fake_misuse("this change to the security of a %s is not faked", type);
    if (!has_right(handle, WRITE_DAC) ||
        (is_of_session(handle, type) &&
         !(fake_granted(type, hex, fake_effective_token()) & WRITE_DAC)))
        return fake_refuse(ERROR_ACCESS_DENIED);
    if (fake_quirk("ignores", type))
        return TRUE;
    struct sbx_descriptor descriptor = fake_descriptor_of(wish);
    descriptor.owner = fake_descriptor_of_hex(hex).owner;
    if (is_of_session(handle, type)) {
        save_session_descriptor(type, &descriptor);
        fake_changed(call);
    } else {
        save(handle, type, fake_stored(type, NULL, descriptor));
    }
    return TRUE;
}

static BOOL file_result(DWORD error)
{
    return error ? fake_refuse(error) : TRUE;
}

static BOOL WINAPI fake_GetKernelObjectSecurity(HANDLE handle, SECURITY_INFORMATION parts,
                                                PSECURITY_DESCRIPTOR buffer, DWORD size,
                                                DWORD *needed)
{
    if (fake_fails("GetKernelObjectSecurity"))
        return FALSE;
    if (sbx_equal(type_of(handle), "File"))
        return file_result(fake_file_get_security(handle, parts, buffer, size, needed));
    return get_security(handle, parts, buffer, size, needed);
}
FAKE_IMPORT(GetKernelObjectSecurity);

static BOOL WINAPI fake_SetKernelObjectSecurity(HANDLE handle, SECURITY_INFORMATION parts,
                                                PSECURITY_DESCRIPTOR wish)
{
    if (fake_fails("SetKernelObjectSecurity"))
        return FALSE;
    if (sbx_equal(type_of(handle), "File"))
        return file_result(fake_file_set_security(handle, parts, wish));
    return set_security(handle, parts, wish, "SetKernelObjectSecurity");
}
FAKE_IMPORT(SetKernelObjectSecurity);

static BOOL WINAPI fake_GetUserObjectSecurity(HANDLE handle, SECURITY_INFORMATION *parts,
                                              PSECURITY_DESCRIPTOR buffer, DWORD size,
                                              DWORD *needed)
{
    return !fake_fails("GetUserObjectSecurity") &&
           get_security(handle, *parts, buffer, size, needed);
}
FAKE_IMPORT(GetUserObjectSecurity);

static BOOL WINAPI fake_SetUserObjectSecurity(HANDLE handle, SECURITY_INFORMATION *parts,
                                              PSECURITY_DESCRIPTOR wish)
{
    return !fake_fails("SetUserObjectSecurity") &&
           set_security(handle, *parts, wish, "SetUserObjectSecurity");
}
FAKE_IMPORT(SetUserObjectSecurity);

static NTSTATUS NTAPI fake_NtOpenDirectoryObject(HANDLE *directory, ACCESS_MASK access,
                                                 OBJECT_ATTRIBUTES *attributes)
{
    if (fake_fails("NtOpenDirectoryObject"))
        return FAKE_STATUS;
    const char *hex = fake_session_descriptor("Directory");
    if (access & ~fake_granted("Directory", hex, fake_effective_token()))
        return (NTSTATUS)0xC0000022;
    return FAKE_REAL(L"ntdll.dll", NtOpenDirectoryObject)(directory, access, attributes);
}
FAKE_IMPORT(NtOpenDirectoryObject);

static HDESK WINAPI fake_CreateDesktopW(LPCWSTR name, LPCWSTR device, DEVMODEW *mode, DWORD flags,
                                        ACCESS_MASK rights, SECURITY_ATTRIBUTES *attributes)
{
    const DWORD objects = DESKTOP_READOBJECTS | DESKTOP_WRITEOBJECTS;
    if (fake_fails("CreateDesktopW"))
        return NULL;
    if (device || mode || flags || wcschr(name, L'\\') || !(rights & DESKTOP_CREATEWINDOW) ||
        ((rights & (READ_CONTROL | WRITE_DAC | WRITE_OWNER)) && (rights & objects) != objects)) {
        SetLastError(ERROR_INVALID_PARAMETER);
        return NULL;
    }
    struct sbx_descriptor wish = attributes && !fake_quirk("ignores", "Desktop")
                                     ? fake_descriptor_of(attributes->lpSecurityDescriptor)
                                     : fake_descriptor_of_hex(stock_descriptor("Desktop"));
    const char *hex =
        fake_stored("Desktop", sbx_json_get_text(fake_effective_token(), "owner"), wish);
    struct desktop desktop = {CreateEventW(NULL, TRUE, FALSE, NULL), rights, desktop_path(name)};
    fake_write(desktop.path, hex, strlen(hex));
    SBX_APPEND(&fake_heap, &desktops, desktop);
    return desktop.handle;
}
FAKE_IMPORT(CreateDesktopW);

static HDESK WINAPI fake_OpenDesktopW(LPCWSTR name, DWORD flags, BOOL inherit, ACCESS_MASK rights)
{
    const DWORD objects = DESKTOP_READOBJECTS | DESKTOP_WRITEOBJECTS;
    if (fake_fails("OpenDesktopW"))
        return NULL;
    const char *hex = wcscmp(name, L"Default") == 0 ? fake_session_descriptor("Desktop")
                                                    : fake_desktop_descriptor(name);
    if (!hex || flags || inherit ||
        ((rights & STANDARD_RIGHTS_REQUIRED) && (rights & objects) != objects))
        fake_misuse("OpenDesktopW is not faked for these arguments");
    const json_t *token = fake_effective_token();
    if ((rights & ~fake_granted("Desktop", hex, token)) ||
        (json_is_true(json_object_get(token, "write_restricted")) &&
         fake_switch("a restricted thread opens no desktop"))) {
        SetLastError(ERROR_ACCESS_DENIED);
        return NULL;
    }
    struct desktop desktop = {CreateEventW(NULL, TRUE, FALSE, NULL), rights, NULL};
    SBX_APPEND(&fake_heap, &desktops, desktop);
    return desktop.handle;
}
FAKE_IMPORT(OpenDesktopW);

static BOOL WINAPI fake_CloseDesktop(HDESK handle)
{
    struct desktop *desktop = find_desktop(handle);
    if (!desktop)
        return FAKE_REAL(L"user32.dll", CloseDesktop)(handle);
    if (desktop->path)
        DeleteFileW(sbx_wide(&fake_heap, desktop->path));
    desktop->handle = NULL;
    return CloseHandle(handle);
}
FAKE_IMPORT(CloseDesktop);
