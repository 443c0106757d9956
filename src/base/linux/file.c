#include "base/file.h"

#include "base/linux/exact_open.h"
#include "base/linux/fd.h"
#include "base/path.h"
#include "base/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define READER_WAIT_MS 1000
#define LISTING_SIZE 8192
#define DEEPEST_REMOVAL 64

static enum sbx_file_kind kind_of_mode(mode_t mode)
{
    if (S_ISREG(mode))
        return SBX_FILE_REGULAR;
    if (S_ISDIR(mode))
        return SBX_FILE_FOLDER;
    return S_ISLNK(mode) ? SBX_FILE_LINK : SBX_FILE_OTHER;
}

static enum sbx_file_kind kind_at(int folder, const char *name)
{
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        return kind_of_mode(status.st_mode);
    return errno == ENOENT || errno == ENOTDIR ? SBX_FILE_ABSENT : SBX_FILE_HIDDEN;
}

enum sbx_file_kind sbx_file_kind(const char *path)
{
    return kind_at(AT_FDCWD, path);
}

bool sbx_file_read(struct sbx_arena *arena, const char *path, size_t limit,
                   struct sbx_buffer *content, struct sbx_error *err)
{
    *content = (struct sbx_buffer){0};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    bool whole = fd >= 0 && sbx_fd_read(arena, fd, limit, content);
    if (!whole)
        sbx_fail_native(err, errno, "cannot read %s", path);
    if (fd >= 0)
        close(fd);
    if (whole && content->size > limit)
        return sbx_fail(err, "%s is larger than the limit of %zu bytes", path, limit);
    return whole;
}

/* Takes `fd`, which may be a failed open. Sets errno. */
static bool fill_and_close(int fd, const void *bytes, size_t size, bool flush)
{
    if (fd < 0)
        return false;
    bool written = sbx_fd_write(fd, bytes, size) && (!flush || fsync(fd) == 0);
    int code = errno;
    if (close(fd) != 0)
        return false;
    errno = code;
    return written;
}

bool sbx_file_write(const char *path, const void *bytes, size_t size, struct sbx_error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0666);
    return fill_and_close(fd, bytes, size, false) ||
           sbx_fail_native(err, errno, "cannot write %s", path);
}

/* /dev/null, /dev/stdout or a pipe is there to be written to, not replaced. Any other link is
 * replaced, since a sandboxed command may have planted it. */
static bool is_stream(const char *path)
{
    enum sbx_file_kind kind = sbx_file_kind(path);
    if (kind != SBX_FILE_LINK)
        return kind == SBX_FILE_OTHER;
    return sbx_starts_with(path, "/dev/std") || sbx_starts_with(path, "/dev/fd/") ||
           sbx_starts_with(path, "/proc/");
}

/* A command can leave a pipe that nobody will ever read. */
static int open_stream(const char *path)
{
    for (uint64_t deadline = sbx_monotonic_ms() + READER_WAIT_MS;; poll(NULL, 0, 10)) {
        int fd = open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
        if (fd >= 0)
            fcntl(fd, F_SETFL, O_APPEND);
        if (fd >= 0 || errno != ENXIO || sbx_monotonic_ms() >= deadline)
            return fd;
    }
}

static bool replace_in(int folder, const char *path, const void *bytes, size_t size, mode_t mode,
                       struct sbx_error *err)
{
    unsigned long long unique;
    char draft[32];
    if (!sbx_random(&unique, sizeof unique, err))
        return false;
    snprintf(draft, sizeof draft, ".sbx-%016llx", unique);
    int fd = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fill_and_close(fd, bytes, size, true) &&
        renameat(folder, draft, folder, sbx_path_name(path)) == 0)
        return true;
    sbx_fail_native(err, errno, "cannot write %s", path);
    unlinkat(folder, draft, 0);
    return false;
}

static int open_following_links(const char *folder)
{
    return open(folder, O_PATH | O_CLOEXEC);
}

static bool replace(int (*open_folder)(const char *), const char *path, const void *bytes,
                    size_t size, mode_t mode, struct sbx_error *err)
{
    if (mode == DEFFILEMODE && is_stream(path))
        return fill_and_close(open_stream(path), bytes, size, false) ||
               sbx_fail_native(err, errno, "cannot write %s", path);
    struct sbx_arena arena = {0};
    int folder = sbx_fd_keep(&arena, open_folder(sbx_path_parent(&arena, path)));
    bool replaced = folder < 0 ? sbx_fail_native(err, errno, "cannot write %s", path)
                               : replace_in(folder, path, bytes, size, mode, err);
    sbx_arena_free(&arena);
    return replaced;
}

bool sbx_file_replace(const char *path, const void *bytes, size_t size, struct sbx_error *err)
{
    return replace(open_following_links, path, bytes, size, DEFFILEMODE, err);
}

bool sbx_file_replace_exactly(const char *path, const void *bytes, size_t size,
                              struct sbx_error *err)
{
    return replace(sbx_open_exactly, path, bytes, size, DEFFILEMODE, err);
}

bool sbx_file_replace_secret(const char *path, const void *bytes, size_t size,
                             struct sbx_error *err)
{
    return replace(sbx_open_exactly, path, bytes, size, S_IRUSR | S_IWUSR, err);
}

/* The room comes first, so that a full disk leaves the old bytes whole. Sets errno. */
static bool overwrite(int fd, const void *bytes, size_t size)
{
    return fd >= 0 &&
           (fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)size) == 0 || errno == EOPNOTSUPP) &&
           sbx_fd_write(fd, bytes, size) && ftruncate(fd, (off_t)size) == 0 && fsync(fd) == 0;
}

bool sbx_file_update_secret(const char *path, const void *bytes, size_t size, struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    struct stat status;
    int fd = sbx_fd_keep(&scratch, sbx_open_exactly(path));
    bool is_file = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    bool is_shared = is_file && (status.st_uid != geteuid() || status.st_nlink > 1);
    bool is_updated = !is_shared && sbx_file_replace_secret(path, bytes, size, err);
    if (!is_updated && is_file) {
        fd = open(sbx_format(&scratch, "/proc/self/fd/%d", fd), O_WRONLY | O_CLOEXEC);
        is_updated = overwrite(sbx_fd_keep(&scratch, fd), bytes, size) ||
                     sbx_fail_native(err, errno, "cannot write %s", path);
    }
    sbx_arena_free(&scratch);
    return is_updated;
}

bool sbx_file_read_exactly(struct sbx_arena *arena, const char *path, size_t limit,
                           struct sbx_buffer *content, struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    struct stat status;
    int fd = sbx_fd_keep(&scratch, sbx_open_exactly(path));
    bool is_read =
        fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
        sbx_file_read(arena, sbx_format(&scratch, "/proc/self/fd/%d", fd), limit, content, err);
    sbx_arena_free(&scratch);
    return is_read ||
           sbx_fail(err, "cannot read %s as a plain file of at most %zu bytes", path, limit);
}

bool sbx_folder_link(const char *path, const char *target, struct sbx_error *err)
{
    return symlink(target, path) == 0 ||
           sbx_fail_native(err, errno, "cannot make the link %s", path);
}

bool sbx_link_read(struct sbx_arena *arena, const char *path, const char **target,
                   struct sbx_error *err)
{
    char text[PATH_MAX];
    ssize_t length = readlink(path, text, sizeof text);
    if (length < 0)
        return sbx_fail_native(err, errno, "cannot read the link %s", path);
    *target = sbx_copy_part(arena, text, (size_t)length);
    return true;
}

static bool make_one_folder(const char *path)
{
    struct stat status;
    if (mkdir(path, 0700) == 0)
        return true;
    int code = errno;
    if (code != ENOENT && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return true;
    errno = code;
    return false;
}

bool sbx_folder_make(const char *path, struct sbx_error *err)
{
    if (make_one_folder(path))
        return true;
    if (errno == ENOENT) {
        struct sbx_arena arena = {0};
        const char *parent = sbx_path_parent(&arena, path);
        bool is_top = sbx_equal(parent, path);
        bool has_parent = is_top || sbx_folder_make(parent, err);
        sbx_arena_free(&arena);
        if (!has_parent)
            return false;
    }
    return make_one_folder(path) || sbx_fail_native(err, errno, "cannot make the folder %s", path);
}

/* Not through readdir, whose set-up takes as many calls as a short listing does. Sets errno. */
static bool list_at(struct sbx_arena *arena, int fd, struct sbx_entries *entries)
{
    _Alignas(struct dirent64) char items[LISTING_SIZE];
    ssize_t size = -1;
    *entries = (struct sbx_entries){0};
    while (fd >= 0 && (size = getdents64(fd, items, sizeof items)) > 0) {
        for (const char *at = items; at < items + size;) {
            const struct dirent64 *item = (const void *)at;
            at += item->d_reclen;
            if (sbx_equal(item->d_name, ".") || sbx_equal(item->d_name, ".."))
                continue;
            struct sbx_entry entry = {
                .name = sbx_copy(arena, item->d_name),
                .kind = item->d_type == DT_UNKNOWN ? kind_at(fd, item->d_name)
                                                   : kind_of_mode(DTTOIF(item->d_type)),
            };
            SBX_APPEND(arena, entries, entry);
        }
    }
    return size == 0 || (fd >= 0 && errno == ENOENT); /* it has been removed meanwhile */
}

bool sbx_folder_list(struct sbx_arena *arena, const char *path, struct sbx_entries *entries,
                     struct sbx_error *err)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool listed =
        list_at(arena, fd, entries) || sbx_fail_native(err, errno, "cannot list %s", path);
    if (fd >= 0)
        close(fd);
    return listed;
}

/* A command can nest folders deeper than a stack or the open files allow. So a deep one is moved
 * up to the top of the tree, and removed from there. */
struct removal {
    int top;
    size_t moved;
    struct sbx_error *err;
};

static bool move_to_top(struct removal *removal, int parent, const char *name)
{
    unsigned long long unique;
    char fresh[32];
    if (!sbx_random(&unique, sizeof unique, removal->err))
        return false;
    snprintf(fresh, sizeof fresh, ".sbx-%016llx", unique);
    removal->moved++;
    return renameat(parent, name, removal->top, fresh) == 0;
}

static bool remove_at(struct removal *removal, int parent, const char *name, const char *path,
                      int depth)
{
    struct sbx_error *err = removal->err;
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return true;
    if (kind_at(parent, name) != SBX_FILE_FOLDER)
        return sbx_fail_native(err, errno, "cannot remove %s", path);
    if (unlinkat(parent, name, AT_REMOVEDIR) == 0)
        return true;

    struct sbx_arena arena = {0};
    struct sbx_entries entries;
    if (faccessat(parent, name, R_OK | W_OK | X_OK, AT_EACCESS) != 0 &&
        fchmodat(parent, name, 0700, AT_SYMLINK_NOFOLLOW) != 0)
        return sbx_fail_native(err, errno, "cannot remove %s", path);
    if (depth == DEEPEST_REMOVAL)
        return move_to_top(removal, parent, name) ||
               sbx_fail_native(err, errno, "cannot remove %s", path);
    int fd =
        sbx_fd_keep(&arena, openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!depth)
        removal->top = fd;
    bool removed =
        list_at(&arena, fd, &entries) || sbx_fail_native(err, errno, "cannot list %s", path);
    for (size_t i = 0; removed && i < entries.count; i++) {
        const char *child = entries.items[i].name;
        removed = remove_at(removal, fd, child, sbx_path_join(&arena, path, child), depth + 1);
    }
    sbx_arena_free(&arena);
    return removed && ((!depth && removal->moved) || unlinkat(parent, name, AT_REMOVEDIR) == 0 ||
                       sbx_fail_native(err, errno, "cannot remove %s", path));
}

bool sbx_tree_remove(const char *path, struct sbx_error *err)
{
    for (;;) {
        struct removal removal = {-1, 0, err};
        if (!remove_at(&removal, AT_FDCWD, path, path, 0))
            return false;
        if (!removal.moved)
            return true;
    }
}

bool sbx_user_may_write(struct sbx_arena *arena, const char *path)
{
    (void)arena;
    return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
}
