#include "cache/disk.h"

#include "base/linux/exact_open.h"
#include "base/linux/fd.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LOCK_TRIES = 6000,
    LOCK_PAUSE_MS = 10,
};

/* A device's number can change with each boot, and ext4 gives a new folder the inode of the one
 * that has just been removed. */
struct sbx_folder_stamp sbx_folder_stamp(struct sbx_arena *arena, const char *path)
{
    struct statx status;
    if (statx(AT_FDCWD, path, 0, STATX_TYPE | STATX_INO | STATX_BTIME, &status) != 0 ||
        !S_ISDIR(status.stx_mode))
        return (struct sbx_folder_stamp){0};
    unsigned long long born = 0;
    if (status.stx_mask & STATX_BTIME)
        born = (uint64_t)status.stx_btime.tv_sec * 1000000000ULL + status.stx_btime.tv_nsec;
    return (struct sbx_folder_stamp){sbx_format(arena, "%llu-%llu", status.stx_ino, born), born};
}

uint64_t sbx_entry_bytes(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 ? (uint64_t)status.st_blocks * S_BLKSIZE : 0;
}

/* A command could lock a file that it can read. */
bool sbx_lock_file(struct sbx_arena *arena, const char *path, struct sbx_error *err)
{
    int fd = sbx_fd_keep(arena, open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IWUSR));
    for (int tries = 0; fd >= 0 && tries < LOCK_TRIES; tries++) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0)
            return true;
        if (errno != EWOULDBLOCK)
            break;
        poll(NULL, 0, LOCK_PAUSE_MS);
    }
    return sbx_fail_native(err, errno, "cannot lock %s", path);
}

static int open_parent(struct sbx_arena *scratch, const char *path)
{
    return sbx_fd_keep(scratch, sbx_open_exactly(sbx_path_parent(scratch, path)));
}

bool sbx_folder_make_exactly(const char *path)
{
    struct sbx_arena scratch = {0};
    struct stat status;
    int parent = open_parent(&scratch, path);
    bool is_there = mkdirat(parent, sbx_path_name(path), S_IRWXU) == 0 ||
                    (fstatat(parent, sbx_path_name(path), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                     S_ISDIR(status.st_mode));
    sbx_arena_free(&scratch);
    return is_there;
}

bool sbx_link_make_exactly(const char *path, const char *target)
{
    struct sbx_arena scratch = {0};
    bool is_made = symlinkat(target, open_parent(&scratch, path), sbx_path_name(path)) == 0;
    sbx_arena_free(&scratch);
    return is_made;
}

bool sbx_entry_remove_exactly(const char *path)
{
    struct sbx_arena scratch = {0};
    bool is_removed = unlinkat(open_parent(&scratch, path), sbx_path_name(path), 0) == 0;
    sbx_arena_free(&scratch);
    return is_removed;
}
