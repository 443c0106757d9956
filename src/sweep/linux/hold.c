#include "sweep/hold.h"

#include "base/linux/exact_open.h"
#include "base/linux/fd.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define MOST_TRIES 2000 /* a millisecond apart: only a removal stands in the way */
#define NANOSECONDS 1000000000ULL

static int open_parent(struct sbx_arena *scratch, const char *path)
{
    return sbx_fd_keep(scratch, sbx_open_exactly(sbx_path_parent(scratch, path)));
}

static int open_in(int folder, const char *path, int flags)
{
    return openat(folder, sbx_path_name(path), flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0644);
}

/* The file may have been removed between the open and the lock. */
static bool lock(int fd, int kind)
{
    struct stat status;
    if (flock(fd, kind | LOCK_NB) != 0 || fstat(fd, &status) != 0)
        return false;
    errno = S_ISREG(status.st_mode) ? EWOULDBLOCK : EINVAL;
    return S_ISREG(status.st_mode) && status.st_nlink > 0;
}

/* Sets errno, to EWOULDBLOCK if another try may work. */
static int try_to_share(int folder, const char *path, struct sbx_buffer content)
{
    int fd = open_in(folder, path, O_RDWR | O_CREAT | O_EXCL);
    bool is_new = fd >= 0;
    if (!is_new && errno == EEXIST && (fd = open_in(folder, path, O_RDONLY)) < 0 && errno == ENOENT)
        errno = EWOULDBLOCK;
    if (fd < 0 || (lock(fd, LOCK_SH) && (!is_new || sbx_fd_write(fd, content.data, content.size))))
        return fd;
    int code = errno;
    if (is_new)
        unlinkat(folder, sbx_path_name(path), 0);
    close(fd);
    errno = code;
    return -1;
}

bool sbx_hold_share(struct sbx_arena *arena, const char *path, struct sbx_buffer content,
                    struct sbx_hold *hold, struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    int folder = open_parent(&scratch, path), fd = -1;
    for (int tries = 0; folder >= 0 && tries < MOST_TRIES; tries++) {
        if ((fd = try_to_share(folder, path, content)) >= 0 || errno != EWOULDBLOCK)
            break;
        poll(NULL, 0, 1);
    }
    if (fd < 0)
        sbx_fail_native(err, errno, "cannot write %s", path);
    sbx_arena_free(&scratch);
    *hold = (struct sbx_hold){fd < 0 ? NULL : path, sbx_fd_keep(arena, fd)};
    return fd >= 0;
}

bool sbx_hold_seize(struct sbx_arena *arena, const char *path, struct sbx_hold *hold,
                    struct sbx_buffer *content)
{
    int fd = sbx_fd_keep(arena, open_in(open_parent(arena, path), path, O_RDWR));
    *hold = (struct sbx_hold){path, fd};
    *content = (struct sbx_buffer){0};
    return fd >= 0 && lock(fd, LOCK_EX) && sbx_fd_read(arena, fd, SIZE_MAX, content);
}

void sbx_hold_remove(struct sbx_hold hold)
{
    struct sbx_arena scratch = {0};
    struct stat named, held;
    const char *name = sbx_path_name(hold.path);
    int folder = open_parent(&scratch, hold.path);
    if (fstatat(folder, name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
        fstat((int)hold.handle, &held) == 0 && named.st_ino == held.st_ino)
        unlinkat(folder, name, 0);
    sbx_arena_free(&scratch);
}

void sbx_lease_set(struct sbx_hold hold, uint32_t from_now_ms)
{
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};
    clock_gettime(CLOCK_REALTIME, &times[1]);
    uint64_t nanoseconds = (uint64_t)times[1].tv_nsec + from_now_ms * 1000000ULL;
    times[1].tv_sec += (time_t)(nanoseconds / NANOSECONDS);
    times[1].tv_nsec = (long)(nanoseconds % NANOSECONDS);
    if (hold.path)
        futimens((int)hold.handle, times);
}

uint64_t sbx_lease_end(struct sbx_hold hold)
{
    struct stat status;
    if (fstat((int)hold.handle, &status) != 0)
        return UINT64_MAX;
    return (uint64_t)status.st_mtim.tv_sec * NANOSECONDS + (uint64_t)status.st_mtim.tv_nsec;
}
