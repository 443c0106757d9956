/* Git LFS uploads its objects from a hook, so a clone without that hook pushes none. Its hooks only
 * call `git lfs`, which would install them itself when the host's git first uses it there. */
#ifndef SBX_POLICY_LFS_HOOK_H
#define SBX_POLICY_LFS_HOOK_H

#include "base/text.h"

bool sbx_is_lfs_hook_name(const char *name);
/* Whether this is what Git LFS writes under that name. */
bool sbx_is_lfs_hook(struct sbx_arena *arena, const char *name, struct sbx_buffer text);
bool sbx_is_lfs_hook_file(struct sbx_arena *arena, const char *path);

#endif
