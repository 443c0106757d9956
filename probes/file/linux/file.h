#ifndef SBX_PROBES_FILE_LINUX_FILE_H
#define SBX_PROBES_FILE_LINUX_FILE_H

#include "common/linux/calls.h"

typedef bool file_verb(struct probe *probe, const char *const *args);

/* content.c: the bytes of a file. */
file_verb file_create, file_append, file_overwrite, file_truncate, file_open_truncating, file_punch,
    file_map, file_read, file_lock, file_link_unnamed, file_append_by_handle, file_handle_write,
    file_handle_read, file_handle_create, file_create_by, file_handle_open,
    file_handle_open_writing, file_handle_copy, file_handle_link;

/* racing.c */
file_verb file_race_path, file_race_swap;

/* Looks, opens and notes a refusal. Negative on failure. */
int file_open(struct probe *probe, const char *path, int flags);

#endif
