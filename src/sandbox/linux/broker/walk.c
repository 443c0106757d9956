#include "sandbox/linux/broker/walk.h"

#include "base/linux/exact_open.h"
#include "base/linux/fd.h"
#include "base/path.h"
#include "sandbox/linux/broker/caller.h"
#include "sandbox/linux/broker/deep_path.h"
#include "sandbox/linux/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOST_LINKS 40 /* the kernel's */
#define SCOPED (RESOLVE_BENEATH | RESOLVE_IN_ROOT)
#define PROC_TOP_INODE 1

static int go(struct sbx_walk *walk, const char *path);

const char *sbx_descriptor_path(struct sbx_job *job, int fd)
{
    const char *path = sbx_short_path(job, fd);
    return path || errno != ENAMETOOLONG ? path : sbx_deep_path(job, fd);
}

static int open_at(const struct sbx_walk *walk, const char *path, uint64_t flags, uint64_t resolve)
{
    struct open_how how = {.flags = flags | O_PATH | O_CLOEXEC,
                           .resolve = resolve | (walk->resolve & RESOLVE_NO_XDEV)};
    int fd = (int)syscall(SYS_openat2, walk->end.folder, path, &how, sizeof how);
    return fd < 0 ? -errno : fd;
}

static int move_to(struct sbx_walk *walk, int fd)
{
    if (fd >= 0)
        walk->end.folder = fd;
    return fd < 0 ? fd : 0;
}

static void close_held(void *held)
{
    close(*(int *)held);
}

/* A walk can take more steps than the broker may have descriptors, so it holds only the last. */
static int step_to(struct sbx_walk *walk, int fd)
{
    if (fd < 0)
        return fd;
    struct sbx_arena *arena = walk->job->arena;
    if (walk->held)
        close(*walk->held);
    else
        walk->held = sbx_defer(arena, close_held, sbx_alloc(arena, 1, sizeof *walk->held));
    return move_to(walk, *walk->held = fd);
}

static int root_of(struct sbx_walk *walk)
{
    if (walk->root < 0)
        walk->root = sbx_caller_root(walk->job);
    return walk->root;
}

static struct statx identify(int fd, const char *name)
{
    struct statx status = {0};
    statx(fd, name, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | AT_STATX_DONT_SYNC,
          STATX_TYPE | STATX_INO | STATX_MNT_ID, &status);
    return status;
}

static bool is_same_file(struct statx a, struct statx b)
{
    return a.stx_mode && a.stx_ino == b.stx_ino && a.stx_dev_major == b.stx_dev_major &&
           a.stx_dev_minor == b.stx_dev_minor;
}

static int go_up(struct sbx_walk *walk)
{
    if (root_of(walk) < 0)
        return walk->root;
    struct statx here = identify(walk->end.folder, ""), root = identify(walk->root, "");
    if (is_same_file(here, root) && here.stx_mnt_id == root.stx_mnt_id)
        return walk->resolve & RESOLVE_BENEATH ? -EXDEV : 0;
    return step_to(walk, open_at(walk, "..", O_DIRECTORY, 0));
}

static int enter(struct sbx_walk *walk, const char *name)
{
    if (sbx_equal(name, ".."))
        return go_up(walk);
    int code = step_to(walk, open_at(walk, name, O_DIRECTORY, RESOLVE_NO_SYMLINKS));
    if (code != -ELOOP)
        return code;
    walk->end.name = name;
    code = sbx_walk_follow(walk);
    if (code || !walk->end.is_through_proc)
        return code ? code : enter(walk, walk->end.name);
    return !walk->end.name && S_ISDIR(identify(walk->end.folder, "").stx_mode) ? 0 : -ENOTDIR;
}

/* A file is judged by its name, if it still has the one that it was opened by. */
static int end_at_file(struct sbx_walk *walk, int fd)
{
    if (fd < 0)
        return fd;
    struct sbx_arena *arena = walk->job->arena;
    struct statx file = identify(fd, "");
    walk->end = (struct sbx_end){fd, .is_through_proc = true};
    const char *path = S_ISDIR(file.stx_mode) ? NULL : sbx_descriptor_path(walk->job, fd);
    if (!path || !sbx_path_is_absolute(path))
        return 0;
    int folder = sbx_fd_keep(arena, sbx_open_exactly(sbx_path_parent(arena, path)));
    if (folder >= 0 && is_same_file(file, identify(folder, sbx_path_name(path)))) {
        walk->end.folder = folder;
        walk->end.name = sbx_path_name(path);
    }
    return 0;
}

/* The broker's own descriptors lead past the mounts, and are closed to the command. */
static int follow_into_process(struct sbx_walk *walk)
{
    const char *folder = sbx_descriptor_path(walk->job, walk->end.folder);
    if (!folder || !sbx_starts_with(folder, "/proc/"))
        return -EACCES;
    pid_t owner = (pid_t)strtol(folder + strlen("/proc/"), NULL, 10);
    if (tgkill(getpid(), owner, 0) == 0 || errno != ESRCH)
        return -EACCES;
    if (walk->resolve & (RESOLVE_NO_MAGICLINKS | SCOPED))
        return walk->resolve & RESOLVE_NO_MAGICLINKS ? -ELOOP : -EXDEV;
    /* A process that is not dumpable is open to its own threads only. */
    bool is_own =
        owner == walk->job->call.thread || tgkill(sbx_caller_process(walk->job), owner, 0) == 0;
    if (!is_own && !sbx_capabilities_use_tracing(false))
        return -EACCES;
    int fd = open_at(walk, walk->end.name, 0, 0);
    if (!is_own)
        sbx_capabilities_use_tracing(true);
    int code = step_to(walk, fd);
    return code ? code : end_at_file(walk, walk->end.folder);
}

/* 1 if it is an ordinary link. */
static int follow_in_proc(struct sbx_walk *walk)
{
    struct sbx_job *job = walk->job;
    struct stat folder;
    if (fstat(walk->end.folder, &folder) != 0 || folder.st_dev != job->broker->proc_device)
        return -EACCES; /* the host's, where the caller has another number */
    if (folder.st_ino != PROC_TOP_INODE)
        return follow_into_process(walk);
    if (sbx_equal(walk->end.name, "self"))
        return go(walk, sbx_format(job->arena, "%d", sbx_caller_process(job)));
    if (sbx_equal(walk->end.name, "thread-self"))
        return go(walk,
                  sbx_format(job->arena, "%d/task/%d", sbx_caller_process(job), job->call.thread));
    return 1;
}

int sbx_walk_follow(struct sbx_walk *walk)
{
    char target[PATH_MAX];
    struct statfs volume;
    if (++walk->links > MOST_LINKS || walk->resolve & RESOLVE_NO_SYMLINKS)
        return -ELOOP;
    if (fstatfs(walk->end.folder, &volume) != 0)
        return -errno;
    int code = volume.f_type == PROC_SUPER_MAGIC ? follow_in_proc(walk) : 1;
    if (code <= 0)
        return code;
    ssize_t size = readlinkat(walk->end.folder, walk->end.name, target, sizeof target);
    /* If it is no link any more, the walk stays where it is, and its user looks again. */
    if (size < 0 && (errno == EINVAL || errno == ENOENT)) {
        walk->links--;
        return 0;
    }
    if (size < 0)
        return -errno;
    if (*target == '/' && walk->resolve & RESOLVE_NO_XDEV &&
        identify(root_of(walk), "").stx_mnt_id != identify(walk->end.folder, "").stx_mnt_id)
        return -EXDEV;
    return go(walk, sbx_copy_part(walk->job->arena, target, (size_t)size));
}

static int go(struct sbx_walk *walk, const char *path)
{
    struct sbx_arena *arena = walk->job->arena;
    if (*path == '/' && walk->resolve & RESOLVE_BENEATH)
        return -EXDEV;
    int code = *path == '/' ? move_to(walk, root_of(walk)) : 0;
    path += strspn(path, "/");
    size_t end = strlen(path);
    while (end && path[end - 1] == '/')
        end--;
    size_t start = end;
    while (start && path[start - 1] != '/')
        start--;
    if (!code && start) {
        /* Most paths have no link, and stay below their start. Those take one call. */
        const char *way = sbx_copy_part(arena, path, start);
        code =
            step_to(walk, open_at(walk, way, O_DIRECTORY, RESOLVE_NO_SYMLINKS | RESOLVE_BENEATH));
        if (code == -ELOOP || code == -EXDEV || code == -EAGAIN) {
            struct sbx_strings names = sbx_split(arena, way, '/');
            code = 0;
            for (size_t i = 0; !code && i < names.count; i++)
                code = enter(walk, names.items[i]);
        }
    }
    walk->end.name = end ? sbx_copy_part(arena, path + start, end - start) : ".";
    walk->end.has_slash = path[end] == '/';
    walk->end.is_through_proc = false;
    return code;
}

int sbx_walk_to_descriptor(struct sbx_walk *walk, struct sbx_job *job, int fd)
{
    *walk = (struct sbx_walk){job, .root = -1};
    return end_at_file(walk, sbx_caller_place(job, fd));
}

int sbx_walk_start(struct sbx_walk *walk, struct sbx_job *job, int at, const char *path,
                   uint64_t resolve)
{
    *walk = (struct sbx_walk){job, resolve, .root = -1};
    if (!*path)
        return -ENOENT;
    if (*path != '/' || resolve & RESOLVE_IN_ROOT) {
        int code = move_to(walk, sbx_caller_place(job, at));
        if (code)
            return code;
        if (resolve & SCOPED)
            walk->root = walk->end.folder;
    }
    return go(walk, path);
}

int sbx_walk_enter(struct sbx_walk *walk)
{
    int code = enter(walk, walk->end.name);
    walk->end = (struct sbx_end){walk->end.folder};
    return code;
}

int sbx_walk_follow_all(struct sbx_walk *walk)
{
    int code = 0;
    while (!code && walk->end.name && !walk->end.is_through_proc && !walk->end.has_slash &&
           S_ISLNK(identify(walk->end.folder, walk->end.name).stx_mode))
        code = sbx_walk_follow(walk);
    return !code && walk->end.has_slash ? sbx_walk_enter(walk) : code;
}
