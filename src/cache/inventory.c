#include "cache/inventory.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "cache/disk.h"
#include "cache/owner.h"
#include "policy/own_folders.h"

#include <stdlib.h>
#include <string.h>

#define DEEPEST 200 /* what a command has nested deeper is not counted */

static uint64_t bytes_in(const char *folder, int depth)
{
    struct sbx_arena scratch = {0};
    struct sbx_entries entries = {0};
    struct sbx_error ignored;
    uint64_t bytes = 0;
    sbx_folder_list(&scratch, folder, &entries, &ignored);
    for (size_t i = 0; i < entries.count; i++) {
        const char *path = sbx_path_join(&scratch, folder, entries.items[i].name);
        bytes += sbx_entry_bytes(path);
        if (entries.items[i].kind == SBX_FILE_FOLDER && depth < DEEPEST)
            bytes += bytes_in(path, depth + 1);
    }
    sbx_arena_free(&scratch);
    return bytes;
}

static enum sbx_cache_state state_of(struct sbx_arena *arena, struct sbx_cache_owner recorded,
                                     bool is_agents)
{
    if (!recorded.workspace || sbx_file_kind(recorded.workspace) == SBX_FILE_HIDDEN)
        return SBX_CACHE_UNKNOWN;
    struct sbx_cache_owner now = sbx_owner_at(arena, recorded.workspace);
    if (!now.folder)
        return sbx_file_kind(now.workspace) == SBX_FILE_FOLDER ? SBX_CACHE_UNKNOWN : SBX_CACHE_GONE;
    return is_agents || sbx_owner_is_same(recorded, now) ? SBX_CACHE_IN_USE : SBX_CACHE_REPLACED;
}

static int compare_caches(const void *left, const void *right)
{
    const struct sbx_cache *a = left, *b = right;
    return a->bytes == b->bytes ? strcmp(a->path, b->path) : a->bytes < b->bytes ? 1 : -1;
}

static bool is_cache(struct sbx_entry entry)
{
    return entry.kind == SBX_FILE_FOLDER && strlen(entry.name) == SBX_CACHE_NAME_LENGTH &&
           !entry.name[strspn(entry.name, "0123456789abcdef")];
}

static bool add_those_in(struct sbx_arena *arena, const char *folder, bool is_agents,
                         struct sbx_caches *caches, struct sbx_error *err)
{
    struct sbx_entries entries = {0};
    if (!folder || sbx_file_kind(folder) == SBX_FILE_ABSENT)
        return true;
    if (!sbx_path_resolve(arena, folder, &folder, err) ||
        !sbx_folder_list(arena, folder, &entries, err))
        return false;
    for (size_t i = 0; i < entries.count; i++) {
        if (!is_cache(entries.items[i]))
            continue;
        const char *path = sbx_path_join(arena, folder, entries.items[i].name);
        struct sbx_cache_owner recorded = sbx_owner_recorded(arena, path);
        SBX_APPEND(arena, caches,
                   (struct sbx_cache){path, recorded.workspace,
                                      state_of(arena, recorded, is_agents), bytes_in(path, 0),
                                      is_agents});
    }
    return true;
}

bool sbx_caches_list(struct sbx_arena *arena, struct sbx_caches *caches, struct sbx_error *err)
{
    const char *home = sbx_user_folder(arena, SBX_FOLDER_HOME);
    *caches = (struct sbx_caches){0};
    if (!add_those_in(arena, sbx_caches_folder(arena), false, caches, err) ||
        (home &&
         !add_those_in(arena, sbx_path_join(arena, home, SBX_AGENTS_IN_HOME), true, caches, err)))
        return false;
    if (caches->count)
        qsort(caches->items, caches->count, sizeof *caches->items, compare_caches);
    return true;
}

bool sbx_cache_is_unwanted(const struct sbx_cache *cache)
{
    return cache->state == SBX_CACHE_GONE || cache->state == SBX_CACHE_REPLACED;
}

/* The record goes last, or what is left of the cache could pass for a new project's. */
bool sbx_cache_prune(struct sbx_cache *cache, struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    bool is_done = sbx_caches_lock(&scratch, cache->path, err);
    if (is_done)
        cache->state =
            state_of(&scratch, sbx_owner_recorded(&scratch, cache->path), cache->is_agents);
    if (is_done && sbx_cache_is_unwanted(cache))
        is_done = sbx_tree_remove(cache->path, err) &&
                  sbx_tree_remove(sbx_format(&scratch, "%s" SBX_OWNER_SUFFIX, cache->path), err);
    sbx_arena_free(&scratch);
    return is_done;
}
