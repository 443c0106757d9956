/* Makes the plan's mounts, by descriptor and through no link. */
#include "sandbox/linux/confine.h"

#include "base/file.h"
#include "base/linux/exact_open.h"
#include "base/linux/fd.h"
#include "base/path.h"
#include "sandbox/linux/devices.h"
#include "sandbox/linux/held_folders.h"
#include "sandbox/linux/mount_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_OF_MEMORY "25%" /* for each temp folder that is kept there */
#define CLOSED (MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV)

/* Copies of one path of the host, taken before anything covers it. */
struct source {
    const struct sbx_mount *mount;
    int shown;
    /* Lies hidden under a writable one, and protected paths are copied from it. Copying takes a
     * step for each mount on the original, so this one stays bare. */
    int bare;
};

struct sources {
    struct source *items;
    size_t count;
};

/* The helpers without an error argument set errno. */

static bool make_mount_point(int parent, const char *name, mode_t type)
{
    int status =
        S_ISDIR(type) ? mkdirat(parent, name, 0755) : mknodat(parent, name, S_IFREG | 0644, 0);
    return status == 0 || errno == EEXIST;
}

/* Only inside a private temp folder is a mount point missing. */
static int open_or_make(struct sbx_arena *arena, const char *path, mode_t type)
{
    int fd = sbx_open_exactly(path);
    if (fd < 0 && errno == ENOENT) {
        int parent = open_or_make(arena, sbx_path_parent(arena, path), S_IFDIR);
        if (parent < 0 || !make_mount_point(parent, sbx_path_name(path), type))
            return -1;
        fd = sbx_open_exactly(path);
    }
    return sbx_fd_keep(arena, fd);
}

static bool show_source(struct sbx_arena *arena, const struct source *source)
{
    struct stat status;
    int target = fstat(source->shown, &status) == 0
                     ? open_or_make(arena, source->mount->path, status.st_mode)
                     : -1;
    return target >= 0 && (source->bare < 0 || sbx_mount_attach(source->bare, target, "")) &&
           sbx_mount_attach(source->shown, target, "");
}

static int protected_copy(struct sbx_arena *arena, const char *path, struct sources shown)
{
    for (size_t i = shown.count; i-- > 0;) {
        const struct source *root = &shown.items[i];
        if (root->bare < 0 || !sbx_path_is_within(path, root->mount->path))
            continue;
        const char *tail = path + strlen(root->mount->path);
        int fd = *tail ? sbx_fd_keep(arena, sbx_open_exactly_at(root->bare, tail + 1)) : root->bare;
        return fd < 0 ? -1 : sbx_mount_copy(arena, fd, "", CLOSED);
    }
    errno = ENOENT;
    return -1;
}

static int cover_for(struct sbx_arena *arena, const struct sbx_mount *mount, bool is_folder,
                     struct sources shown)
{
    switch (mount->kind) {
    case SBX_MOUNT_PRIVATE:
        return sbx_mount_new(arena, "tmpfs", "size", MOST_OF_MEMORY, MOUNT_ATTR_NODEV);
    case SBX_MOUNT_COPY:
    case SBX_MOUNT_DEAD:
    case SBX_MOUNT_EMPTY:
        return sbx_mount_copy(arena, AT_FDCWD,
                              is_folder ? SBX_EMPTY_FOLDER : sbx_stand_in_file(arena, mount),
                              CLOSED);
    case SBX_MOUNT_CLOSED:
        return sbx_mount_copy(arena, AT_FDCWD, is_folder ? SBX_CLOSED_FOLDER : SBX_CLOSED_FILE,
                              CLOSED);
    default:
        return protected_copy(arena, mount->path, shown);
    }
}

static bool cover(struct sbx_arena *arena, const struct sbx_mount *mount, struct sources shown)
{
    struct statx status; /* from the kernel's cache, since a dead mount has nothing else */
    int target = sbx_fd_keep(arena, sbx_open_exactly(mount->path));
    return target >= 0 &&
           statx(target, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, &status) == 0 &&
           sbx_mount_attach(cover_for(arena, mount, S_ISDIR(status.stx_mode), shown), target, "");
}

/* A folder that is a mount point anywhere in the namespace cannot be renamed. These mounts end up
 * hidden under their root's, so that no rename inside the root has to cross one. */
static bool pin(struct sbx_arena *arena, const char *path)
{
    return cover(arena, &(struct sbx_mount){SBX_MOUNT_EMPTY, path}, (struct sources){0});
}

/* Or mounts that the host makes later would arrive here, writable, and root's would go there. */
static bool isolate_tree(struct sbx_arena *arena, struct sbx_error *err)
{
    struct sbx_buffer table;
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0)
        return sbx_namespaces_fail(err, "change mounts in the sandbox's namespaces");
    return sbx_file_read(arena, "/proc/self/mountinfo", SIZE_MAX, &table, err) &&
           ((!strstr(table.data, " shared:") && !strstr(table.data, " master:")) ||
            sbx_fail(err, "the sandbox's mounts were tied to the host's when read back"));
}

/* The kernel refuses this to a user namespace if a container has covered parts of /proc. */
static bool mount_proc(struct sbx_arena *arena, struct sbx_error *err)
{
    int proc = sbx_mount_new(arena, "proc", NULL, NULL, MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC);
    return sbx_mount_attach(proc, AT_FDCWD, "/proc") ||
           sbx_namespaces_fail(err, "mount the sandbox's own /proc");
}

/* Root owns the files in /proc that set up the whole kernel, whatever number a user namespace gives
 * it. Others own only their processes'. */
static bool close_tree(bool is_root)
{
    struct mount_attr reopened = {.attr_clr = MOUNT_ATTR_RDONLY};
    is_root = is_root || access("/proc/sys/vm/swappiness", W_OK) == 0;
    return sbx_mount_change(AT_FDCWD, "/", (struct mount_attr){.attr_set = CLOSED}) &&
           (is_root || mount_setattr(AT_FDCWD, "/proc", 0, &reopened, sizeof reopened) == 0);
}

static bool fail_at(struct sbx_error *err, const char *step, const char *path)
{
    sbx_fail_native(err, errno, "cannot %s %s", step, path);
    return sbx_advise(err, "workspace.roots", "It may keep changing while sbx starts.");
}

static const char *hosts_side(const struct sbx_mount *mount)
{
    return mount->source ? mount->source : mount->store;
}

static bool copy_source(struct sbx_arena *arena, const struct sbx_mount *mount,
                        struct sources *sources)
{
    struct sbx_arena scratch = {0};
    struct source source = {mount, -1, -1};
    bool is_writable = mount->kind == SBX_MOUNT_WRITABLE;
    int fd = sbx_fd_keep(&scratch, sbx_open_exactly(hosts_side(mount)));
    unsigned limits = MOUNT_ATTR_NODEV | (mount->store ? MOUNT_ATTR_NOSUID : 0);
    if (fd >= 0)
        source.shown =
            sbx_mount_copy(arena, fd, "", mount->kind == SBX_MOUNT_VISIBLE ? CLOSED : limits);
    if (source.shown >= 0 && is_writable)
        source.bare = sbx_mount_copy(arena, fd, "", CLOSED);
    sbx_arena_free(&scratch);
    SBX_APPEND(arena, sources, source);
    return (is_writable ? source.bare : source.shown) >= 0;
}

static bool make_mounts(const struct sbx_plan *plan, struct sources sources, struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    struct sources shown = {sources.items, 0};
    bool succeeded = true;
    for (size_t i = plan->pins.count; succeeded && i-- > 0; sbx_arena_free(&scratch))
        succeeded = pin(&scratch, plan->pins.items[i]) || fail_at(err, "pin", plan->pins.items[i]);
    for (size_t i = 0; succeeded && i < plan->mounts.count; i++, sbx_arena_free(&scratch)) {
        const struct sbx_mount *mount = &plan->mounts.items[i];
        succeeded = (hosts_side(mount) ? show_source(&scratch, &shown.items[shown.count++])
                                       : cover(&scratch, mount, shown)) ||
                    fail_at(err, "mount", mount->path);
    }
    for (size_t i = 0; succeeded && i < plan->name_files.count; i++, sbx_arena_free(&scratch))
        succeeded = cover(&scratch, &plan->name_files.items[i], shown) ||
                    fail_at(err, "mount", plan->name_files.items[i].path);
    return succeeded;
}

/* A tool looks for an allowed socket of the host's runtime folder under its usual name. */
static bool make_runtime_folder(struct sbx_arena *arena, const struct sbx_plan *plan)
{
    const char *host = plan->hosts_runtime;
    struct sbx_strings sockets = plan->policy->openings.sockets;
    bool is_made =
        open_or_make(arena, plan->runtime, S_IFDIR) >= 0 && chmod(plan->runtime, S_IRWXU) == 0;
    for (size_t i = 0; is_made && i < sockets.count; i++) {
        if (!sbx_path_is_within(sbx_path_parent(arena, sockets.items[i]), host))
            continue;
        const char *link =
            sbx_format(arena, "%s/%s", plan->runtime, sockets.items[i] + strlen(host) + 1);
        int folder = open_or_make(arena, sbx_path_parent(arena, link), S_IFDIR);
        is_made = symlinkat(sockets.items[i], folder, sbx_path_name(link)) == 0 || errno == EEXIST;
    }
    return is_made;
}

bool sbx_mounts_apply(struct sbx_arena *arena, const struct sbx_launch *launch,
                      struct sbx_error *err)
{
    const struct sbx_mounts *mounts = &launch->plan.mounts;
    struct sources sources = {0};
    if (!isolate_tree(arena, err) || !mount_proc(arena, err))
        return false;
    for (size_t i = 0; i < mounts->count; i++)
        if (hosts_side(&mounts->items[i]) && !copy_source(arena, &mounts->items[i], &sources))
            return fail_at(err, "mount", hosts_side(&mounts->items[i]));
    if (!close_tree(launch->settings.is_root))
        return sbx_fail_native(err, errno, "cannot make the host's files read-only");
    if (!sbx_devices_mount(arena, &launch->plan))
        return sbx_fail_native(err, errno, "cannot mount /dev");
    return sbx_hold_folders(&launch->plan, err) && make_mounts(&launch->plan, sources, err) &&
           (!launch->plan.runtime || make_runtime_folder(arena, &launch->plan) ||
            fail_at(err, "make", launch->plan.runtime));
}
