#include "sweep/tie_log.h"

#include "base/linux/fd.h"
#include "base/path.h"
#include "policy/own_folders.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME "sbx-ties-1-of-user-%u"
#define NAME_IN_STATE "runs/ties-1"
#define MOST_TRIES 2000 /* a millisecond apart: only a run that empties it stands in the way */

static bool lock(int fd, short type)
{
    struct flock presence = {.l_type = type, .l_start = SBX_TIE_LOG_PRESENCE, .l_len = 1};
    return fcntl(fd, F_OFD_SETLK, &presence) == 0;
}

static bool attend(int fd)
{
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        if (lock(fd, F_RDLCK))
            return true;
        if (errno != EAGAIN)
            break;
        poll(NULL, 0, 1);
    }
    return false;
}

/* Anyone can have put something there. */
static int open_own(struct sbx_arena *arena, const char *path, struct stat *status)
{
    int flags = O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    int fd = sbx_fd_keep(arena, open(path, flags, S_IRUSR | S_IWUSR));
    bool is_own = fd >= 0 && fstat(fd, status) == 0 && S_ISREG(status->st_mode) &&
                  status->st_uid == geteuid() && status->st_nlink == 1 &&
                  !(status->st_mode & (S_IRWXG | S_IRWXO));
    return is_own ? fd : -1;
}

/* No variable moves it, so a user's runs meet there whatever their state folders are. */
static int open_log(struct sbx_arena *arena, const char **path, struct stat *status)
{
    struct sbx_error ignored;
    const char *folder;
    int fd = -1;
    if (sbx_path_resolve(arena, SBX_TEMP_STORES, &folder, &ignored))
        fd = open_own(arena, *path = sbx_format(arena, "%s/" NAME, folder, geteuid()), status);
    if (fd >= 0 || !sbx_state_folder(arena, &folder, &ignored))
        return fd;
    *path = sbx_path_join(arena, folder, NAME_IN_STATE);
    int flags = O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC;
    fd = sbx_fd_keep(arena, open(*path, flags, S_IRUSR | S_IWUSR));
    return fd >= 0 && fstat(fd, status) == 0 ? fd : -1;
}

struct sbx_tie_log sbx_tie_log_join(struct sbx_arena *arena, bool is_late)
{
    struct stat status;
    const char *path;
    int fd = open_log(arena, &path, &status);
    /* Its size counts only from now on, when no other run can empty it. */
    if (fd < 0 || !attend(fd) || (status.st_size && fstat(fd, &status) != 0))
        return (struct sbx_tie_log){0};
    /* With no other run there, nobody needs what it holds. */
    if (!is_late && status.st_size && lock(fd, F_WRLCK)) {
        if (ftruncate(fd, 0) == 0)
            status.st_size = 0;
        lock(fd, F_RDLCK);
    }
    return (struct sbx_tie_log){path, fd, is_late ? 0 : (uint64_t)status.st_size};
}
