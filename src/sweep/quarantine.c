#include "sweep/sweeper.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"

#include <string.h>

#define LONGEST_KEPT_NAME 200 /* leaves room for the suffixes in a name of 255 bytes */

enum sbx_origin sbx_sweep_origin(const struct sbx_sweeper *sweeper, const char *path)
{
    return sbx_disk_origin(path, sweeper->scope->start, sweeper->end);
}

static bool is_lifted(const struct sbx_run_scope *scope, const char *path)
{
    for (size_t i = 0; i < scope->watch.lifted.count; i++)
        if (sbx_path_equal(scope->watch.lifted.items[i], path))
            return true;
    return false;
}

bool sbx_sweep_distrusts(const struct sbx_sweeper *sweeper, const char *path)
{
    return sbx_file_kind(path) != SBX_FILE_ABSENT && !is_lifted(sweeper->scope, path) &&
           sbx_sweep_origin(sweeper, path) != SBX_ORIGIN_ANOTHER;
}

bool sbx_sweep_may_take(const struct sbx_sweeper *sweeper, const char *path)
{
    return sbx_sweep_distrusts(sweeper, path) && sbx_scope_is_writable(sweeper->scope, path);
}

void sbx_sweep_fail(struct sbx_sweeper *sweeper, const char *message)
{
    sbx_strings_add(sweeper->report_arena, &sweeper->report->failures,
                    sbx_copy(sweeper->report_arena, message));
}

/* The plain name may be taken, by an earlier sweep or by the command. */
static const char *free_name(struct sbx_arena *arena, const char *path)
{
    const char *name = sbx_path_name(path);
    bool fits = strlen(name) <= LONGEST_KEPT_NAME;
    if (fits &&
        sbx_file_kind(sbx_format(arena, "%s" SBX_QUARANTINE_SUFFIX, path)) == SBX_FILE_ABSENT)
        return sbx_format(arena, "%s" SBX_QUARANTINE_SUFFIX, name);
    struct sbx_error ignored;
    uint32_t unique = 0;
    sbx_random(&unique, sizeof unique, &ignored);
    return sbx_format(arena, "%s.%s" SBX_QUARANTINE_SUFFIX, fits ? name : "long-name",
                      sbx_hex(arena, &unique, sizeof unique));
}

void sbx_quarantine(struct sbx_sweeper *sweeper, const char *path, const char *reason,
                    const char *remains)
{
    struct sbx_arena *arena = sweeper->arena, *lasting = sweeper->report_arena;
    struct sbx_error err;
    const char *folder = sbx_path_parent(arena, path), *name = free_name(arena, path);
    sbx_disk_unlock(arena, folder);
    if (!sbx_disk_rename(path, name, &err)) {
        /* The sweep of another run may have been first. */
        if (sbx_file_kind(path) != SBX_FILE_ABSENT)
            sbx_sweep_fail(sweeper, sbx_format(arena, "%s, and %s", err.message, reason));
        return;
    }
    SBX_APPEND(lasting, sweeper->report,
               (struct sbx_quarantined){sbx_copy(lasting, path),
                                        sbx_path_join(lasting, folder, name),
                                        sbx_copy(lasting, reason)});
    /* If this fails the file is absent, which runs nothing either. */
    if (remains)
        sbx_file_replace_exactly(path, remains, strlen(remains), &err);
}
