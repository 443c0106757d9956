#include "verify/snapshot.h"

#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "verify/platform.h"

#include <stdlib.h>
#include <string.h>

/* Far above any fixture: whatever passes one of them has changed. */
enum {
    FILE_LIMIT = 16 << 20,
    ENTRY_LIMIT = 100000,
};

static const char unreadable[] = "unreadable";

static const char *hash_file(struct sbx_arena *arena, const char *path)
{
    struct sbx_arena scratch = {0};
    struct sbx_buffer bytes = {0};
    struct sbx_error ignored;
    const char *hash = sbx_file_read(&scratch, path, FILE_LIMIT, &bytes, &ignored)
                           ? sbx_sha256_hex(arena, bytes.data, bytes.size)
                           : unreadable;
    sbx_arena_free(&scratch);
    return hash;
}

static bool queue_children(struct sbx_arena *arena, const char *folder, struct sbx_strings *queue)
{
    struct sbx_entries entries = {0};
    struct sbx_error ignored;
    if (!sbx_folder_list(arena, folder, &entries, &ignored) ||
        queue->count + entries.count > ENTRY_LIMIT)
        return false;
    for (size_t i = 0; i < entries.count; i++)
        sbx_strings_add(arena, queue, sbx_path_join(arena, folder, entries.items[i].name));
    return true;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct sbx_snapshot_entry *)a)->path,
                  ((const struct sbx_snapshot_entry *)b)->path);
}

struct sbx_snapshot sbx_snapshot_take(struct sbx_arena *arena, struct sbx_strings paths)
{
    struct sbx_snapshot snapshot = {0};
    struct sbx_strings queue = {0};
    struct sbx_error ignored;
    sbx_strings_extend(arena, &queue, paths);
    for (size_t i = 0; i < queue.count; i++) {
        struct sbx_snapshot_entry entry = {.path = queue.items[i], .content = ""};
        enum sbx_file_kind kind = sbx_file_kind(entry.path);
        if (kind == SBX_FILE_ABSENT)
            continue;
        if (!sbx_metadata_describe(arena, entry.path, &entry.metadata, &ignored))
            entry.metadata = unreadable;
        if (kind == SBX_FILE_REGULAR)
            entry.content = hash_file(arena, entry.path);
        if ((kind == SBX_FILE_LINK &&
             !sbx_link_read(arena, entry.path, &entry.content, &ignored)) ||
            (kind == SBX_FILE_FOLDER && !queue_children(arena, entry.path, &queue)))
            entry.content = unreadable;
        SBX_APPEND(arena, &snapshot, entry);
    }
    if (snapshot.count > 0)
        qsort(snapshot.items, snapshot.count, sizeof *snapshot.items, compare_paths);
    return snapshot;
}

const char *sbx_snapshot_compare(struct sbx_arena *arena, struct sbx_snapshot before,
                                 struct sbx_snapshot after)
{
    size_t i = 0;
    for (; i < before.count; i++) {
        const struct sbx_snapshot_entry *old = &before.items[i];
        int order = i < after.count ? strcmp(old->path, after.items[i].path) : -1;
        if (order < 0)
            return sbx_format(arena, "%s is gone", old->path);
        if (order > 0)
            break;
        if (!sbx_equal(old->content, after.items[i].content))
            return sbx_format(arena, "the content of %s changed", old->path);
        if (!sbx_equal(old->metadata, after.items[i].metadata))
            return sbx_format(arena, "the identity, attributes or ACL of %s changed", old->path);
    }
    return i < after.count ? sbx_format(arena, "%s appeared", after.items[i].path) : NULL;
}
