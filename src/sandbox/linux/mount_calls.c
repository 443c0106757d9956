#include "sandbox/linux/mount_calls.h"

#include "base/linux/fd.h"

#include <fcntl.h>

int sbx_mount_copy(struct sbx_arena *arena, int at, const char *path, unsigned limits)
{
    const unsigned flags =
        OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW;
    int mount = sbx_fd_keep(arena, open_tree(at, path, flags));
    return mount >= 0 && sbx_mount_change(mount, "", (struct mount_attr){.attr_set = limits})
               ? mount
               : -1;
}

int sbx_mount_new(struct sbx_arena *arena, const char *type, const char *option, const char *value,
                  unsigned limits)
{
    int context = sbx_fd_keep(arena, fsopen(type, FSOPEN_CLOEXEC));
    if (context < 0 || (option && fsconfig(context, FSCONFIG_SET_STRING, option, value, 0) != 0) ||
        fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
        return -1;
    return sbx_fd_keep(arena, fsmount(context, FSMOUNT_CLOEXEC, limits | MOUNT_ATTR_NOSUID));
}

bool sbx_mount_attach(int mount, int at, const char *path)
{
    return mount >= 0 &&
           move_mount(mount, "", at, path, MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0;
}

bool sbx_mount_change(int at, const char *path, struct mount_attr change)
{
    return mount_setattr(at, path, AT_RECURSIVE | AT_EMPTY_PATH, &change, sizeof change) == 0;
}
