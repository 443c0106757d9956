/* The caches of all workspaces. */
#ifndef SBX_CACHE_INVENTORY_H
#define SBX_CACHE_INVENTORY_H

#include "base/error.h"

enum sbx_cache_state {
    SBX_CACHE_IN_USE,
    SBX_CACHE_GONE,     /* its workspace is */
    SBX_CACHE_REPLACED, /* another project is at that path */
    SBX_CACHE_UNKNOWN,  /* it has no record, or this user may not look at the workspace */
};

struct sbx_cache {
    const char *path;
    const char *workspace; /* or NULL */
    enum sbx_cache_state state;
    uint64_t bytes;
    bool is_agents; /* it holds the private folders of the workspace's agents */
};

struct sbx_caches {
    struct sbx_cache *items;
    size_t count;
};

/* The largest first. */
bool sbx_caches_list(struct sbx_arena *arena, struct sbx_caches *caches, struct sbx_error *err);

bool sbx_cache_is_unwanted(const struct sbx_cache *cache);
/* Removes an unwanted one. If a run has taken it over since, its state says so afterwards. */
bool sbx_cache_prune(struct sbx_cache *cache, struct sbx_error *err);

#endif
