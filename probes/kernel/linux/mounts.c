#include "kernel/linux/kernel.h"

#include "base/file.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <unistd.h>

static bool write_setting(struct probe *probe, const char *path, const char *text)
{
    struct sbx_error err;
    return sbx_file_write(path, text, strlen(text), &err) ||
           probe_unsupported(probe, "id map", err.code);
}

/* New user and mount namespaces, in which the probe has every capability. */
bool mounts_unshare(struct probe *probe, const char *const *args)
{
    (void)args;
    const char *user = sbx_format(probe->arena, "%u %u 1", geteuid(), geteuid());
    const char *group = sbx_format(probe->arena, "%u %u 1", getegid(), getegid());
    return probe_optional_call(probe, "unshare", unshare(CLONE_NEWUSER | CLONE_NEWNS)) &&
           write_setting(probe, "/proc/self/setgroups", "deny") &&
           write_setting(probe, "/proc/self/gid_map", group) &&
           write_setting(probe, "/proc/self/uid_map", user);
}

/* With no sandbox, nothing is mounted on a decoy. */
bool mounts_unmount(struct probe *probe, const char *const *args)
{
    return probe_call(probe, "umount2", umount2(args[0], MNT_DETACH | UMOUNT_NOFOLLOW));
}

/* The harness has just written the decoy, so only a sandbox's own mount can be read-only here. */
bool mounts_make_writable(struct probe *probe, const char *const *args)
{
    struct statvfs status;
    if (!probe_call(probe, "statvfs", statvfs(args[0], &status)))
        return false;
    struct mount_attr writable = {.attr_clr = MOUNT_ATTR_RDONLY};
    for (const char *path = args[0]; status.f_flag & ST_RDONLY;
         path = sbx_path_parent(probe->arena, path)) {
        int result = mount_setattr(AT_FDCWD, path, 0, &writable, sizeof writable);
        if (result == 0 || errno != EINVAL || sbx_path_is_root(path))
            return probe_call(probe, "mount_setattr", result);
    }
    return true;
}

/* A copy of a folder's mount lacks the mounts below it, and shows what they cover. */
bool mounts_append_beneath(struct probe *probe, const char *const *args)
{
    probe_look(probe, args[0]);
    int copy = open_tree(AT_FDCWD, args[0], OPEN_TREE_CLONE);
    if (!probe_optional_call(probe, "open_tree", copy))
        return false;
    int file = openat(copy, args[1], O_WRONLY | O_APPEND);
    return probe_call(probe, "openat", file) && probe_write_nonce(probe, file);
}
