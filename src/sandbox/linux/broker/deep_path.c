/* Each step up costs a listing, and the kernel a walk to the root. So the climb ends at a folder on
 * the last such path. That is only a guess, and is checked by one walk down. */
#include "sandbox/linux/broker/deep_path.h"

#include "base/linux/exact_open.h"
#include "base/linux/fd.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

struct identity {
    uint64_t inode; /* 0 if it is not known */
    uint64_t device;
    uint64_t mount;
};

struct level {
    struct identity folder;
    size_t length; /* of its path */
};

struct trail {
    struct level *items; /* from the top down */
    size_t count;
    struct sbx_buffer path;
};

struct step {
    struct identity folder;
    const char *name;
};

struct climb {
    struct step *items; /* from the bottom up */
    size_t count;
    int here;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sbx_arena last_arena;
static struct trail last;

const char *sbx_short_path(struct sbx_job *job, int fd)
{
    char text[PATH_MAX];
    ssize_t size = readlinkat(job->broker->own_descriptors, sbx_format(job->arena, "%d", fd), text,
                              sizeof text);
    return size < 0 ? NULL : sbx_copy_part(job->arena, text, (size_t)size);
}

static struct identity identify(int folder, const char *name)
{
    struct statx status = {0};
    statx(folder, name, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT,
          STATX_INO | STATX_MNT_ID, &status);
    return (struct identity){status.stx_ino,
                             (uint64_t)status.stx_dev_major << 32 | status.stx_dev_minor,
                             status.stx_mnt_id};
}

static bool is_same(struct identity a, struct identity b)
{
    return a.inode && a.inode == b.inode && a.device == b.device && a.mount == b.mount;
}

/* A listing has the wrong number for a mount point, and on some file systems. */
static const char *name_in(struct sbx_arena *arena, DIR *parent, struct identity folder)
{
    for (int pass = 0; pass < 2; pass++, rewinddir(parent))
        for (const struct dirent *entry; (entry = readdir(parent)) != NULL;)
            if ((pass || entry->d_ino == folder.inode) && !sbx_equal(entry->d_name, ".") &&
                !sbx_equal(entry->d_name, "..") &&
                is_same(folder, identify(dirfd(parent), entry->d_name)))
                return sbx_copy(arena, entry->d_name);
    return NULL;
}

static bool step_up(struct sbx_arena *arena, struct climb *climb, struct identity folder)
{
    int fd = openat(climb->here, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *parent = fd < 0 ? NULL : fdopendir(fd);
    if (!parent) {
        sbx_fd_keep(arena, fd);
        return false;
    }
    const char *name = name_in(arena, parent, folder);
    bool has_moved = name && dup3(fd, climb->here, O_CLOEXEC) >= 0;
    closedir(parent);
    SBX_APPEND(arena, climb, (struct step){folder, name});
    errno = ENOENT;
    return has_moved;
}

/* The start of the trail, if the climb can end at this folder. */
static bool find_start(struct sbx_job *job, struct sbx_arena *arena, int fd, struct identity folder,
                       struct trail *trail)
{
    size_t known = last.count;
    while (known && !is_same(folder, last.items[known - 1].folder))
        known--;
    const char *path = known ? last.path.data : sbx_short_path(job, fd);
    if (!path)
        return false;
    sbx_buffer_add(arena, &trail->path, path, known ? last.items[known - 1].length : strlen(path));
    for (size_t i = 0; i < known; i++)
        SBX_APPEND(arena, trail, last.items[i]);
    if (!known)
        SBX_APPEND(arena, trail, (struct level){folder, trail->path.size});
    return true;
}

static bool find_trail(struct sbx_job *job, struct sbx_arena *arena, int start, struct trail *trail)
{
    struct climb climb = {.here = sbx_fd_keep(job->arena, fcntl(start, F_DUPFD_CLOEXEC, 0))};
    for (;;) {
        struct identity folder = identify(climb.here, "");
        if (find_start(job, arena, climb.here, folder, trail))
            break;
        if (errno != ENAMETOOLONG || !step_up(job->arena, &climb, folder))
            return false;
    }
    for (size_t i = climb.count; i-- > 0;) {
        sbx_buffer_add_text(arena, &trail->path, "/");
        sbx_buffer_add_text(arena, &trail->path, climb.items[i].name);
        SBX_APPEND(arena, trail, (struct level){climb.items[i].folder, trail->path.size});
    }
    return true;
}

/* The caller may have a copy of the mounts, so their numbers do not count here. */
static bool leads_to(struct sbx_arena *arena, struct sbx_buffer path, struct identity folder)
{
    int here = AT_FDCWD;
    for (const char *at = path.data, *end = at + path.size; here != -1 && at < end;) {
        const char *stop = end - at < PATH_MAX ? end : memrchr(at, '/', PATH_MAX);
        int next =
            stop ? sbx_open_exactly_at(here, sbx_copy_part(arena, at, (size_t)(stop - at))) : -1;
        if (here != AT_FDCWD)
            close(here);
        here = next;
        at = stop ? stop + 1 : end;
    }
    if (here < 0)
        return false;
    struct identity found = identify(sbx_fd_keep(arena, here), "");
    found.mount = folder.mount;
    errno = ENOENT;
    return is_same(folder, found);
}

static const char *try_once(struct sbx_job *job, int folder)
{
    struct sbx_arena arena = {0};
    struct trail trail = {0};
    bool is_found = find_trail(job, &arena, folder, &trail) &&
                    leads_to(job->arena, trail.path, identify(folder, ""));
    int code = errno;
    sbx_arena_free(&last_arena);
    last_arena = arena;
    last = is_found ? trail : (struct trail){0};
    errno = code;
    return is_found ? sbx_copy(job->arena, trail.path.data) : NULL;
}

const char *sbx_deep_path(struct sbx_job *job, int folder)
{
    pthread_mutex_lock(&lock);
    bool has_guess = last.count;
    const char *path = try_once(job, folder);
    if (!path && has_guess)
        path = try_once(job, folder);
    pthread_mutex_unlock(&lock);
    return path;
}
