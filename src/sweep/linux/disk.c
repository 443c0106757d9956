#include "sweep/disk.h"

#include "base/linux/exact_open.h"
#include "base/linux/fd.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define NANOSECONDS 1000000000ULL

uint64_t sbx_disk_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS + (uint64_t)now.tv_nsec;
}

static uint64_t nanoseconds(struct statx_timestamp time)
{
    return (uint64_t)time.tv_sec * NANOSECONDS + time.tv_nsec;
}

/* No call sets the time of birth or of the last change. Root's command can change an owner. */
enum sbx_origin sbx_disk_origin(const char *path, uint64_t start, uint64_t end)
{
    struct statx status;
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &status) != 0)
        return SBX_ORIGIN_DURING;
    /* A folder that this user can enter may have a writable one in it. */
    int needed = S_ISDIR(status.stx_mode) ? X_OK : W_OK;
    if (!S_ISLNK(status.stx_mode) && geteuid() != 0 && status.stx_uid != geteuid() &&
        faccessat(AT_FDCWD, path, needed, AT_EACCESS) != 0 && errno == EACCES)
        return SBX_ORIGIN_ANOTHER;
    uint64_t changed = nanoseconds(status.stx_ctime);
    uint64_t born = status.stx_mask & STATX_BTIME ? nanoseconds(status.stx_btime) : changed;
    if (born >= start && born <= end)
        return SBX_ORIGIN_DURING;
    return changed > end ? SBX_ORIGIN_ANOTHER
                         : (changed < start ? SBX_ORIGIN_BEFORE : SBX_ORIGIN_DURING);
}

bool sbx_disk_is_single_file(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1;
}

struct folder_mode {
    const char *path;
    mode_t mode;
};

static bool set_mode(const struct folder_mode *folder)
{
    struct sbx_arena scratch = {0};
    int fd = sbx_fd_keep(&scratch, sbx_open_exactly(folder->path));
    struct stat status;
    bool is_set = fd >= 0 && fstat(fd, &status) == 0 && S_ISDIR(status.st_mode) &&
                  chmod(sbx_format(&scratch, "/proc/self/fd/%d", fd), folder->mode) == 0;
    sbx_arena_free(&scratch);
    return is_set;
}

static void lock_again(void *folder)
{
    set_mode(folder);
}

bool sbx_disk_unlock(struct sbx_arena *arena, const char *folder)
{
    struct stat status;
    if (lstat(folder, &status) != 0 || (status.st_mode & S_IRWXU) == S_IRWXU)
        return false;
    struct folder_mode *locked = sbx_alloc(arena, 1, sizeof *locked);
    *locked = (struct folder_mode){sbx_copy(arena, folder), status.st_mode & ~(mode_t)S_IFMT};
    if (!set_mode(&(struct folder_mode){folder, locked->mode | S_IRWXU}))
        return false;
    sbx_defer(arena, lock_again, locked);
    return true;
}

static bool rename_at(int folder, const char *from, const char *to)
{
    struct stat status;
    if (renameat2(folder, from, folder, to, RENAME_NOREPLACE) == 0)
        return true;
    /* NFS and 9p do not know the flag. */
    return errno == EINVAL && fstatat(folder, to, &status, AT_SYMLINK_NOFOLLOW) != 0 &&
           renameat(folder, from, folder, to) == 0;
}

bool sbx_disk_rename(const char *path, const char *name, struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    int folder = sbx_fd_keep(&scratch, sbx_open_exactly(sbx_path_parent(&scratch, path)));
    bool is_renamed = (folder >= 0 && rename_at(folder, sbx_path_name(path), name)) ||
                      sbx_fail_native(err, errno, "cannot rename %s", path);
    sbx_arena_free(&scratch);
    return is_renamed;
}
