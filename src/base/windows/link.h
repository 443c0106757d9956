/* Symbolic links and junctions, as Windows stores them. */
#ifndef SBX_BASE_WINDOWS_LINK_H
#define SBX_BASE_WINDOWS_LINK_H

#include "base/windows/win32.h"

/* Reparse data that makes an empty folder a junction to an absolute path. */
struct sbx_buffer sbx_junction_data(struct sbx_arena *arena, const char *target);
/* The target in the reparse data of either kind of link; NULL for anything else. */
const char *sbx_link_target(struct sbx_arena *arena, const void *data, size_t size);

/* Both read the link back, and return a Win32 code. */
/* `path` is absent, or an empty folder. */
DWORD sbx_junction_make(struct sbx_arena *arena, const char *path, const char *target);
/* Needs Developer Mode or an administrator. */
DWORD sbx_symlink_make(struct sbx_arena *arena, const char *path, const char *target);

/* Whether a code means that this system, volume or user has no such facility at all. */
bool sbx_code_means_unsupported(DWORD code);

#endif
