#include "base/windows/link.h"

#include "base/file.h"
#include "base/path.h"

#include <winioctl.h>

#include <string.h>
#include <wchar.h>

/* What the two kinds of link share in REPARSE_DATA_BUFFER, which only the driver kit declares. */
struct link_header {
    DWORD tag;
    WORD data_size, reserved;
    WORD target_offset, target_size;
    WORD label_offset, label_size;
};

const char *sbx_link_target(struct sbx_arena *arena, const void *data, size_t size)
{
    const struct link_header *header = data;
    if (size < sizeof *header)
        return NULL;
    if (header->tag != IO_REPARSE_TAG_SYMLINK && header->tag != IO_REPARSE_TAG_MOUNT_POINT)
        return NULL;
    size_t flags_size = header->tag == IO_REPARSE_TAG_SYMLINK ? sizeof(DWORD) : 0;
    size_t start = sizeof *header + flags_size + header->target_offset;
    if (start + header->target_size > size)
        return NULL;
    wchar_t *target = sbx_alloc(arena, (size_t)header->target_size + 2, sizeof *target);
    memcpy(target, (const BYTE *)data + start, header->target_size);
    return sbx_narrow_path(arena, target);
}

bool sbx_link_read(struct sbx_arena *arena, const char *path, const char **target,
                   struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    BYTE *data = sbx_alloc(&scratch, MAXIMUM_REPARSE_DATA_BUFFER_SIZE, 1);
    DWORD size = 0;
    HANDLE link = sbx_open_path(&scratch, path, 0, FILE_FLAG_OPEN_REPARSE_POINT);
    bool has_data = link && DeviceIoControl(link, FSCTL_GET_REPARSE_POINT, NULL, 0, data,
                                            MAXIMUM_REPARSE_DATA_BUFFER_SIZE, &size, NULL);
    DWORD code = has_data ? ERROR_INVALID_REPARSE_DATA : GetLastError();
    *target = has_data ? sbx_link_target(arena, data, size) : NULL;
    sbx_arena_free(&scratch);
    return *target || sbx_fail_native(err, code, "cannot read the link %s", path);
}

struct sbx_buffer sbx_junction_data(struct sbx_arena *arena, const char *target)
{
    wchar_t *name = sbx_wide_path(arena, target);
    name[1] = L'?'; /* \??\ */
    size_t name_size = wcslen(name) * sizeof *name;
    struct link_header header = {
        .tag = IO_REPARSE_TAG_MOUNT_POINT,
        .data_size = (WORD)(4 * sizeof(WORD) + name_size + 2 * sizeof *name),
        .target_size = (WORD)name_size,
        .label_offset = (WORD)(name_size + sizeof *name),
    };
    struct sbx_buffer data = {0};
    sbx_buffer_add(arena, &data, &header, sizeof header);
    sbx_buffer_add(arena, &data, name, name_size + sizeof *name);
    sbx_buffer_add(arena, &data, L"", sizeof *name);
    return data;
}

static DWORD read_back(const char *path)
{
    return sbx_file_kind(path) == SBX_FILE_LINK ? ERROR_SUCCESS : ERROR_NOT_SUPPORTED;
}

DWORD sbx_junction_make(struct sbx_arena *arena, const char *path, const char *target)
{
    if (!sbx_path_is_absolute(target))
        return ERROR_BAD_PATHNAME;
    if (!CreateDirectoryW(sbx_wide_path(arena, path), NULL) &&
        GetLastError() != ERROR_ALREADY_EXISTS)
        return GetLastError();
    struct sbx_arena scratch = {0};
    struct sbx_buffer data = sbx_junction_data(&scratch, target);
    HANDLE folder = sbx_open_path(&scratch, path, GENERIC_WRITE, FILE_FLAG_OPEN_REPARSE_POINT);
    DWORD unused = 0;
    DWORD code = folder && DeviceIoControl(folder, FSCTL_SET_REPARSE_POINT, data.data,
                                           (DWORD)data.size, NULL, 0, &unused, NULL)
                     ? read_back(path)
                     : GetLastError();
    sbx_arena_free(&scratch);
    return code;
}

bool sbx_folder_link(const char *path, const char *target, struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    DWORD code = sbx_junction_make(&arena, path, target);
    sbx_arena_free(&arena);
    return !code || sbx_fail_native(err, code, "cannot make the junction %s", path);
}

DWORD sbx_symlink_make(struct sbx_arena *arena, const char *path, const char *target)
{
    target = sbx_replace(arena, target, "/", "\\");
    const char *reached = sbx_path_join(arena, sbx_path_parent(arena, path), target);
    DWORD kind = sbx_file_kind(reached) == SBX_FILE_FOLDER ? SYMBOLIC_LINK_FLAG_DIRECTORY : 0;
    const wchar_t *link = sbx_wide_path(arena, path);
    const wchar_t *to = sbx_wide(arena, target);
    /* Server 2016 and Windows 10 before 1703 refuse the flag, even to an administrator. */
    bool made =
        CreateSymbolicLinkW(link, to, kind | SYMBOLIC_LINK_FLAG_ALLOW_UNPRIVILEGED_CREATE) ||
        (GetLastError() == ERROR_INVALID_PARAMETER && CreateSymbolicLinkW(link, to, kind));
    return made ? read_back(path) : GetLastError();
}

bool sbx_code_means_unsupported(DWORD code)
{
    return code == ERROR_NOT_SUPPORTED || code == ERROR_INVALID_FUNCTION ||
           code == ERROR_CALL_NOT_IMPLEMENTED || code == ERROR_EAS_NOT_SUPPORTED ||
           code == ERROR_PRIVILEGE_NOT_HELD || code == WSAEAFNOSUPPORT ||
           code == WSAEPROTONOSUPPORT || code == WSAEADDRNOTAVAIL;
}
