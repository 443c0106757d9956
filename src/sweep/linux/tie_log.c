#include "sweep/tie_log.h"

#include "base/linux/fd.h"
#include "base/path.h"
#include "policy/own_folders.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME "runs/ties-1"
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

struct sbx_tie_log sbx_tie_log_join(struct sbx_arena *arena, bool is_late)
{
    struct sbx_error ignored;
    struct stat status;
    const char *state;
    if (!sbx_state_folder(arena, &state, &ignored))
        return (struct sbx_tie_log){0};
    const char *path = sbx_path_join(arena, state, NAME);
    int flags = O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC;
    int fd = sbx_fd_keep(arena, open(path, flags, S_IRUSR | S_IWUSR));
    if (fd < 0 || !attend(fd) || fstat(fd, &status) != 0)
        return (struct sbx_tie_log){0};
    /* With no other run there, nobody needs what it holds. */
    if (!is_late && status.st_size && lock(fd, F_WRLCK)) {
        if (ftruncate(fd, 0) == 0)
            status.st_size = 0;
        lock(fd, F_RDLCK);
    }
    return (struct sbx_tie_log){path, fd, is_late ? 0 : (uint64_t)status.st_size};
}
