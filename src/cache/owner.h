/* Which project a cache belongs to. Its name comes from the workspace's path alone, so a record
 * beside it, out of the command's reach, tells that project from a later one at the same path.
 *
 * Version 1 is three lines and the workspace's path: "sbx-cache/1", the id of the workspace's
 * folder, and that of its repository or nothing. */
#ifndef SBX_CACHE_OWNER_H
#define SBX_CACHE_OWNER_H

#include "base/error.h"

#define SBX_OWNER_SUFFIX ".owner"

struct sbx_cache_owner {
    const char *workspace;  /* NULL if the cache has no record */
    const char *folder;     /* NULL if the workspace is gone */
    const char *repository; /* "" if it has none */
};

struct sbx_cache_owner sbx_owner_recorded(struct sbx_arena *arena, const char *cache);
struct sbx_cache_owner sbx_owner_at(struct sbx_arena *arena, const char *workspace);
bool sbx_owner_is_same(struct sbx_cache_owner recorded, struct sbx_cache_owner now);

/* Held while a record is written, or a cache removed. */
bool sbx_caches_lock(struct sbx_arena *arena, const char *cache, struct sbx_error *err);

/* Makes the workspace's cache, in place of one that an earlier project has left. */
bool sbx_cache_claim(const char *cache, const char *workspace, struct sbx_error *err);

/* Only records whose a folder is, as that of a workspace's agents: their sessions outlast a fresh
 * clone, as they do on the host. */
bool sbx_owner_note(const char *folder, const char *workspace, struct sbx_error *err);

#endif
