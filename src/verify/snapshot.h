/* The names, bytes and metadata of some trees at one moment. */
#ifndef SBX_VERIFY_SNAPSHOT_H
#define SBX_VERIFY_SNAPSHOT_H

#include "base/text.h"

struct sbx_snapshot_entry {
    const char *path;
    const char *metadata;
    const char *content; /* a file's hash or a link's target */
};

struct sbx_snapshot {
    struct sbx_snapshot_entry *items; /* by path */
    size_t count;
};

/* Follows no link. What cannot be read is recorded as that, so becoming unreadable is a change. */
struct sbx_snapshot sbx_snapshot_take(struct sbx_arena *arena, struct sbx_strings paths);

/* The first difference as a phrase, or NULL. */
const char *sbx_snapshot_compare(struct sbx_arena *arena, struct sbx_snapshot before,
                                 struct sbx_snapshot after);

#endif
