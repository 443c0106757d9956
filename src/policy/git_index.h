/* git's index, in versions 2 to 4: what git takes each file of the work tree to be. */
#ifndef SBX_POLICY_GIT_INDEX_H
#define SBX_POLICY_GIT_INDEX_H

#include "base/text.h"

struct sbx_index_entry {
    const char *path;     /* from the top, with slashes */
    const char *identity; /* its mode, stage and object, as text */
    bool was_seen;        /* git has found a file with that content there */
};

struct sbx_index_entries {
    struct sbx_index_entry *items;
    size_t count;
};

struct sbx_index_query {
    size_t hash_size; /* 20 or 32 */
    bool (*wants)(void *context, const char *path);
    void *context;
};

/* The wanted entries that should have a file: no submodules, and none that a sparse checkout leaves
 * out. No bytes are an empty index. False for one that is damaged, is split over two files, or has
 * an absurd path or number of such entries. */
bool sbx_git_index_parse(struct sbx_arena *arena, struct sbx_buffer bytes,
                         struct sbx_index_query query, struct sbx_index_entries *entries);

#endif
