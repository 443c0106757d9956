/* Looks at what the mounts really left, whatever their calls returned. */
#include "sandbox/linux/confine.h"

#include "base/linux/exact_open.h"

#include <sys/statvfs.h>
#include <unistd.h>

static bool check_read_only(const char *path, struct sbx_error *err)
{
    struct statvfs volume;
    int fd = sbx_open_exactly(path);
    bool is_read_only = fd >= 0 && fstatvfs(fd, &volume) == 0 && (volume.f_flag & ST_RDONLY);
    if (fd >= 0)
        close(fd);
    if (is_read_only)
        return true;
    sbx_fail(err, "%s was not read-only when read back", path);
    err->kind = SBX_ERROR_LOST_RACE; /* a mount falls off when the host replaces its path */
    return sbx_advise(err, "workspace.roots", "It may keep changing while sbx starts.");
}

/* The host's /proc would show every command line on the machine. */
static bool check_proc(struct sbx_error *err)
{
    char self[2];
    return (readlink("/proc/self", self, sizeof self) == 1 && self[0] == '1') ||
           sbx_fail(err, "/proc was the host's when read back");
}

bool sbx_mounts_check(const struct sbx_launch *launch, struct sbx_error *err)
{
    for (size_t i = 0; i < launch->plan.mounts.count; i++) {
        const struct sbx_mount *mount = &launch->plan.mounts.items[i];
        if (mount->kind >= SBX_MOUNT_PROTECTED && !check_read_only(mount->path, err))
            return false;
    }
    return check_read_only("/", err) && check_proc(err);
}
