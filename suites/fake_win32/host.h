/* The Linux under Wine, by system call. The fake keeps its own files this way, which spares each
 * faked call dozens of round trips to Wine's server. Paths are Windows paths. */
#ifndef SBX_FAKE_WIN32_HOST_H
#define SBX_FAKE_WIN32_HOST_H

#include "fake_win32/fake.h"

/* Returns the size of the file afterwards. */
size_t fake_host_append(const char *path, const void *bytes, size_t size);
/* Removes a file or a link, not what the link leads to. */
bool fake_host_unlink(const char *path);
/* Takes or releases the lock on the machine's one lock file. */
void fake_host_lock(bool take);
/* A name that no other file has had or will have; NULL if the path does not exist. */
const char *fake_host_identity(struct sbx_arena *arena, const char *path);

#endif
