#ifndef SBX_SANDBOX_LINUX_ALIASES_H
#define SBX_SANDBOX_LINUX_ALIASES_H

#include "base/text.h"

struct sbx_host_mounts {
    struct sbx_host_mount *items;
    size_t count;
};

struct sbx_host_mounts sbx_host_mounts_read(struct sbx_arena *arena);

/* A file system can be mounted twice, as WSL and ostree systems do with the one that holds the
 * home folders. Returns each other place where a path, or a part of it, appears. */
struct sbx_strings sbx_mount_aliases(struct sbx_arena *arena, struct sbx_host_mounts mounts,
                                     const char *path);

#endif
