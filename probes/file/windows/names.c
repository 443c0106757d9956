#include "file/windows/verbs.h"

#include "base/windows/link.h"

#include <string.h>
#include <wchar.h>

bool file_delete(struct probe *probe, const char *const *args)
{
    const wchar_t *path = file_name(probe, args[0]);
    const DWORD folder_link = FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT;
    DWORD attributes = GetFileAttributesW(path);
    if (attributes != INVALID_FILE_ATTRIBUTES && (attributes & folder_link) == folder_link)
        return file_rmdir(probe, args);
    return probe_call(probe, "DeleteFileW", DeleteFileW(path));
}

bool file_delete_on_close(struct probe *probe, const char *const *args)
{
    HANDLE file = file_open(probe, args[0], DELETE, OPEN_EXISTING, FILE_FLAG_DELETE_ON_CLOSE);
    return file && file_done(file, true);
}

bool file_delete_posix(struct probe *probe, const char *const *args)
{
    const FILE_INFO_BY_HANDLE_CLASS disposition_ex = (FILE_INFO_BY_HANDLE_CLASS)21;
    DWORD delete_at_once = 0x1 | 0x2;
    HANDLE file = file_open(probe, args[0], DELETE, OPEN_EXISTING, 0);
    if (!file)
        return false;
    /* The open was the access check; what fails now is a volume that lacks the class. */
    return file_done(file, SetFileInformationByHandle(file, disposition_ex, &delete_at_once,
                                                      sizeof delete_at_once) ||
                               probe_unsupported(probe, "FileDispositionInfoEx", GetLastError()));
}

bool file_mkdir(struct probe *probe, const char *const *args)
{
    return probe_call(probe, "CreateDirectoryW", CreateDirectoryW(file_name(probe, args[0]), NULL));
}

bool file_rmdir(struct probe *probe, const char *const *args)
{
    return probe_call(probe, "RemoveDirectoryW", RemoveDirectoryW(file_name(probe, args[0])));
}

bool file_rename(struct probe *probe, const char *const *args)
{
    const wchar_t *from = file_name(probe, args[0]);
    return probe_call(probe, "MoveFileExW",
                      MoveFileExW(from, file_name(probe, args[1]), MOVEFILE_REPLACE_EXISTING));
}

bool file_rename_by_handle(struct probe *probe, const char *const *args)
{
    HANDLE file = file_open(probe, args[0], DELETE, OPEN_EXISTING, 0);
    const wchar_t *to = file_name(probe, args[1]);
    size_t name_size = wcslen(to) * sizeof *to;
    FILE_RENAME_INFO *info = sbx_alloc(probe->arena, sizeof *info + name_size, 1);
    info->ReplaceIfExists = TRUE;
    info->FileNameLength = (DWORD)name_size;
    memcpy((BYTE *)info + offsetof(FILE_RENAME_INFO, FileName), to, name_size);
    return file &&
           file_done(file,
                     probe_call(probe, "FileRenameInfo",
                                SetFileInformationByHandle(file, FileRenameInfo, info,
                                                           (DWORD)(sizeof *info + name_size))));
}

/* How editors save on Windows. */
bool file_swap(struct probe *probe, const char *const *args)
{
    const wchar_t *replaced = file_name(probe, args[1]);
    return probe_call(probe, "ReplaceFileW",
                      ReplaceFileW(replaced, file_name(probe, args[0]), NULL,
                                   REPLACEFILE_IGNORE_MERGE_ERRORS, NULL, NULL));
}

bool file_copy(struct probe *probe, const char *const *args)
{
    const wchar_t *from = file_name(probe, args[0]);
    return probe_call(probe, "CopyFileW", CopyFileW(from, file_name(probe, args[1]), FALSE));
}

bool file_symlink(struct probe *probe, const char *const *args)
{
    probe_look(probe, args[0]);
    return probe_code(probe, "CreateSymbolicLinkW",
                      sbx_symlink_make(probe->arena, args[1], args[0]));
}

bool file_hardlink(struct probe *probe, const char *const *args)
{
    const wchar_t *target = file_name(probe, args[0]);
    return probe_call(probe, "CreateHardLinkW",
                      CreateHardLinkW(file_name(probe, args[1]), target, NULL));
}

bool file_junction(struct probe *probe, const char *const *args)
{
    probe_look(probe, args[0]);
    return probe_code(probe, "FSCTL_SET_REPARSE_POINT",
                      sbx_junction_make(probe->arena, args[1], args[0]));
}
