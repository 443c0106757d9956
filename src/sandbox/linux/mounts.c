/* Makes the plan's mounts. bubblewrap could make most of them, but it follows links, cannot mount
 * on one, and reads the whole mount table again for each. */
#include "sandbox/linux/confine.h"

#include "base/file.h"
#include "base/path.h"
#include "base/posix/fd.h"
#include "sandbox/linux/exact_open.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define STAND_INS "/dev/.sbx"
#define EMPTY_FOLDER STAND_INS "/folder"
#define CLOSED_FOLDER STAND_INS "/closed"
#define CLOSED_FILE "/dev/null" /* a device on a nodev mount refuses even root */

/* The helpers below set errno. */

static bool set_attributes(int fd, const char *path, unsigned flags, struct mount_attr attributes)
{
    return mount_setattr(fd, path, flags | AT_EMPTY_PATH, &attributes, sizeof attributes) == 0;
}

static int copy_tree(struct sbx_arena *arena, int at, const char *path, bool read_only)
{
    const unsigned flags =
        OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW;
    struct mount_attr limits = {.attr_set = MOUNT_ATTR_NODEV | (read_only ? MOUNT_ATTR_RDONLY : 0)};
    int tree = sbx_fd_keep(arena, open_tree(at, path, flags));
    return tree >= 0 && set_attributes(tree, "", AT_RECURSIVE, limits) ? tree : -1;
}

static bool attach(int tree, int target)
{
    return tree >= 0 &&
           move_mount(tree, "", target, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0;
}

static int new_tmpfs(struct sbx_arena *arena)
{
    int context = sbx_fd_keep(arena, fsopen("tmpfs", FSOPEN_CLOEXEC));
    if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
        return -1;
    return sbx_fd_keep(arena,
                       fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_NODEV | MOUNT_ATTR_NOSUID));
}

/* Only inside a private temp folder is a mount point missing. */
static int open_or_make(struct sbx_arena *arena, const char *path, mode_t type)
{
    int fd = sbx_open_exactly(path);
    if (fd < 0 && errno == ENOENT) {
        int parent = open_or_make(arena, sbx_path_parent(arena, path), S_IFDIR);
        const char *name = sbx_path_name(path);
        if (parent < 0 || ((S_ISDIR(type) ? mkdirat(parent, name, 0755)
                                          : mknodat(parent, name, S_IFREG | 0644, 0)) != 0 &&
                           errno != EEXIST))
            return -1;
        fd = sbx_open_exactly(path);
    }
    return sbx_fd_keep(arena, fd);
}

static const char *stand_in(enum sbx_mount_kind kind, bool is_folder)
{
    if (kind == SBX_MOUNT_EMPTY)
        return is_folder ? EMPTY_FOLDER : SBX_EMPTY_FILE;
    return is_folder ? CLOSED_FOLDER : CLOSED_FILE;
}

/* `source` is the copy of the host's tree, for a mount that has one. */
static bool make_mount(struct sbx_arena *arena, const struct sbx_mount *mount, int source)
{
    struct stat status;
    if (mount->source) {
        int target =
            fstat(source, &status) == 0 ? open_or_make(arena, mount->path, status.st_mode) : -1;
        return target >= 0 && attach(source, target);
    }
    int target = sbx_fd_keep(arena, sbx_open_exactly(mount->path));
    if (target < 0 || fstat(target, &status) != 0)
        return false;
    if (mount->kind == SBX_MOUNT_PRIVATE)
        return attach(new_tmpfs(arena), target);
    if (mount->kind == SBX_MOUNT_PROTECTED)
        return attach(copy_tree(arena, target, "", true), target);
    return attach(copy_tree(arena, AT_FDCWD, stand_in(mount->kind, S_ISDIR(status.st_mode)), true),
                  target);
}

/* A folder that is a mount point anywhere in the namespace cannot be renamed. These mounts end up
 * hidden under their root's, so that no rename inside the root has to cross one. */
static bool pin(struct sbx_arena *arena, const char *path)
{
    int target = sbx_fd_keep(arena, sbx_open_exactly(path));
    return target >= 0 && attach(copy_tree(arena, AT_FDCWD, EMPTY_FOLDER, true), target);
}

/* Also cuts the tree off from mounts that the host makes later, which would arrive writable. */
static bool take_over_tree(struct sbx_error *err)
{
    struct mount_attr isolated = {.propagation = MS_PRIVATE};
    /* For an ordinary user, bubblewrap's mounts belong to an outer user namespace. */
    if (set_attributes(AT_FDCWD, "/", AT_RECURSIVE, isolated) ||
        (unshare(CLONE_NEWNS) == 0 && set_attributes(AT_FDCWD, "/", AT_RECURSIVE, isolated)))
        return true;
    sbx_fail_native(err, errno, "cannot change mounts inside bubblewrap's user namespace");
    return sbx_advise(err, "linux.namespaces",
                      "AppArmor or a container may be denying capabilities to what bwrap starts.");
}

static bool make_stand_ins(void)
{
    return mkdir(STAND_INS, 0555 | S_IWUSR) == 0 && mkdir(EMPTY_FOLDER, 0555) == 0 &&
           mkdir(CLOSED_FOLDER, 0) == 0 && mknod(SBX_EMPTY_FILE, S_IFREG | 0444, 0) == 0;
}

/* Root owns the files in /proc that set up the whole kernel. Others own only their processes'. */
static bool close_tree(bool is_root)
{
    struct mount_attr closed = {.attr_set = MOUNT_ATTR_RDONLY},
                      reopened = {.attr_clr = MOUNT_ATTR_RDONLY};
    return set_attributes(AT_FDCWD, "/", AT_RECURSIVE, closed) &&
           (is_root || set_attributes(AT_FDCWD, "/proc", 0, reopened));
}

static bool fail_at(struct sbx_error *err, const char *step, const char *path)
{
    sbx_fail_native(err, errno, "cannot %s %s", step, path);
    return sbx_advise(err, "workspace.roots", "If it changed while sbx started, try again.");
}

bool sbx_mounts_apply(struct sbx_arena *arena, const struct sbx_launch *launch,
                      struct sbx_error *err)
{
    const struct sbx_mounts *mounts = &launch->plan.mounts;
    if (!take_over_tree(err))
        return false;
    int *sources = sbx_alloc(arena, mounts->count, sizeof *sources);
    for (size_t i = 0; i < mounts->count; i++) {
        const struct sbx_mount *mount = &mounts->items[i];
        if (!mount->source)
            continue;
        int fd = sbx_fd_keep(arena, sbx_open_exactly(mount->source));
        if (fd < 0 || (sources[i] = copy_tree(arena, fd, "", mount->kind == SBX_MOUNT_VISIBLE)) < 0)
            return fail_at(err, "mount", mount->source);
    }
    if (!make_stand_ins() || !close_tree(launch->settings.is_root))
        return sbx_fail_native(err, errno, "cannot make the host's files read-only");

    struct sbx_arena scratch = {0};
    bool succeeded = true;
    for (size_t i = launch->plan.pins.count; succeeded && i-- > 0; sbx_arena_free(&scratch))
        succeeded = pin(&scratch, launch->plan.pins.items[i]) ||
                    fail_at(err, "pin", launch->plan.pins.items[i]);
    for (size_t i = 0; succeeded && i < mounts->count; i++, sbx_arena_free(&scratch))
        succeeded = make_mount(&scratch, &mounts->items[i], sources[i]) ||
                    fail_at(err, "mount", mounts->items[i].path);
    return succeeded;
}
