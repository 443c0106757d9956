/* Where the fake keeps the descriptors of files. One that was never set is what the file would have
 * inherited when it was made. Paths are absolute, as base/path.h has them. */
#ifndef SBX_FAKE_WIN32_FILE_STORE_H
#define SBX_FAKE_WIN32_FILE_STORE_H

#include "fake_win32/fake.h"

const char *fake_handle_path(struct sbx_arena *arena, HANDLE file);
struct sbx_descriptor fake_store_get(struct sbx_arena *arena, const char *path);
/* Changes this object alone: what is in a folder keeps what it had. */
void fake_store_set(const char *path, const struct sbx_descriptor *descriptor);
/* Gives a new object its descriptor, from its creator's wish (or NULL) and its parent's. */
void fake_store_create(const char *path, const struct sbx_sid *owner,
                       const struct sbx_descriptor *wish);
/* As fake_store_set, for a folder whose contents have not been looked at: they inherit anew. */
void fake_store_seed(const char *path, const struct sbx_descriptor *descriptor);

/* file_filters.c: the status with which opening this path fails, or 0. */
LONG fake_file_trouble(const char *path);
/* Where a folder with this name is really created. */
const wchar_t *fake_redirected(struct sbx_arena *arena, const wchar_t *name);

struct sbx_descriptor fake_descriptor_from_sddl(struct sbx_arena *arena, const char *sddl);
struct sbx_descriptor fake_descriptor_from_pointer(struct sbx_arena *arena,
                                                   PSECURITY_DESCRIPTOR given);

#endif
