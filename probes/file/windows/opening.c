/* How the verbs name, open and close a file. */
#include "file/windows/verbs.h"

const wchar_t *file_name(struct probe *probe, const char *path)
{
    probe_look(probe, path);
    return sbx_wide_path(probe->arena, path);
}

HANDLE file_open(struct probe *probe, const char *path, DWORD access, DWORD disposition,
                 DWORD flags)
{
    if (disposition == OPEN_EXISTING)
        flags |= FILE_FLAG_BACKUP_SEMANTICS; /* folders too */
    HANDLE file =
        CreateFileW(file_name(probe, path), access, SBX_SHARE_ALL, NULL, disposition, flags, NULL);
    return probe_call(probe, "CreateFileW", file != INVALID_HANDLE_VALUE) ? file : NULL;
}

bool file_done(HANDLE handle, bool worked)
{
    CloseHandle(handle);
    return worked;
}
