/* Opening files as the thread's token, MAXIMUM_ALLOWED, links, file IDs, locks, pipes and NUL.
 */
#include "fake_win32/contracts/wrap.h"

#include "base/file.h"
#include "base/path.h"
#include "base/windows/link.h"
#include "base/windows/listing.h"
#include "fake_win32/file_store.h"

#include <string.h>
#include <winioctl.h>
#include <winternl.h>

#define PIPES "\\\\.\\pipe\\"

/* This process's latest junction. To Wine it stays an empty folder. */
static struct {
    const char *path;
    const char *target;
} junction;

static bool has_entries(const char *path)
{
    struct sbx_arena scratch = {0};
    struct sbx_listing listing = {0};
    HANDLE folder = sbx_open_path(&scratch, path, FILE_LIST_DIRECTORY, 0);
    bool has_any = folder && sbx_listing_read(&scratch, folder, &listing) && listing.count;
    sbx_arena_free(&scratch);
    return has_any;
}

FAKE_WRAP(DeviceIoControl);
BOOL WINAPI __wrap_DeviceIoControl(HANDLE file, DWORD code, void *in, DWORD in_size, void *out,
                                   DWORD out_size, DWORD *written, OVERLAPPED *overlapped)
{
    if (code != FSCTL_SET_REPARSE_POINT)
        return FAKE_WRAPPED(DeviceIoControl)(file, code, in, in_size, out, out_size, written,
                                             overlapped);
    const char *path = fake_handle_path(&fake_heap, file);
    if (has_entries(path))
        return fake_refuse(ERROR_DIR_NOT_EMPTY);
    junction.path = path;
    junction.target = sbx_link_target(&fake_heap, in, in_size);
    return junction.target || fake_refuse(ERROR_INVALID_REPARSE_DATA);
}

static ACCESS_MASK most_rights(const char *path, const struct sbx_token *token)
{
    ACCESS_MASK rights = 0;
    for (ACCESS_MASK right = 1; right <= SYNCHRONIZE; right <<= 1)
        if ((right & FILE_ALL_ACCESS) && fake_file_allows(path, token, right))
            rights |= right;
    return rights;
}

FAKE_WRAP(NtCreateFile);
NTSTATUS NTAPI __wrap_NtCreateFile(HANDLE *file, ACCESS_MASK access, OBJECT_ATTRIBUTES *attributes,
                                   IO_STATUS_BLOCK *io, LARGE_INTEGER *size, ULONG file_attributes,
                                   ULONG share, ULONG disposition, ULONG options, void *ea,
                                   ULONG ea_size)
{
    struct sbx_token own = fake_file_token(&fake_heap);
    struct sbx_token acting = fake_model_token(fake_effective_token());
    OBJECT_ATTRIBUTES followed = *attributes;
    UNICODE_STRING target;
    const UNICODE_STRING *name = attributes->ObjectName;
    const char *path = sbx_narrow_part(&fake_heap, name->Buffer, name->Length / sizeof(wchar_t));
    path += attributes->RootDirectory ? 0 : strlen("\\??\\");
    if (junction.path && sbx_path_equal(path, junction.path) &&
        !(options & FILE_OPEN_REPARSE_POINT)) {
        path = junction.target;
        RtlInitUnicodeString(&target,
                             sbx_wide(&fake_heap, sbx_format(&fake_heap, "\\??\\%s", path)));
        followed.ObjectName = &target;
    }
    if (access == MAXIMUM_ALLOWED)
        access = most_rights(path, &acting);
    fake_set_file_token(&acting);
    NTSTATUS status = FAKE_WRAPPED(NtCreateFile)(file, access, &followed, io, size, file_attributes,
                                                 share, disposition, options, ea, ea_size);
    fake_set_file_token(&own);
    return status;
}

/* Wine looks for an ID in the drive's root alone. This looks beside the hint. */
FAKE_WRAP(OpenFileById);
HANDLE WINAPI __wrap_OpenFileById(HANDLE hint, FILE_ID_DESCRIPTOR *wanted, DWORD access,
                                  DWORD share, SECURITY_ATTRIBUTES *attributes, DWORD flags)
{
    const char *folder = sbx_path_parent(&fake_heap, fake_handle_path(&fake_heap, hint));
    struct sbx_entries entries = {0};
    struct sbx_error err;
    if (wanted->Type != FileIdType || !sbx_folder_list(&fake_heap, folder, &entries, &err))
        fake_misuse("OpenFileById is not faked for these arguments");
    for (size_t i = 0; i < entries.count; i++) {
        const char *path = sbx_path_join(&fake_heap, folder, entries.items[i].name);
        HANDLE file = CreateFileW(sbx_wide_path(&fake_heap, path), access, share, attributes,
                                  OPEN_EXISTING, flags, NULL);
        FILE_ID_INFO id;
        if (GetFileInformationByHandleEx(file, FileIdInfo, &id, sizeof id) &&
            memcmp(&id.FileId, &wanted->FileId, sizeof wanted->FileId) == 0)
            return file;
        CloseHandle(file);
    }
    SetLastError(ERROR_INVALID_PARAMETER);
    return INVALID_HANDLE_VALUE;
}

FAKE_WRAP(CreateHardLinkW);
BOOL WINAPI __wrap_CreateHardLinkW(LPCWSTR link, LPCWSTR file, SECURITY_ATTRIBUTES *attributes)
{
    struct sbx_token token = fake_model_token(fake_effective_token());
    if (!fake_file_allows(sbx_narrow_path(&fake_heap, file), &token, FILE_WRITE_ATTRIBUTES))
        return fake_refuse(ERROR_ACCESS_DENIED);
    return FAKE_WRAPPED(CreateHardLinkW)(link, file, attributes);
}

FAKE_WRAP(LockFileEx);
BOOL WINAPI __wrap_LockFileEx(HANDLE file, DWORD flags, DWORD reserved, DWORD low, DWORD high,
                              OVERLAPPED *place)
{
    if (!fake_handle_has(file, FILE_READ_DATA) && !fake_handle_has(file, FILE_WRITE_DATA))
        return fake_refuse(ERROR_ACCESS_DENIED);
    return FAKE_WRAPPED(LockFileEx)(file, flags, reserved, low, high, place);
}

static const char *pipe_record(const char *name)
{
    return fake_path(&fake_heap, sbx_format(&fake_heap, "pipe-%s", sbx_path_name(name)));
}

/* Without a descriptor, a pipe gets a fixed one and not the token's default DACL. */
FAKE_WRAP(CreateNamedPipeW);
HANDLE WINAPI __wrap_CreateNamedPipeW(LPCWSTR name, DWORD open_mode, DWORD pipe_mode,
                                      DWORD instances, DWORD out_size, DWORD in_size, DWORD timeout,
                                      SECURITY_ATTRIBUTES *attributes)
{
    const char *fixed =
        sbx_format(&fake_heap, "D:(A;;FA;;;SY)(A;;FA;;;BA)(A;;FA;;;%s)(A;;FR;;;WD)(A;;FR;;;AN)",
                   sbx_json_get_text(fake_effective_token(), "owner"));
    struct sbx_descriptor descriptor = attributes
                                           ? fake_descriptor_of(attributes->lpSecurityDescriptor)
                                           : fake_descriptor_from_sddl(&fake_heap, fixed);
    for (size_t i = 0; i < descriptor.dacl.count; i++)
        descriptor.dacl.items[i].mask =
            sbx_rights_map(descriptor.dacl.items[i].mask, &sbx_file_mapping);
    const char *hex = fake_hex_of_descriptor(&descriptor);
    fake_write(pipe_record(sbx_narrow(&fake_heap, name)), hex, strlen(hex));
    return FAKE_WRAPPED(CreateNamedPipeW)(name, open_mode, pipe_mode, instances, out_size, in_size,
                                          timeout, NULL);
}

/* NULL for anything but NUL and the pipes above. */
static const char *device_descriptor(const char *name)
{
    struct sbx_buffer record;
    if (sbx_equal(name, "\\\\.\\NUL"))
        return fake_hex_of_sddl("D:(A;;0x1201bf;;;WD)(A;;FA;;;SY)(A;;FA;;;BA)(A;;0x1200a9;;;RC)");
    return sbx_starts_with(name, PIPES) && fake_read(&fake_heap, pipe_record(name), &record)
               ? record.data
               : NULL;
}

FAKE_WRAP(CreateFileW);
HANDLE WINAPI __wrap_CreateFileW(LPCWSTR name, DWORD access, DWORD share,
                                 SECURITY_ATTRIBUTES *attributes, DWORD disposition, DWORD flags,
                                 HANDLE template)
{
    const char *hex = device_descriptor(sbx_narrow(&fake_heap, name));
    if (hex) {
        struct sbx_descriptor descriptor = fake_descriptor_of_hex(hex);
        struct sbx_token token = fake_model_token(fake_effective_token());
        if (sbx_access_check(&descriptor, &token, access, &sbx_file_mapping).verdict !=
            SBX_ACCESS_ALLOWED) {
            SetLastError(ERROR_ACCESS_DENIED);
            return INVALID_HANDLE_VALUE;
        }
    }
    return FAKE_WRAPPED(CreateFileW)(name, access, share, attributes, disposition, flags, template);
}
