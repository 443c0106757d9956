/* Reading and writing the descriptors of files. */
#include "fake_win32/file_store.h"

#include "sandbox/windows/files/native.h"

#include <aclapi.h>
#include <string.h>

static const uint16_t dacl_control =
    SBX_SE_DACL_PRESENT | SBX_SE_DACL_PROTECTED | SBX_SE_DACL_AUTO_INHERITED;

static bool handle_has(HANDLE handle, DWORD rights)
{
    PUBLIC_OBJECT_BASIC_INFORMATION basic;
    return NtQueryObject(handle, ObjectBasicInformation, &basic, sizeof basic, NULL) == 0 &&
           (basic.GrantedAccess & rights) == rights;
}

bool fake_is_file(HANDLE handle)
{
    return handle != GetCurrentProcess() && GetFileType(handle) == FILE_TYPE_DISK;
}

static struct sbx_buffer chosen_parts(struct sbx_arena *arena, struct sbx_descriptor descriptor,
                                      SECURITY_INFORMATION parts)
{
    if (!(parts & OWNER_SECURITY_INFORMATION))
        descriptor.owner = (struct sbx_sid){0};
    if (!(parts & GROUP_SECURITY_INFORMATION))
        descriptor.group = (struct sbx_sid){0};
    if (!(parts & DACL_SECURITY_INFORMATION)) {
        descriptor.has_dacl = false;
        descriptor.control &= ~dacl_control;
    }
    struct sbx_buffer bytes;
    struct sbx_error err;
    if (!sbx_descriptor_write(arena, &descriptor, &bytes, &err))
        fake_misuse("%s", err.message);
    return bytes;
}

DWORD fake_file_get_security(HANDLE file, SECURITY_INFORMATION parts, void *buffer, DWORD size,
                             DWORD *needed)
{
    if (!handle_has(file, READ_CONTROL) || (parts & SACL_SECURITY_INFORMATION))
        return ERROR_ACCESS_DENIED;
    struct sbx_arena arena = {0};
    struct sbx_buffer bytes = chosen_parts(&arena, fake_file_descriptor(&arena, file), parts);
    *needed = (DWORD)bytes.size;
    if (*needed <= size)
        memcpy(buffer, bytes.data, bytes.size);
    sbx_arena_free(&arena);
    return *needed <= size ? ERROR_SUCCESS : ERROR_INSUFFICIENT_BUFFER;
}

static void take_dacl(struct sbx_descriptor *stored, const struct sbx_descriptor *given)
{
    stored->has_dacl = given->has_dacl;
    stored->dacl = given->dacl;
    stored->control = (stored->control & ~dacl_control) | (given->control & dacl_control);
    if (!(given->control & SBX_SE_DACL_AUTO_INHERIT_REQ))
        stored->control &= ~SBX_SE_DACL_AUTO_INHERITED;
}

DWORD fake_file_set_security(HANDLE file, SECURITY_INFORMATION parts, PSECURITY_DESCRIPTOR wish)
{
    DWORD rights = parts & DACL_SECURITY_INFORMATION ? WRITE_DAC : 0;
    if (parts & (OWNER_SECURITY_INFORMATION | GROUP_SECURITY_INFORMATION))
        rights |= WRITE_OWNER;
    if (!handle_has(file, rights) || (parts & SACL_SECURITY_INFORMATION))
        return ERROR_ACCESS_DENIED;

    struct sbx_arena arena = {0};
    struct sbx_descriptor given = fake_descriptor_from_pointer(&arena, wish);
    DWORD error = ERROR_SUCCESS;
    fake_lock();
    struct sbx_descriptor stored = fake_file_descriptor(&arena, file);
    if (parts & DACL_SECURITY_INFORMATION)
        take_dacl(&stored, &given);
    if (parts & GROUP_SECURITY_INFORMATION)
        stored.group = given.group;
    if (parts & OWNER_SECURITY_INFORMATION) {
        stored.owner = given.owner;
        if (!sbx_sids_contain(fake_file_token(&arena).enabled, &given.owner))
            error = ERROR_INVALID_OWNER;
    }
    if (!error) {
        fake_store_set(fake_handle_path(&arena, file), &stored);
        fake_changed("set a file's descriptor");
    }
    fake_unlock();
    sbx_arena_free(&arena);
    return error;
}

static NTSTATUS status_of(DWORD error)
{
    switch (error) {
    case ERROR_SUCCESS:
        return 0;
    case ERROR_ACCESS_DENIED:
        return (NTSTATUS)0xC0000022;
    case ERROR_INSUFFICIENT_BUFFER:
        return (NTSTATUS)0xC0000023;
    case ERROR_INVALID_OWNER:
        return (NTSTATUS)0xC000005A;
    default:
        return FAKE_STATUS;
    }
}

static NTSTATUS NTAPI fake_NtQuerySecurityObject(HANDLE file, SECURITY_INFORMATION parts,
                                                 PSECURITY_DESCRIPTOR buffer, ULONG size,
                                                 ULONG *needed)
{
    if (fake_fails("NtQuerySecurityObject"))
        return FAKE_STATUS;
    return status_of(fake_file_get_security(file, parts, buffer, size, needed));
}
FAKE_IMPORT(NtQuerySecurityObject);

static NTSTATUS NTAPI fake_NtSetSecurityObject(HANDLE file, SECURITY_INFORMATION parts,
                                               PSECURITY_DESCRIPTOR wish)
{
    if (fake_fails("NtSetSecurityObject"))
        return FAKE_STATUS;
    return status_of(fake_file_set_security(file, parts, wish));
}
FAKE_IMPORT(NtSetSecurityObject);

static DWORD copy_out(struct sbx_arena *arena, const char *path, SECURITY_INFORMATION parts,
                      PSECURITY_DESCRIPTOR *descriptor)
{
    struct sbx_token token = fake_file_token(arena);
    if (GetFileAttributesW(sbx_wide_path(arena, path)) == INVALID_FILE_ATTRIBUTES)
        return GetLastError();
    if (!fake_file_allows(path, &token, READ_CONTROL))
        return ERROR_ACCESS_DENIED;
    struct sbx_buffer bytes = chosen_parts(arena, fake_store_get(arena, path), parts);
    *descriptor = memcpy(LocalAlloc(LMEM_FIXED, bytes.size), bytes.data, bytes.size);
    return ERROR_SUCCESS;
}

static DWORD WINAPI fake_GetNamedSecurityInfoW(LPCWSTR name, SE_OBJECT_TYPE type,
                                               SECURITY_INFORMATION parts, PSID *owner, PSID *group,
                                               PACL *dacl, PACL *sacl,
                                               PSECURITY_DESCRIPTOR *descriptor)
{
    if (fake_fails("GetNamedSecurityInfoW"))
        return FAKE_ERROR;
    if (type != SE_FILE_OBJECT || !descriptor || sacl)
        fake_misuse("GetNamedSecurityInfoW is faked for a file's owner, group and DACL");
    struct sbx_arena arena = {0};
    DWORD error = copy_out(&arena, sbx_narrow_path(&arena, name), parts, descriptor);
    sbx_arena_free(&arena);
    BOOL unused;
    if (!error && owner)
        GetSecurityDescriptorOwner(*descriptor, owner, &unused);
    if (!error && group)
        GetSecurityDescriptorGroup(*descriptor, group, &unused);
    if (!error && dacl) {
        *dacl = NULL;
        GetSecurityDescriptorDacl(*descriptor, &unused, dacl, &unused);
    }
    return error;
}
FAKE_IMPORT(GetNamedSecurityInfoW);
