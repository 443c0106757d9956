#include "sandbox/windows/files/file_security.h"

#include "access/equivalence.h"
#include "base/path.h"
#include "sandbox/windows/files/native.h"

#include <string.h>
#include <wchar.h>

enum {
    USUAL_DESCRIPTOR_SIZE = 1024,
    LONGEST_NAME = 32767,
};

bool sbx_error_is_absence(const struct sbx_error *err)
{
    return err->code == ERROR_FILE_NOT_FOUND || err->code == ERROR_PATH_NOT_FOUND ||
           err->code == ERROR_DELETE_PENDING;
}

bool sbx_error_may_pass(const struct sbx_error *err)
{
    return err->code == ERROR_NO_SYSTEM_RESOURCES || err->code == ERROR_NOT_ENOUGH_MEMORY ||
           err->code == ERROR_OUTOFMEMORY || err->code == ERROR_DISK_FULL ||
           err->code == ERROR_NOT_READY || err->code == ERROR_DEV_NOT_EXIST ||
           err->code == ERROR_DEVICE_NOT_CONNECTED;
}

static DWORD error_of(NTSTATUS status)
{
    /* The usual mapping makes this one look like a denial. */
    const NTSTATUS delete_pending = (NTSTATUS)0xC0000056;
    return status == delete_pending ? ERROR_DELETE_PENDING : RtlNtStatusToDosError(status);
}

static bool describe(struct sbx_object *object, struct sbx_error *err)
{
    BY_HANDLE_FILE_INFORMATION basic;
    FILE_ATTRIBUTE_TAG_INFO tag = {0};
    FILE_ID_INFO id;
    if (!GetFileInformationByHandle(object->handle, &basic) ||
        ((basic.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
         !GetFileInformationByHandleEx(object->handle, FileAttributeTagInfo, &tag, sizeof tag)))
        return sbx_fail_native(err, GetLastError(), "cannot examine %s", object->path);
    object->is_folder = basic.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
    /* Other reparse points, such as OneDrive's, are the file itself. */
    object->is_link = IsReparseTagNameSurrogate(tag.ReparseTag);
    object->names = basic.nNumberOfLinks;
    object->size = (uint64_t)basic.nFileSizeHigh << 32 | basic.nFileSizeLow;
    /* FAT has no such ID, and no ACL that would need one. */
    if (GetFileInformationByHandleEx(object->handle, FileIdInfo, &id, sizeof id)) {
        object->id.volume = id.VolumeSerialNumber;
        memcpy(object->id.file, id.FileId.Identifier, sizeof object->id.file);
    } else if (GetLastError() != ERROR_INVALID_PARAMETER) {
        return sbx_fail_native(err, GetLastError(), "cannot read the file ID of %s", object->path);
    }
    return true;
}

static bool open_name(struct sbx_arena *arena, const struct sbx_object_request *request,
                      wchar_t *name, HANDLE *handle, struct sbx_error *err)
{
    const char *verb = request->new_folder ? "create" : "open";
    struct sbx_buffer descriptor = {0};
    if (request->new_folder && !sbx_descriptor_write(arena, request->new_folder, &descriptor, err))
        return false;
    if (wcslen(name) > LONGEST_NAME)
        return sbx_fail_native(err, ERROR_FILENAME_EXCED_RANGE, "cannot %s %s", verb,
                               request->path);
    USHORT size = (USHORT)(wcslen(name) * sizeof *name);
    UNICODE_STRING counted = {size, size, name};
    OBJECT_ATTRIBUTES attributes = {
        .Length = sizeof attributes,
        .RootDirectory = request->parent ? request->parent->handle : NULL,
        .ObjectName = &counted,
        .Attributes = OBJ_CASE_INSENSITIVE,
        .SecurityDescriptor = descriptor.data,
    };
    /* An owner has no SYNCHRONIZE by right, so only a handle that reads asks for it. */
    bool reads = request->access & FILE_READ_DATA;
    ULONG options = (request->new_folder ? FILE_DIRECTORY_FILE : FILE_OPEN_REPARSE_POINT) |
                    (reads ? FILE_SYNCHRONOUS_IO_NONALERT : 0);
    IO_STATUS_BLOCK io;
    NTSTATUS status =
        NtCreateFile(handle, request->access | FILE_READ_ATTRIBUTES | (reads ? SYNCHRONIZE : 0),
                     &attributes, &io, NULL, FILE_ATTRIBUTE_NORMAL,
                     request->hold ? FILE_SHARE_READ | FILE_SHARE_WRITE : SBX_SHARE_ALL,
                     request->new_folder ? FILE_CREATE : FILE_OPEN, options, NULL, 0);
    if (status < 0)
        return sbx_fail_native(err, error_of(status), "cannot %s %s%s", verb, request->path,
                               request->access & WRITE_DAC ? " to change its ACL" : "");
    sbx_keep_handle(arena, *handle);
    return true;
}

bool sbx_object_open(struct sbx_arena *arena, const struct sbx_object_request *request,
                     struct sbx_object *object, struct sbx_error *err)
{
    wchar_t *name;
    if (request->parent) {
        name = request->name ? (wchar_t *)request->name
                             : sbx_wide(arena, sbx_path_name(request->path));
    } else {
        name = sbx_wide_path(arena, request->path);
        name[1] = L'?'; /* \\?\ is spelled \??\ below Win32 */
    }
    *object = (struct sbx_object){.path = request->path};
    return open_name(arena, request, name, &object->handle, err) && describe(object, err);
}

bool sbx_object_open_resolved(struct sbx_arena *arena, const struct sbx_object_request *request,
                              struct sbx_object *object, struct sbx_error *err)
{
    const char *real;
    if (!sbx_object_open(arena, request, object, err) ||
        !sbx_handle_path(arena, object->handle, &real, err))
        return false;
    return sbx_path_equal(real, request->path) ||
           sbx_fail(err, "%s now leads to %s", request->path, real);
}

bool sbx_object_reopen(struct sbx_arena *arena, const struct sbx_object *object, DWORD access,
                       struct sbx_object *again, struct sbx_error *err)
{
    struct sbx_object_request request = {object->path, .parent = object, .access = access};
    wchar_t itself[] = L"";
    HANDLE handle;
    if (!open_name(arena, &request, itself, &handle, err))
        return false;
    *again = *object;
    again->handle = handle;
    return true;
}

static enum sbx_whereabouts open_by_id(struct sbx_arena *arena, const struct sbx_object *neighbour,
                                       const struct sbx_file_id *id, const char **path)
{
    static const uint8_t zeros[sizeof id->file / 2];
    FILE_ID_DESCRIPTOR wanted = {.dwSize = sizeof wanted, .Type = ExtendedFileIdType};
    memcpy(wanted.ExtendedFileId.Identifier, id->file, sizeof id->file);
    if (memcmp(id->file + sizeof zeros, zeros, sizeof zeros) == 0)
        wanted.Type = FileIdType;
    HANDLE found = sbx_keep_handle(
        arena, OpenFileById(neighbour->handle, &wanted, FILE_READ_ATTRIBUTES, SBX_SHARE_ALL, NULL,
                            FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT));
    if (!found)
        return GetLastError() == ERROR_INVALID_PARAMETER || GetLastError() == ERROR_FILE_NOT_FOUND
                   ? SBX_OBJECT_GONE
                   : SBX_OBJECT_OUT_OF_REACH;
    struct sbx_error err;
    return sbx_handle_path(arena, found, path, &err) ? SBX_OBJECT_FOUND : SBX_OBJECT_OUT_OF_REACH;
}

static enum sbx_whereabouts locate(struct sbx_arena *arena, const struct sbx_file_id *id,
                                   const char **path)
{
    struct sbx_object_request request = {*path};
    struct sbx_object near_by;
    struct sbx_error err;
    if (sbx_object_open(arena, &request, &near_by, &err) && sbx_file_id_equal(&near_by.id, id))
        return SBX_OBJECT_FOUND;
    /* Opening by ID takes a handle to any folder on the volume. */
    bool opened = false;
    while (!opened && !sbx_path_is_root(request.path)) {
        request.path = sbx_path_parent(arena, request.path);
        opened = sbx_object_open(arena, &request, &near_by, &err);
    }
    if (!opened || near_by.id.volume != id->volume)
        return SBX_OBJECT_OUT_OF_REACH;
    return open_by_id(arena, &near_by, id, path);
}

enum sbx_whereabouts sbx_object_locate(struct sbx_arena *arena, const struct sbx_file_id *id,
                                       const char **path)
{
    if (!sbx_path_is_absolute(*path))
        return SBX_OBJECT_GONE;
    struct sbx_arena scratch = {0};
    const char *now = *path;
    enum sbx_whereabouts whereabouts = locate(&scratch, id, &now);
    if (whereabouts == SBX_OBJECT_FOUND && now != *path)
        *path = sbx_copy(arena, now);
    sbx_arena_free(&scratch);
    return whereabouts;
}

bool sbx_object_read(struct sbx_arena *arena, const struct sbx_object *object,
                     struct sbx_descriptor *descriptor, struct sbx_error *err)
{
    const SECURITY_INFORMATION parts =
        OWNER_SECURITY_INFORMATION | GROUP_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
    for (ULONG size = USUAL_DESCRIPTOR_SIZE;;) {
        ULONG needed = 0;
        void *bytes = sbx_alloc(arena, size, 1);
        NTSTATUS status = NtQuerySecurityObject(object->handle, parts, bytes, size, &needed);
        if (status >= 0)
            return sbx_descriptor_read(arena, bytes, size, descriptor, err);
        if (needed <= size)
            return sbx_fail_native(err, error_of(status), "cannot read the ACL of %s",
                                   object->path);
        size = needed;
    }
}

bool sbx_path_read_security(struct sbx_arena *arena, const char *path, struct sbx_object *object,
                            struct sbx_descriptor *descriptor, struct sbx_error *err)
{
    struct sbx_object_request request = {path, .access = READ_CONTROL};
    struct sbx_object unused;
    if (!object)
        object = &unused;
    return sbx_object_open(arena, &request, object, err) &&
           sbx_object_read(arena, object, descriptor, err);
}

static const char *acl_text(struct sbx_arena *arena, const struct sbx_acl *acl)
{
    struct sbx_strings entries = {0};
    for (size_t i = 0; i < acl->count; i++)
        sbx_strings_add(arena, &entries, sbx_ace_text(arena, &acl->items[i]));
    return sbx_join(arena, entries, "");
}

static bool read_back(struct sbx_arena *arena, const struct sbx_object *object,
                      const struct sbx_acl *expected, const struct sbx_sid *owner,
                      struct sbx_error *err)
{
    struct sbx_descriptor stored;
    if (!sbx_object_read(arena, object, &stored, err))
        return false;
    if (stored.has_dacl && sbx_acls_are_equivalent(&stored.dacl, expected) &&
        (!owner || sbx_sid_equal(&stored.owner, owner)))
        return true;
    sbx_fail(err,
             "the read-back of the ACL of %s failed: the system did not store what was set, but %s",
             object->path, acl_text(arena, &stored.dacl));
    return sbx_advise(err, "workspace.acls", "Use a folder on a local NTFS or ReFS volume.");
}

bool sbx_object_read_back(struct sbx_arena *arena, const struct sbx_object *object,
                          const struct sbx_acl *expected, struct sbx_error *err)
{
    return read_back(arena, object, expected, NULL, err);
}

bool sbx_object_write(struct sbx_arena *arena, const struct sbx_object *object,
                      const struct sbx_descriptor *descriptor, bool with_owner,
                      struct sbx_error *err)
{
    struct sbx_descriptor wish = *descriptor;
    /* Without the request, the system drops the flag. */
    if (wish.control & SBX_SE_DACL_AUTO_INHERITED)
        wish.control |= SBX_SE_DACL_AUTO_INHERIT_REQ;
    struct sbx_buffer bytes;
    struct sbx_error cause;
    if (!sbx_descriptor_write(arena, &wish, &bytes, &cause))
        return sbx_fail(err, "cannot change the ACL of %s: %s", object->path, cause.message);
    struct sbx_object writable;
    if (!sbx_object_reopen(arena, object, READ_CONTROL | WRITE_DAC | (with_owner ? WRITE_OWNER : 0),
                           &writable, err))
        return false;
    NTSTATUS status = NtSetSecurityObject(
        writable.handle, DACL_SECURITY_INFORMATION | (with_owner ? OWNER_SECURITY_INFORMATION : 0),
        bytes.data);
    if (status < 0)
        return sbx_fail_native(err, error_of(status), "cannot change the ACL of %s", object->path);
    return read_back(arena, &writable, &wish.dacl, with_owner ? &wish.owner : NULL, err);
}
