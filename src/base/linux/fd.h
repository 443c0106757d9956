#ifndef SBX_BASE_LINUX_FD_H
#define SBX_BASE_LINUX_FD_H

#include "base/text.h"

/* Has the arena close `fd`, unless it is negative. Returns it, and leaves errno alone. */
int sbx_fd_keep(struct sbx_arena *arena, int fd);

/* These set errno when they fail. */
bool sbx_fd_write(int fd, const void *bytes, size_t size);
/* Reads to the end, or until `content` holds more than `limit` bytes. */
bool sbx_fd_read(struct sbx_arena *arena, int fd, size_t limit, struct sbx_buffer *content);

#endif
