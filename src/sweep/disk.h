/* What the sweep needs of a file system. Per OS. Paths are resolved but for their last name. */
#ifndef SBX_SWEEP_DISK_H
#define SBX_SWEEP_DISK_H

#include "base/error.h"

/* Nanoseconds since 1970, and never later than the time that a file made next would get. */
uint64_t sbx_disk_now(void);

enum sbx_origin {
    SBX_ORIGIN_BEFORE,  /* untouched since before the run */
    SBX_ORIGIN_DURING,  /* or it cannot be told */
    SBX_ORIGIN_ANOTHER, /* made after the run, or by a user whom the command cannot be */
};
enum sbx_origin sbx_disk_origin(const char *path, uint64_t start, uint64_t end);

/* Whether this is a regular file with no hard link. A second name would stay writable when the
 * next launch protects the first. */
bool sbx_disk_is_single_file(const char *path);

/* Gives the owner back the rights to a folder that the command took away, until `arena` is freed.
 * False if that changes nothing. */
bool sbx_disk_unlock(struct sbx_arena *arena, const char *folder);

/* Gives an entry another name in its folder. Replaces nothing, and follows no link. */
bool sbx_disk_rename(const char *path, const char *name, struct sbx_error *err);

#endif
