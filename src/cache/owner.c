#include "cache/owner.h"

#include "base/file.h"
#include "base/path.h"
#include "cache/disk.h"
#include "policy/own_folders.h"

#include <string.h>

#define VERSION "sbx-cache/1"
#define MOST_BYTES (1 << 17)

static const char *record_of(struct sbx_arena *arena, const char *cache)
{
    return sbx_format(arena, "%s" SBX_OWNER_SUFFIX, cache);
}

/* One that was cut short names a workspace whose cache this is not. */
struct sbx_cache_owner sbx_owner_recorded(struct sbx_arena *arena, const char *cache)
{
    struct sbx_buffer text;
    struct sbx_error ignored;
    const char *lines[3];
    if (!sbx_file_read(arena, record_of(arena, cache), MOST_BYTES, &text, &ignored))
        return (struct sbx_cache_owner){0};
    const char *rest = text.data;
    for (size_t i = 0; i < SBX_COUNT(lines); i++) {
        lines[i] = sbx_copy_part(arena, rest, strcspn(rest, "\n"));
        rest += strlen(lines[i]);
        rest += *rest != '\0';
    }
    if (!sbx_equal(lines[0], VERSION) ||
        !sbx_equal(sbx_cache_name(arena, rest), sbx_path_name(cache)))
        return (struct sbx_cache_owner){0};
    return (struct sbx_cache_owner){rest, lines[1], lines[2]};
}

/* A placeholder for .git has no objects. */
struct sbx_cache_owner sbx_owner_at(struct sbx_arena *arena, const char *workspace)
{
    const char *objects =
        sbx_folder_stamp(arena, sbx_path_join(arena, workspace, ".git/objects")).id;
    return (struct sbx_cache_owner){workspace, sbx_folder_stamp(arena, workspace).id,
                                    objects ? objects : ""};
}

/* A folder may get its first repository, but another clone in it is another project. */
bool sbx_owner_is_same(struct sbx_cache_owner recorded, struct sbx_cache_owner now)
{
    return sbx_equal(recorded.folder, now.folder) &&
           (!*recorded.repository || !*now.repository ||
            sbx_equal(recorded.repository, now.repository));
}

bool sbx_caches_lock(struct sbx_arena *arena, const char *cache, struct sbx_error *err)
{
    const char *folder = sbx_path_parent(arena, cache);
    return sbx_folder_make(folder, err) &&
           sbx_lock_file(arena, sbx_path_join(arena, folder, "lock"), err);
}

static bool is_up_to_date(struct sbx_cache_owner recorded, struct sbx_cache_owner now)
{
    return sbx_owner_is_same(recorded, now) && (*recorded.repository || !*now.repository);
}

/* With no record, a cache is this project's unless it is older than the workspace. */
static bool is_left_over(struct sbx_arena *arena, const char *cache,
                         struct sbx_cache_owner recorded, struct sbx_cache_owner now)
{
    if (recorded.workspace)
        return !sbx_owner_is_same(recorded, now);
    uint64_t born = sbx_folder_stamp(arena, cache).born;
    return born && born < sbx_folder_stamp(arena, now.workspace).born;
}

static bool write_record(struct sbx_arena *arena, const char *cache, struct sbx_cache_owner now,
                         struct sbx_error *err)
{
    const char *text =
        sbx_format(arena, VERSION "\n%s\n%s\n%s", now.folder, now.repository, now.workspace);
    return sbx_file_write(record_of(arena, cache), text, strlen(text), err);
}

static bool take_over(struct sbx_arena *arena, const char *cache, struct sbx_cache_owner now,
                      struct sbx_error *err)
{
    if (!sbx_caches_lock(arena, cache, err))
        return false;
    struct sbx_cache_owner recorded = sbx_owner_recorded(arena, cache);
    if (is_up_to_date(recorded, now))
        return true;
    if (is_left_over(arena, cache, recorded, now) && !sbx_tree_remove(cache, err))
        return false;
    /* The cache is this project's either way, and on a full disk the command may want to empty it.
     */
    return write_record(arena, cache, now, err) || sbx_file_kind(cache) == SBX_FILE_FOLDER;
}

bool sbx_cache_claim(const char *cache, const char *workspace, struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    struct sbx_cache_owner now = sbx_owner_at(&scratch, workspace);
    bool is_claimed = (now.folder || sbx_fail(err, "the workspace %s has gone", workspace)) &&
                      (is_up_to_date(sbx_owner_recorded(&scratch, cache), now) ||
                       take_over(&scratch, cache, now, err)) &&
                      sbx_folder_make(cache, err);
    sbx_arena_free(&scratch);
    return is_claimed;
}

bool sbx_owner_note(const char *folder, const char *workspace, struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    struct sbx_cache_owner now = sbx_owner_at(&scratch, workspace);
    bool is_noted = !now.folder || sbx_owner_recorded(&scratch, folder).workspace ||
                    write_record(&scratch, folder, now, err);
    sbx_arena_free(&scratch);
    return is_noted;
}
