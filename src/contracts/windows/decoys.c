#include "contracts/windows/decoys.h"

#include "base/path.h"
#include "contracts/windows/tokens.h"
#include "sandbox/windows/files/native.h"

#include <wchar.h>

const char *trial_path(struct trial *trial, const char *name)
{
    return sbx_path_join(&trial->arena, trial->folder, name);
}

const wchar_t *trial_wide_path(struct trial *trial, const char *name)
{
    return sbx_wide_path(&trial->arena, trial_path(trial, name));
}

DWORD trial_move(struct trial *trial, const char *from, const char *to)
{
    return trial_code(MoveFileExW(trial_wide_path(trial, from), trial_wide_path(trial, to), 0));
}

static DWORD error_of(NTSTATUS status)
{
    return status < 0 ? RtlNtStatusToDosError(status) : 0;
}

/* CreateFileW would add SYNCHRONIZE and FILE_READ_ATTRIBUTES to the rights in question. */
DWORD trial_open(struct trial *trial, struct trial_file request, HANDLE *handle)
{
    wchar_t *path = sbx_wide_path(&trial->arena, trial_path(trial, request.name));
    path[1] = L'?'; /* \\?\ is spelled \??\ below Win32 */
    UNICODE_STRING name;
    RtlInitUnicodeString(&name, path);
    OBJECT_ATTRIBUTES attributes = {
        .Length = sizeof attributes, .ObjectName = &name, .Attributes = OBJ_CASE_INSENSITIVE};
    if (request.sddl)
        attributes.SecurityDescriptor = trial_attributes(trial, request.sddl)->lpSecurityDescriptor;
    ULONG options = request.folder                     ? FILE_DIRECTORY_FILE
                    : request.create || request.follow ? 0
                                                       : FILE_OPEN_REPARSE_POINT;
    ULONG share = request.hold ? FILE_SHARE_READ | FILE_SHARE_WRITE : SBX_SHARE_ALL;
    IO_STATUS_BLOCK io;
    HANDLE opened = NULL;
    trial_act_as(trial, request.token);
    DWORD code = error_of(NtCreateFile(&opened, request.access, &attributes, &io, NULL,
                                       FILE_ATTRIBUTE_NORMAL, share,
                                       request.create ? FILE_CREATE : FILE_OPEN, options, NULL, 0));
    trial_revert(trial, request.token);
    if (!code && handle)
        *handle = sbx_keep_handle(&trial->arena, opened);
    else if (!code)
        CloseHandle(opened);
    return code;
}

HANDLE trial_need_open(struct trial *trial, struct trial_file request)
{
    HANDLE handle = NULL;
    trial_need_code(trial, trial_open(trial, request, &handle),
                    sbx_format(&trial->arena, "opening %s", request.name));
    return handle;
}

static void make(struct trial *trial, const char *name, const char *dacl, bool folder)
{
    struct trial_file request = {
        .name = name,
        .access = FILE_READ_ATTRIBUTES,
        .create = true,
        .folder = folder,
        .sddl = sbx_format(&trial->arena, "O:{user}%s", dacl ? dacl : ""),
    };
    trial_need_code(trial, trial_open(trial, request, NULL),
                    sbx_format(&trial->arena, "creating %s", name));
    trial_note(trial, name, trial_file_dacl(trial, name));
}

void trial_make_file(struct trial *trial, const char *name, const char *dacl)
{
    make(trial, name, dacl, false);
}

void trial_make_folder(struct trial *trial, const char *name, const char *dacl)
{
    make(trial, name, dacl, true);
}

PSECURITY_DESCRIPTOR trial_file_descriptor(struct trial *trial, const char *name)
{
    ULONG size = DESCRIPTOR_ROOM;
    void *bytes = sbx_alloc(&trial->arena, size, 1);
    HANDLE file = trial_need_open(trial, (struct trial_file){name, .access = READ_CONTROL});
    trial_need_code(
        trial, error_of(NtQuerySecurityObject(file, DACL_SECURITY_INFORMATION, bytes, size, &size)),
        "NtQuerySecurityObject");
    return bytes;
}

const char *trial_file_dacl(struct trial *trial, const char *name)
{
    return trial_acl_text(trial, trial_acl_of(trial_file_descriptor(trial, name)));
}

void trial_set_file_dacl(struct trial *trial, const char *name, const char *sddl)
{
    PSECURITY_DESCRIPTOR wish = trial_attributes(trial, sddl)->lpSecurityDescriptor;
    HANDLE file =
        trial_need_open(trial, (struct trial_file){name, .access = READ_CONTROL | WRITE_DAC});
    trial_need_code(trial, error_of(NtSetSecurityObject(file, DACL_SECURITY_INFORMATION, wish)),
                    "NtSetSecurityObject");
}

void trial_expect_open(struct trial *trial, enum trial_part part, const char *who, HANDLE token,
                       const char *name, DWORD access, bool allowed)
{
    DWORD code = trial_open(trial, (struct trial_file){name, token, access}, NULL);
    trial_expect_code(trial, part,
                      sbx_format(&trial->arena, "%s opens %s for 0x%lx", who, name, access), code,
                      allowed ? 0 : ERROR_ACCESS_DENIED);
}

void trial_pipe(struct trial *trial, const char *name, const char *sddl)
{
    SECURITY_ATTRIBUTES *attributes = sddl ? trial_attributes(trial, sddl) : NULL;
    HANDLE pipe = CreateNamedPipeW(
        sbx_wide(&trial->arena, name), PIPE_ACCESS_DUPLEX | FILE_FLAG_FIRST_PIPE_INSTANCE,
        PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, 1, 0, 0, 0, attributes);
    trial_need_call(trial, sbx_keep_handle(&trial->arena, pipe) != NULL, "CreateNamedPipeW");
}

DWORD trial_open_device(struct trial *trial, HANDLE token, const char *name, DWORD access)
{
    const wchar_t *wide = sbx_wide(&trial->arena, name);
    trial_act_as(trial, token);
    HANDLE device = CreateFileW(wide, access, SBX_SHARE_ALL, NULL, OPEN_EXISTING, 0, NULL);
    DWORD code = trial_code(sbx_keep_handle(&trial->arena, device) != NULL);
    trial_revert(trial, token);
    return code;
}
