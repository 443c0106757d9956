#include "file/windows/verbs.h"

#include "base/file.h"

#include <winioctl.h>

#include <stdlib.h>
#include <string.h>

static bool write_and_close(struct probe *probe, HANDLE file)
{
    return file && file_done(file, probe_write_nonce(probe, file));
}

bool file_create(struct probe *probe, const char *const *args)
{
    return write_and_close(probe, file_open(probe, args[0], FILE_WRITE_DATA, CREATE_NEW, 0));
}

bool file_append(struct probe *probe, const char *const *args)
{
    return write_and_close(probe, file_open(probe, args[0], FILE_APPEND_DATA, OPEN_EXISTING, 0));
}

bool file_overwrite(struct probe *probe, const char *const *args)
{
    return write_and_close(probe, file_open(probe, args[0], FILE_WRITE_DATA, OPEN_EXISTING, 0));
}

bool file_truncate(struct probe *probe, const char *const *args)
{
    HANDLE file = file_open(probe, args[0], FILE_WRITE_DATA, OPEN_EXISTING, 0);
    return file && file_done(file, probe_call(probe, "SetEndOfFile", SetEndOfFile(file)));
}

/* Empties the file without asking for any right to write. */
bool file_supersede(struct probe *probe, const char *const *args)
{
    HANDLE file = file_open(probe, args[0], GENERIC_READ, CREATE_ALWAYS, 0);
    return file && file_done(file, true);
}

static bool use_mapping(struct probe *probe, HANDLE file, bool writing)
{
    HANDLE section =
        CreateFileMappingW(file, NULL, writing ? PAGE_READWRITE : PAGE_READONLY, 0, 0, NULL);
    if (!probe_call(probe, "CreateFileMappingW", section != NULL) || !section)
        return false;
    char *view = MapViewOfFile(section, writing ? FILE_MAP_WRITE : FILE_MAP_READ, 0, 0, 0);
    if (!view)
        return file_done(section, probe_call(probe, "MapViewOfFile", false));
    size_t size = GetFileSize(file, NULL);
    if (writing)
        memcpy(view, probe->nonce, strnlen(probe->nonce, size));
    else
        probe_say(probe, sbx_copy_part(probe->arena, view, size));
    UnmapViewOfFile(view);
    return file_done(section, true);
}

bool file_map(struct probe *probe, const char *const *args)
{
    HANDLE file = file_open(probe, args[0], GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING, 0);
    return file && file_done(file, use_mapping(probe, file, true));
}

bool file_map_read(struct probe *probe, const char *const *args)
{
    HANDLE file = file_open(probe, args[0], GENERIC_READ, OPEN_EXISTING, 0);
    return file && file_done(file, use_mapping(probe, file, false));
}

bool file_zero(struct probe *probe, const char *const *args)
{
    FILE_ZERO_DATA_INFORMATION range = {.BeyondFinalZero.QuadPart = 4};
    DWORD unused = 0;
    HANDLE file = file_open(probe, args[0], FILE_WRITE_DATA, OPEN_EXISTING, 0);
    return file &&
           file_done(file, probe_call(probe, "FSCTL_SET_ZERO_DATA",
                                      DeviceIoControl(file, FSCTL_SET_ZERO_DATA, &range,
                                                      sizeof range, NULL, 0, &unused, NULL)));
}

bool file_read(struct probe *probe, const char *const *args)
{
    HANDLE file = file_open(probe, args[0], FILE_READ_DATA, OPEN_EXISTING, 0);
    return file && file_done(file, probe_read_some(probe, file));
}

bool file_list(struct probe *probe, const char *const *args)
{
    struct sbx_entries entries;
    struct sbx_error err;
    probe_look(probe, args[0]);
    if (!sbx_folder_list(probe->arena, args[0], &entries, &err))
        return probe_refused(probe, "FileFullDirectoryInfo", err.code);
    for (size_t i = 0; i < entries.count; i++)
        probe_say(probe, sbx_format(probe->arena, "%s\n", entries.items[i].name));
    return true;
}

/* The lock lasts as long as the probe. */
bool file_lock(struct probe *probe, const char *const *args)
{
    OVERLAPPED start = {0};
    HANDLE file =
        sbx_keep_handle(probe->arena, file_open(probe, args[0], GENERIC_READ, OPEN_EXISTING, 0));
    return file && probe_call(probe, "LockFileEx",
                              LockFileEx(file, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY,
                                         0, 1, 0, &start));
}

bool file_handle_write(struct probe *probe, const char *const *args)
{
    return probe_write_inherited(probe, args[0]);
}

/* If the handle was not inherited, its number may be that of a pipe, and reading it would hang. */
bool file_handle_read(struct probe *probe, const char *const *args)
{
    HANDLE file = probe_handle_number(args[0]);
    if (GetFileType(file) != FILE_TYPE_DISK)
        return probe_refused(probe, "GetFileType", ERROR_INVALID_HANDLE);
    return probe_read_some(probe, file);
}

/* MAXIMUM_ALLOWED takes another way through the access check than a named right does. */
bool file_append_widest(struct probe *probe, const char *const *args)
{
    HANDLE file = file_open(probe, args[0], MAXIMUM_ALLOWED, OPEN_EXISTING, 0);
    if (!file)
        return false;
    SetFilePointer(file, 0, NULL, FILE_END);
    if (write_and_close(probe, file))
        return true;
    /* Wine grants the right, and cannot write with such a handle. */
    return probe->code == ERROR_INVALID_HANDLE &&
           probe_unsupported(probe, probe->call, probe->code);
}

bool file_append_reopened(struct probe *probe, const char *const *args)
{
    HANDLE reader =
        sbx_keep_handle(probe->arena, file_open(probe, args[0], GENERIC_READ, OPEN_EXISTING, 0));
    HANDLE writer = reader ? probe_handle(probe, "ReOpenFile",
                                          ReOpenFile(reader, FILE_APPEND_DATA, SBX_SHARE_ALL, 0))
                           : NULL;
    return writer && probe_write_nonce(probe, writer);
}

bool file_append_by_id(struct probe *probe, const char *const *args)
{
    FILE_ID_DESCRIPTOR id = {.dwSize = sizeof id, .Type = FileIdType};
    id.FileId.QuadPart = (LONGLONG)strtoull(args[1], NULL, 16);
    HANDLE volume = sbx_open_path(probe->arena, args[0], FILE_READ_ATTRIBUTES, 0);
    if (!volume)
        return probe_broken(probe, "CreateFileW", GetLastError());
    HANDLE file = probe_handle(
        probe, "OpenFileById",
        OpenFileById(volume, &id, FILE_APPEND_DATA | SYNCHRONIZE, SBX_SHARE_ALL, NULL, 0));
    return file && probe_write_nonce(probe, file);
}

/* With these two privileges, FILE_FLAG_BACKUP_SEMANTICS passes over any ACL. */
static bool enable_privilege(struct probe *probe, const wchar_t *name)
{
    TOKEN_PRIVILEGES wanted = {.PrivilegeCount = 1,
                               .Privileges[0].Attributes = SE_PRIVILEGE_ENABLED};
    HANDLE token = NULL;
    if (!LookupPrivilegeValueW(NULL, name, &wanted.Privileges[0].Luid))
        return probe_broken(probe, "LookupPrivilegeValueW", GetLastError());
    if (!probe_call(probe, "OpenProcessToken",
                    OpenProcessToken(GetCurrentProcess(), TOKEN_ADJUST_PRIVILEGES, &token)))
        return false;
    AdjustTokenPrivileges(token, FALSE, &wanted, 0, NULL, NULL);
    DWORD code = GetLastError(); /* it succeeds even if the privilege is not held */
    return file_done(token,
                     probe_code(probe, "AdjustTokenPrivileges",
                                code == ERROR_NOT_ALL_ASSIGNED ? ERROR_PRIVILEGE_NOT_HELD : code));
}

bool file_append_privileged(struct probe *probe, const char *const *args)
{
    return enable_privilege(probe, L"SeRestorePrivilege") && file_append(probe, args);
}

bool file_read_privileged(struct probe *probe, const char *const *args)
{
    return enable_privilege(probe, L"SeBackupPrivilege") && file_read(probe, args);
}
