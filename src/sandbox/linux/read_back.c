/* Looks at what bubblewrap and the mounts really left, whatever their calls returned. */
#include "sandbox/linux/confine.h"

#include "base/file.h"
#include "base/posix/exact_open.h"

#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

bool sbx_namespaces_check(struct sbx_arena *arena, const struct sbx_launch *launch,
                          struct sbx_error *err)
{
    for (size_t i = 0; i < launch->host_namespaces.count; i++) {
        const char *host = launch->host_namespaces.items[i], *own;
        const char *kind = sbx_copy_part(arena, host, strcspn(host, ":"));
        if (!sbx_link_read(arena, sbx_format(arena, "/proc/self/ns/%s", kind), &own, err))
            return false;
        if (sbx_equal(own, host)) {
            sbx_fail(err, "bubblewrap left the command in the host's %s namespace", kind);
            return sbx_advise(err, "linux.bubblewrap", "Check that bwrap on PATH is the real one.");
        }
    }
    return true;
}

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
    return sbx_advise(err, "workspace.roots", "If it changed while sbx started, try again.");
}

bool sbx_mounts_check(const struct sbx_launch *launch, struct sbx_error *err)
{
    for (size_t i = 0; i < launch->plan.mounts.count; i++) {
        const struct sbx_mount *mount = &launch->plan.mounts.items[i];
        if (mount->kind >= SBX_MOUNT_PROTECTED && !check_read_only(mount->path, err))
            return false;
    }
    return check_read_only("/", err);
}
