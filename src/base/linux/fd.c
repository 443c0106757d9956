#include "base/linux/fd.h"

#include <errno.h>
#include <unistd.h>

static void close_kept(void *fd)
{
    close(*(int *)fd);
}

int sbx_fd_keep(struct sbx_arena *arena, int fd)
{
    if (fd >= 0) {
        int *kept = sbx_alloc(arena, 1, sizeof *kept);
        *kept = fd;
        sbx_defer(arena, close_kept, kept);
    }
    return fd;
}

bool sbx_fd_write(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

bool sbx_fd_read(struct sbx_arena *arena, int fd, size_t limit, struct sbx_buffer *content)
{
    ssize_t got;
    do {
        char chunk[16384];
        got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));
        if (got < 0)
            return false;
        sbx_buffer_add(arena, content, chunk, (size_t)got);
    } while (got > 0 && content->size <= limit);
    return true;
}
