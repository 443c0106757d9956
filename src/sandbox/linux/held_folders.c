#include "sandbox/linux/held_folders.h"

#include "base/file.h"
#include "base/linux/exact_open.h"
#include "base/linux/fd.h"
#include "base/path.h"
#include "policy/rules.h"
#include "sandbox/linux/mount_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_ENTRIES 500 /* each costs a mount at every launch */

/* A listing gives the kind of the mount point, and programs take its word. Sets errno. */
static bool copy_link(int host, int own, const char *name)
{
    char target[PATH_MAX] = {0};
    return readlinkat(host, name, target, sizeof target - 1) < 0 ||
           symlinkat(target, own, name) == 0;
}

/* The mount point is sbx's own, so the mount stays when the host replaces the entry. One that has
 * gone or changed its kind since the listing is left out. Sets errno. */
static bool hold_entry(struct sbx_arena *arena, int host, int own, struct sbx_entry entry,
                       bool is_hidden)
{
    const unsigned flags =
        OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT;
    if (entry.kind == SBX_FILE_LINK && !is_hidden)
        return copy_link(host, own, entry.name);
    bool is_folder = entry.kind == SBX_FILE_FOLDER;
    if ((is_folder ? mkdirat(own, entry.name, 0) : mknodat(own, entry.name, S_IFREG, 0)) != 0)
        return false;
    if (is_hidden ||
        sbx_mount_attach(sbx_fd_keep(arena, open_tree(host, entry.name, flags)), own, entry.name))
        return true;
    return errno != EMFILE && errno != ENOMEM && errno != ENOSPC &&
           unlinkat(own, entry.name, is_folder ? AT_REMOVEDIR : 0) == 0;
}

/* Its stand-in goes on the mount point itself, so that it stays too. */
static bool is_hidden(struct sbx_arena *arena, const struct sbx_plan *plan, const char *folder,
                      const char *name)
{
    const struct sbx_mount *mount = sbx_plan_find(plan, sbx_path_join(arena, folder, name));
    return mount && mount->kind >= SBX_MOUNT_EMPTY;
}

static bool hold(struct sbx_arena *arena, const struct sbx_plan *plan, const char *folder, int host,
                 mode_t mode, struct sbx_entries entries)
{
    int own = sbx_mount_new(arena, "tmpfs", "mode", sbx_format(arena, "%o", mode & ACCESSPERMS),
                            MOUNT_ATTR_NODEV);
    bool is_held = sbx_mount_attach(own, host, "");
    for (size_t i = 0; is_held && i < entries.count; i++) {
        struct sbx_arena scratch = {0};
        struct sbx_entry entry = entries.items[i];
        is_held =
            hold_entry(&scratch, host, own, entry, is_hidden(arena, plan, folder, entry.name));
        int code = errno;
        sbx_arena_free(&scratch);
        errno = code;
    }
    struct mount_attr closed = {.attr_set = MOUNT_ATTR_RDONLY};
    return is_held && mount_setattr(own, "", AT_EMPTY_PATH, &closed, sizeof closed) == 0;
}

static bool has_file(struct sbx_entries entries)
{
    for (size_t i = 0; i < entries.count; i++)
        if (entries.items[i].kind == SBX_FILE_REGULAR)
            return true;
    return false;
}

/* The part of a sorted list that lies strictly below a folder; none if it has the folder itself. */
static struct sbx_strings below(struct sbx_strings paths, const char *folder)
{
    size_t first = 0, end = paths.count;
    while (first < end) {
        size_t middle = first + (end - first) / 2;
        if (sbx_path_order(paths.items[middle], folder) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    for (end = first; end < paths.count && sbx_path_is_within(paths.items[end], folder);)
        end++;
    if (first == end || sbx_equal(paths.items[first], folder))
        return (struct sbx_strings){0};
    return (struct sbx_strings){paths.items + first, end - first};
}

static bool visit(const struct sbx_plan *plan, const char *folder, struct sbx_strings unreadable,
                  bool is_home, struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    struct sbx_entries entries = {0};
    struct sbx_error ignored;
    struct stat status;
    unreadable = below(unreadable, folder);
    int host = unreadable.count && !sbx_plan_find(plan, folder)
                   ? sbx_fd_keep(&scratch, sbx_open_exactly(folder))
                   : -1;
    bool is_listed = host >= 0 && fstat(host, &status) == 0 && S_ISDIR(status.st_mode) &&
                     status.st_uid == geteuid() &&
                     sbx_folder_list(&scratch, folder, &entries, &ignored);
    bool is_fine = !is_listed || entries.count > MOST_ENTRIES || !(is_home || has_file(entries)) ||
                   hold(&scratch, plan, folder, host, status.st_mode, entries) ||
                   sbx_fail_native(err, errno, "cannot hold the entries of %s", folder);
    for (size_t i = 0; is_listed && is_fine && i < entries.count; i++)
        if (entries.items[i].kind == SBX_FILE_FOLDER)
            is_fine = visit(plan, sbx_path_join(&scratch, folder, entries.items[i].name),
                            unreadable, false, err);
    sbx_arena_free(&scratch);
    return is_fine;
}

bool sbx_hold_folders(const struct sbx_plan *plan, struct sbx_error *err)
{
    for (size_t i = 0; i < plan->held.count; i++)
        if (!visit(plan, plan->held.items[i], plan->unreadable, true, err))
            return false;
    return true;
}

bool sbx_holding_splits_repository(struct sbx_arena *arena, const struct sbx_plan *plan)
{
    for (const char *folder = plan->policy->workspace; sbx_within_any(plan->held, folder);
         folder = sbx_path_parent(arena, folder))
        if (below(plan->unreadable, folder).count &&
            sbx_file_kind(sbx_path_join(arena, folder, ".git")) != SBX_FILE_ABSENT)
            return true;
    return false;
}
