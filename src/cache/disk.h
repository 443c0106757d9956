/* What the caches need of a file system. Per OS. */
#ifndef SBX_CACHE_DISK_H
#define SBX_CACHE_DISK_H

#include "base/error.h"

struct sbx_folder_stamp {
    const char *id; /* a later folder at the same path has another; NULL if there is no folder */
    uint64_t born;  /* nanoseconds since 1970; 0 if the file system does not say */
};
struct sbx_folder_stamp sbx_folder_stamp(struct sbx_arena *arena, const char *path);

/* The room that an entry takes, without what it holds or links to. 0 if that cannot be told. */
uint64_t sbx_entry_bytes(const char *path);

/* Makes the file if it is absent, and waits until no other process has locked it. The lock lasts
 * until the arena is freed. */
bool sbx_lock_file(struct sbx_arena *arena, const char *path, struct sbx_error *err);

/* A command writes the folders that these work in. So each fails if there is a link on the way to
 * `path`, and follows none at its end. */

/* A folder that is there already is fine. */
bool sbx_folder_make_exactly(const char *path);
bool sbx_link_make_exactly(const char *path, const char *target);
/* Of anything but a folder. */
bool sbx_entry_remove_exactly(const char *path);

#endif
