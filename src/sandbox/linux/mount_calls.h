/* The kernel's mount calls, by descriptor. Each sets errno, and the arena owns what it opens. */
#ifndef SBX_SANDBOX_LINUX_MOUNT_CALLS_H
#define SBX_SANDBOX_LINUX_MOUNT_CALLS_H

#include "base/arena.h"

#include <stdbool.h>
#include <sys/mount.h>

/* These two return a mount that is not attached yet, or -1. `limits` are MOUNT_ATTR_ flags. */
int sbx_mount_copy(struct sbx_arena *arena, int at, const char *path, unsigned limits);
/* `option` may be NULL. */
int sbx_mount_new(struct sbx_arena *arena, const char *type, const char *option, const char *value,
                  unsigned limits);

/* `mount` may be -1, from a call that failed. An empty path means `at` itself. */
bool sbx_mount_attach(int mount, int at, const char *path);

/* Changes the mount at the path, and all below it. */
bool sbx_mount_change(int at, const char *path, struct mount_attr change);

#endif
