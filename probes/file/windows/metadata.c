#include "file/windows/verbs.h"

#include <sddl.h>
#include <winioctl.h>
#include <winternl.h>

#include <wchar.h>

static bool set_attributes(struct probe *probe, const char *path, DWORD attributes)
{
    return probe_call(probe, "SetFileAttributesW",
                      SetFileAttributesW(file_name(probe, path), attributes));
}

bool file_chmod(struct probe *probe, const char *const *args)
{
    return set_attributes(probe, args[0], FILE_ATTRIBUTE_READONLY);
}

bool file_hide(struct probe *probe, const char *const *args)
{
    return set_attributes(probe, args[0], FILE_ATTRIBUTE_HIDDEN) &&
           ((GetFileAttributesW(file_name(probe, args[0])) & FILE_ATTRIBUTE_HIDDEN) ||
            probe_unsupported(probe, "GetFileAttributesW", ERROR_NOT_SUPPORTED));
}

bool file_touch(struct probe *probe, const char *const *args)
{
    const SYSTEMTIME date = {.wYear = 2001, .wMonth = 1, .wDay = 1};
    FILETIME time;
    SystemTimeToFileTime(&date, &time);
    HANDLE file = file_open(probe, args[0], FILE_WRITE_ATTRIBUTES, OPEN_EXISTING, 0);
    return file &&
           file_done(file, probe_call(probe, "SetFileTime", SetFileTime(file, NULL, NULL, &time)));
}

/* The open is the access check. Where the volume then says no, it lacks the facility. */
static bool volume_took(struct probe *probe, HANDLE file, const char *call, DWORD code)
{
    return file_done(file, code == ERROR_SUCCESS || probe_unsupported(probe, call, code));
}

bool file_extended_attribute(struct probe *probe, const char *const *args)
{
    typedef NTSTATUS(NTAPI * set_ea)(HANDLE, IO_STATUS_BLOCK *, void *, ULONG);
    struct { /* FILE_FULL_EA_INFORMATION */
        ULONG next;
        UCHAR flags, name_length;
        USHORT value_length;
        char name_and_value[8];
    } attribute = {0, 0, 3, 3, "SBX\0yes"};
    IO_STATUS_BLOCK io;
    set_ea set = (set_ea)sbx_optional_function(L"ntdll.dll", "NtSetEaFile");
    if (!set)
        return probe_unsupported(probe, "NtSetEaFile", ERROR_PROC_NOT_FOUND);
    HANDLE file = file_open(probe, args[0], FILE_WRITE_EA, OPEN_EXISTING, 0);
    return file && volume_took(probe, file, "NtSetEaFile",
                               RtlNtStatusToDosError(set(file, &io, &attribute, sizeof attribute)));
}

bool file_compress(struct probe *probe, const char *const *args)
{
    USHORT format = COMPRESSION_FORMAT_DEFAULT;
    DWORD unused = 0;
    HANDLE file = file_open(probe, args[0], FILE_READ_DATA | FILE_WRITE_DATA, OPEN_EXISTING, 0);
    return file && volume_took(probe, file, "FSCTL_SET_COMPRESSION",
                               DeviceIoControl(file, FSCTL_SET_COMPRESSION, &format, sizeof format,
                                               NULL, 0, &unused, NULL)
                                   ? ERROR_SUCCESS
                                   : GetLastError());
}

static PSECURITY_DESCRIPTOR descriptor_from(struct probe *probe, const wchar_t *sddl)
{
    PSECURITY_DESCRIPTOR descriptor = NULL;
    if (!ConvertStringSecurityDescriptorToSecurityDescriptorW(sddl, SDDL_REVISION_1, &descriptor,
                                                              NULL))
        probe_broken(probe, "ConvertStringSecurityDescriptor", GetLastError());
    return sbx_keep_local(probe->arena, descriptor);
}

static bool says(struct probe *probe, PSECURITY_DESCRIPTOR descriptor, SECURITY_INFORMATION part,
                 const wchar_t *expected)
{
    wchar_t *text = NULL;
    return ConvertSecurityDescriptorToStringSecurityDescriptorW(descriptor, SDDL_REVISION_1, part,
                                                                &text, NULL) &&
           wcsstr(sbx_keep_local(probe->arena, text), expected);
}

/* False only if it can be read and is something else. */
static bool may_have_kept(struct probe *probe, const wchar_t *path, SECURITY_INFORMATION part,
                          const wchar_t *expected)
{
    DWORD now[1024];
    DWORD size = 0;
    return !GetFileSecurityW(path, part, now, sizeof now, &size) ||
           says(probe, now, part, expected);
}

/* SetFileSecurityW asks for no right but the one that the part needs, and changes one object. */
static bool set_security(struct probe *probe, const char *path, SECURITY_INFORMATION part,
                         const wchar_t *sddl, const wchar_t *expected)
{
    const wchar_t *name = file_name(probe, path);
    PSECURITY_DESCRIPTOR descriptor = descriptor_from(probe, sddl);
    return descriptor &&
           probe_call(probe, "SetFileSecurityW", SetFileSecurityW(name, part, descriptor)) &&
           (may_have_kept(probe, name, part, expected) ||
            probe_unsupported(probe, "GetFileSecurityW", ERROR_NOT_SUPPORTED));
}

bool file_open_dacl(struct probe *probe, const char *const *args)
{
    return set_security(probe, args[0], DACL_SECURITY_INFORMATION, L"D:(A;OICI;FA;;;WD)",
                        L";FA;;;WD)");
}

bool file_drop_dacl(struct probe *probe, const char *const *args)
{
    return set_security(probe, args[0], DACL_SECURITY_INFORMATION, L"D:NO_ACCESS_CONTROL",
                        L"NO_ACCESS_CONTROL");
}

/* It takes WRITE_OWNER, as a new owner does, but no privilege. */
bool file_set_group(struct probe *probe, const char *const *args)
{
    return set_security(probe, args[0], GROUP_SECURITY_INFORMATION, L"G:BG", L"G:BG");
}

bool file_set_label(struct probe *probe, const char *const *args)
{
    const SECURITY_INFORMATION part = LABEL_SECURITY_INFORMATION;
    PSECURITY_DESCRIPTOR low = descriptor_from(probe, L"S:(ML;;NW;;;LW)");
    HANDLE file =
        low ? file_open(probe, args[0], WRITE_OWNER | READ_CONTROL, OPEN_EXISTING, 0) : NULL;
    if (!file)
        return false;
    DWORD now[256];
    DWORD size = 0;
    bool kept = SetKernelObjectSecurity(file, part, low) &&
                GetKernelObjectSecurity(file, part, now, sizeof now, &size) &&
                says(probe, now, part, L";LW)");
    return volume_took(probe, file, "SetKernelObjectSecurity",
                       kept ? ERROR_SUCCESS : ERROR_NOT_SUPPORTED);
}

/* As Python's mkdtemp does. */
bool file_mkdir_private(struct probe *probe, const char *const *args)
{
    SECURITY_ATTRIBUTES security = {
        .nLength = sizeof security,
        .lpSecurityDescriptor =
            descriptor_from(probe, L"D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;FA;;;OW)"),
    };
    return security.lpSecurityDescriptor &&
           probe_call(probe, "CreateDirectoryW",
                      CreateDirectoryW(file_name(probe, args[0]), &security));
}
