#include "sandbox/linux/placeholders.h"

#include "base/file.h"
#include "base/linux/exact_open.h"
#include "base/linux/fd.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/placeholder.h"
#include "policy/rules.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONGEST_WAIT_MS 10000
#define MARKER_SIZE (sizeof SBX_PLACEHOLDER_TEXT - 1)
/* mkdir sets the sticky bit atomically, so a run killed before the marker leaves a sign too. */
#define PLACEHOLDER_MODE (S_ISVTX | 0755)
/* Tells a marker that is still blank from an empty .gitignore that git has checked out over it. */
#define MARKER_MODE (S_ISVTX | 0644)

static enum sbx_marker read_marker(int folder)
{
    char text[MARKER_SIZE + 1];
    int fd = openat(folder, SBX_PLACEHOLDER_MARKER, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? SBX_MARKER_UNWRITTEN : SBX_MARKER_FOREIGN;
    ssize_t size = read(fd, text, sizeof text);
    struct stat status;
    bool is_blank = size == 0 && fstat(fd, &status) == 0 && (status.st_mode & S_ISVTX);
    close(fd);
    if (is_blank)
        return SBX_MARKER_UNWRITTEN;
    return size < 0 ? SBX_MARKER_FOREIGN : sbx_marker_judge(text, (size_t)size);
}

static bool write_marker(int folder)
{
    int fd = openat(folder, SBX_PLACEHOLDER_MARKER,
                    O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, MARKER_MODE);
    if (fd < 0)
        return false;
    bool written = sbx_fd_write(fd, SBX_PLACEHOLDER_TEXT, MARKER_SIZE);
    close(fd);
    return written;
}

static bool holds_only_marker(int folder)
{
    _Alignas(struct dirent64) char entries[1024];
    ssize_t size =
        lseek(folder, 0, SEEK_SET) == 0 ? getdents64(folder, entries, sizeof entries) : -1;
    for (ssize_t offset = 0; offset < size;) {
        const struct dirent64 *entry = (const struct dirent64 *)(entries + offset);
        if (!sbx_equal(entry->d_name, ".") && !sbx_equal(entry->d_name, "..") &&
            !sbx_equal(entry->d_name, SBX_PLACEHOLDER_MARKER))
            return false;
        offset += entry->d_reclen;
    }
    return size >= 0;
}

static bool is_placeholder(int folder)
{
    struct stat status;
    struct sbx_placeholder_signs signs = {
        .marker = read_marker(folder),
        .holds_more = !holds_only_marker(folder),
        .is_stamped =
            fstat(folder, &status) == 0 && (status.st_mode & (S_ISVTX | S_IWOTH)) == S_ISVTX,
    };
    return sbx_placeholder_judge(signs) != SBX_NO_PLACEHOLDER;
}

static int open_folder(int parent, const char *path)
{
    return openat(parent, sbx_path_name(path), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static bool is_still_named(int parent, const char *path, int folder)
{
    struct stat named, held;
    return fstatat(parent, sbx_path_name(path), &named, AT_SYMLINK_NOFOLLOW) == 0 &&
           fstat(folder, &held) == 0 && named.st_ino == held.st_ino && named.st_dev == held.st_dev;
}

static int open_parent(struct sbx_arena *scratch, const char *path)
{
    return sbx_fd_keep(scratch, sbx_open_exactly(sbx_path_parent(scratch, path)));
}

/* Locks it for this process alone, until `scratch` is freed; -1 if it is no unused placeholder. */
static int seize(struct sbx_arena *scratch, const char *path, int *parent)
{
    *parent = open_parent(scratch, path);
    int folder = sbx_fd_keep(scratch, open_folder(*parent, path));
    bool seized = folder >= 0 && is_placeholder(folder) && flock(folder, LOCK_EX | LOCK_NB) == 0 &&
                  is_still_named(*parent, path, folder);
    return seized ? folder : -1;
}

bool sbx_placeholder_remove(const char *path)
{
    struct sbx_arena scratch = {0};
    struct stat status;
    int parent, folder = seize(&scratch, path, &parent);
    if (folder >= 0) {
        unlinkat(folder, SBX_PLACEHOLDER_MARKER, 0);
        if (unlinkat(parent, sbx_path_name(path), AT_REMOVEDIR) != 0 && fstat(folder, &status) == 0)
            fchmod(folder, status.st_mode & ~(mode_t)(S_IFMT | S_ISVTX));
    }
    sbx_arena_free(&scratch);
    return folder >= 0;
}

enum hold {
    HOLD_NOT_NEEDED,
    HOLD_TAKEN,
    HOLD_AGAIN,
    HOLD_FAILED
};

/* Sets errno with HOLD_FAILED, and *folder with HOLD_TAKEN. */
static enum hold try_to_hold(int parent, const char *path, int *folder)
{
    bool is_new = mkdirat(parent, sbx_path_name(path), PLACEHOLDER_MODE) == 0;
    if (!is_new && errno != EEXIST)
        return HOLD_FAILED;
    *folder = open_folder(parent, path);
    if (*folder < 0)
        return errno == ENOENT ? HOLD_AGAIN : is_new ? HOLD_FAILED : HOLD_NOT_NEEDED;

    /* Locked first: a placeholder that is being removed looks like any other folder. */
    enum hold hold = HOLD_TAKEN;
    if (flock(*folder, LOCK_SH | LOCK_NB) != 0)
        hold = errno == EWOULDBLOCK ? HOLD_AGAIN : HOLD_FAILED;
    else if (!is_still_named(parent, path, *folder))
        hold = HOLD_AGAIN;
    else if (!is_new && !is_placeholder(*folder))
        hold = HOLD_NOT_NEEDED;
    else if (read_marker(*folder) != SBX_MARKER_WHOLE && !write_marker(*folder))
        hold = HOLD_FAILED;
    int code = errno;
    if (hold != HOLD_TAKEN)
        close(*folder);
    errno = code;
    return hold;
}

/* Spares most existing paths, such as a real .git, the lock. */
static bool may_need_holding(struct sbx_arena *arena, const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return true;
    return S_ISDIR(status.st_mode) &&
           ((status.st_mode & S_ISVTX) ||
            sbx_file_kind(sbx_path_join(arena, path, SBX_PLACEHOLDER_MARKER)) != SBX_FILE_ABSENT);
}

/* The errno of a failure, or 0. */
static int hold_one(struct sbx_arena *arena, const char *path, struct sbx_placeholders *held)
{
    if (!may_need_holding(arena, path))
        return 0;
    struct sbx_arena scratch = {0};
    int parent = open_parent(&scratch, path), folder = -1;
    enum hold hold = parent < 0 ? HOLD_FAILED : try_to_hold(parent, path, &folder);
    /* An exclusive lock lasts two system calls. flock has no timeout for one that does not. */
    for (uint64_t deadline = sbx_monotonic_ms() + LONGEST_WAIT_MS;
         hold == HOLD_AGAIN && sbx_monotonic_ms() < deadline;) {
        poll(NULL, 0, 1);
        hold = try_to_hold(parent, path, &folder);
    }
    int code = hold == HOLD_FAILED ? errno : hold == HOLD_AGAIN ? EWOULDBLOCK : 0;
    if (hold == HOLD_TAKEN)
        SBX_APPEND(arena, held, (struct sbx_placeholder){path, folder});
    else if (hold == HOLD_FAILED)
        sbx_placeholder_remove(path);
    sbx_arena_free(&scratch);
    return code;
}

/* Removes one that a killed run has left. */
static bool is_in_use(struct sbx_arena *arena, const char *path)
{
    return sbx_file_kind(path) == SBX_FILE_FOLDER && may_need_holding(arena, path) &&
           !sbx_placeholder_remove(path);
}

/* The default names that this policy does not protect: it is read-only, or for a new project. */
static struct sbx_strings unprotected_names(struct sbx_arena *arena,
                                            const struct sbx_policy *policy)
{
    struct sbx_strings paths = {0};
    for (size_t i = 0; i < policy->roots.count || i == 0; i++) {
        const char *folder = policy->roots.count ? policy->roots.items[i].path : policy->workspace;
        for (const char *const *name = sbx_protected_names; *name; name++) {
            const char *path = sbx_path_join(arena, folder, *name);
            if (!sbx_rules_exact(policy->protected_paths, path) &&
                !sbx_rules_exact(policy->roots, path))
                sbx_strings_add(arena, &paths, path);
        }
    }
    return paths;
}

struct sbx_placeholders sbx_placeholders_hold(struct sbx_arena *arena,
                                              const struct sbx_policy *policy, bool has_broker,
                                              struct sbx_events events)
{
    struct sbx_strings unprotected = unprotected_names(arena, policy);
    for (size_t i = 0; i < unprotected.count; i++)
        sbx_placeholder_remove(unprotected.items[i]);

    struct sbx_placeholders held = {0};
    struct sbx_rules guards = {0};
    for (size_t i = 0; i < policy->roots.count; i++)
        if (sbx_is_placeholder(policy->roots.items[i].path))
            hold_one(arena, policy->roots.items[i].path, &held);
    for (size_t i = 0; i < policy->protected_paths.count; i++) {
        struct sbx_rule guard = policy->protected_paths.items[i];
        int code =
            has_broker && !is_in_use(arena, guard.path) ? 0 : hold_one(arena, guard.path, &held);
        if (code == ENOENT) {
            held.vanished = guard.path;
        } else if (code) {
            struct sbx_error why;
            const char *root = sbx_rules_find(policy->roots, guard.path)->path;
            bool is_full = (code == ENOSPC || code == EDQUOT) &&
                           !sbx_rules_exact(policy->protected_paths, root);
            if (is_full && !sbx_strings_contain(held.full_roots, root))
                sbx_strings_add(arena, &held.full_roots, root);
            sbx_fail_native(&why, (uint32_t)code, "%s %s, since no placeholder can be made at %s",
                            root, is_full ? "takes no new name" : "is read-only", guard.path);
            if (!sbx_rules_exact(guards, root))
                sbx_warn(events, why.message);
            guard.path = root;
        }
        SBX_APPEND(arena, &guards, guard);
    }
    sbx_rules_settle(&guards);
    held.protected_paths = guards;
    return held;
}

void sbx_placeholders_release(struct sbx_placeholders held)
{
    for (size_t i = held.count; i-- > 0;) {
        /* Init shares the descriptor, so closing it is not enough. */
        flock(held.items[i].fd, LOCK_UN);
        close(held.items[i].fd);
        sbx_placeholder_remove(held.items[i].path);
    }
}

struct sbx_strings sbx_placeholders_leftover(struct sbx_arena *arena,
                                             const struct sbx_policy *policy)
{
    struct sbx_strings paths = unprotected_names(arena, policy), leftover = {0};
    for (size_t i = 0; i < policy->protected_paths.count; i++)
        sbx_strings_add(arena, &paths, policy->protected_paths.items[i].path);
    for (size_t i = 0; i < paths.count; i++) {
        struct sbx_arena scratch = {0};
        int parent;
        if (seize(&scratch, paths.items[i], &parent) >= 0)
            sbx_strings_add(arena, &leftover, paths.items[i]);
        sbx_arena_free(&scratch);
    }
    return leftover;
}
