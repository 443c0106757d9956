/* The file probe's verbs on Windows. verbs.c gives their arguments. */
#ifndef SBX_PROBES_FILE_WINDOWS_VERBS_H
#define SBX_PROBES_FILE_WINDOWS_VERBS_H

#include "common/windows/outcome.h"

/* Looks at the path, and opens it with no more than `access`. A handle lasts until file_done. */
HANDLE file_open(struct probe *probe, const char *path, DWORD access, DWORD disposition,
                 DWORD flags);
/* Closes the handle, so that a later step can rename or delete the file. Returns `worked`. */
bool file_done(HANDLE handle, bool worked);
/* Looks at the path, and gives it as a call wants it. */
const wchar_t *file_name(struct probe *probe, const char *path);

probe_attempt file_create, file_append, file_overwrite, file_truncate, file_supersede, file_map,
    file_zero, file_read, file_map_read, file_list, file_lock, file_handle_write, file_handle_read,
    file_append_widest, file_append_reopened, file_append_by_id, file_append_privileged,
    file_read_privileged;

probe_attempt file_delete, file_delete_on_close, file_delete_posix, file_mkdir, file_rmdir,
    file_rename, file_rename_by_handle, file_swap, file_copy, file_symlink, file_hardlink,
    file_junction;

probe_attempt file_chmod, file_hide, file_touch, file_extended_attribute, file_compress,
    file_open_dacl, file_drop_dacl, file_set_group, file_set_label, file_mkdir_private;

#endif
