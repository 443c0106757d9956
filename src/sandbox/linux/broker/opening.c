/* Opening a file for writing, and truncating one. */
#include "sandbox/linux/broker/handlers.h"

#include "base/linux/fd.h"
#include "sandbox/linux/broker/caller.h"
#include "sandbox/linux/broker/drafts.h"
#include "sandbox/linux/broker/fresh_file.h"
#include "sandbox/linux/broker/judge.h"
#include "sandbox/linux/broker/notes.h"
#include "sandbox/linux/broker/own_files.h"
#include "sandbox/linux/broker/waiting.h"
#include "sandbox/linux/support.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#define NAMELESS (O_TMPFILE & ~O_DIRECTORY)
#define KNOWN_FLAGS (O_ACCMODE | 037777700) /* open ignores any other, and openat2 refuses it */
#define LOOK_AGAIN (LONG_MIN + 1)
#define LARGEST_HOW 4096
#define COPY_STEP (1 << 20)

static bool changes_content(uint32_t flags)
{
    return flags & (O_ACCMODE | O_TRUNC);
}

static bool is_exclusive(uint32_t flags)
{
    return (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
}

static long hand_over(struct sbx_job *job, int fd)
{
    job->descriptor = fd;
    return fd < 0 ? -errno : 0;
}

/* The host, or another run, can have put a link there. O_NOFOLLOW would show in F_GETFL. */
static long open_exactly(struct sbx_job *job, const struct sbx_spot *spot)
{
    uint32_t flags = job->call.flags & KNOWN_FLAGS;
    bool makes = flags & (O_CREAT | NAMELESS);
    uint32_t access = flags & O_ACCMODE;
    job->truncates = flags & O_TRUNC && (access == O_WRONLY || access == O_RDWR) &&
                     S_ISREG(spot->status.stx_mode) && spot->status.stx_size;
    if (job->truncates)
        flags &= ~(uint32_t)O_TRUNC;
    struct open_how how = {flags | O_CLOEXEC | O_NOCTTY, makes ? job->call.mode & ALLPERMS : 0,
                           RESOLVE_NO_SYMLINKS};
    if (makes)
        sbx_caller_lend_umask(job);
    job->new_name = spot->status.stx_mode ? NULL : spot->name;
    job->new_names_folder = spot->folder;
    return hand_over(job, (int)syscall(SYS_openat2, spot->folder, spot->name, &how, sizeof how));
}

void sbx_unmake_file(struct sbx_job *job)
{
    struct sbx_spot spot;
    if (job->new_name &&
        sbx_spot_take(job, (struct sbx_end){job->new_names_folder, job->new_name}, &spot) == 0 &&
        spot.status.stx_ino == sbx_status_at(job->descriptor, "").stx_ino && !spot.status.stx_size)
        unlinkat(spot.folder, spot.name, 0);
    sbx_job_unlock(job);
}

static long try_reopening(struct sbx_job *job, void *number)
{
    int flags = (int)(job->call.flags & ~(uint32_t)(O_CREAT | O_NOFOLLOW)) | O_CLOEXEC | O_NOCTTY;
    return hand_over(job, openat(job->broker->own_descriptors, number, flags, 0));
}

/* It waits for a reader, so not under the lock. */
static long open_pipe(struct sbx_job *job, const struct sbx_spot *spot)
{
    int pipe =
        sbx_fd_keep(job->arena, openat(spot->folder, spot->name, O_PATH | O_NOFOLLOW | O_CLOEXEC));
    sbx_job_unlock(job);
    if (pipe < 0 || !S_ISFIFO(sbx_status_at(pipe, "").stx_mode))
        return LOOK_AGAIN;
    return sbx_wait_for(job, try_reopening, sbx_format(job->arena, "%d", pipe));
}

/* As far as it can, like `cp -a`. */
static void copy_attributes(struct sbx_arena *arena, int from, int to)
{
    if (flistxattr(from, NULL, 0) <= 0)
        return;
    char *names = sbx_alloc(arena, XATTR_LIST_MAX, 1), *value = sbx_alloc(arena, XATTR_SIZE_MAX, 1);
    ssize_t end = flistxattr(from, names, XATTR_LIST_MAX);
    for (ssize_t at = 0; at < end; at += (ssize_t)strlen(names + at) + 1) {
        ssize_t size = fgetxattr(from, names + at, value, XATTR_SIZE_MAX);
        if (size >= 0)
            fsetxattr(to, names + at, value, (size_t)size, 0);
    }
}

static bool give_own_copy(struct sbx_job *job, const struct sbx_spot *spot)
{
    struct sbx_fresh_file copy;
    if (!sbx_fresh_file_open(job, spot, &copy))
        return false;
    ssize_t copied = 0;
    int old = sbx_fd_keep(job->arena, openat(spot->folder, spot->name,
                                             O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    while (!(job->call.flags & O_TRUNC) && (copied = sendfile(copy.fd, old, NULL, COPY_STEP)) > 0 &&
           !job->broker->is_ending)
        continue;
    copy_attributes(job->arena, old, copy.fd);
    return copied == 0 && sbx_fresh_file_place(&copy, spot->status);
}

static long open_file(struct sbx_job *job, const struct sbx_spot *spot)
{
    struct sbx_broker_verdict verdict = sbx_judge_making(job, spot, S_IFREG, NULL);
    if (verdict.outcome == SBX_DISCARD)
        return hand_over(job, memfd_create(spot->name, MFD_CLOEXEC));
    if (verdict.outcome == SBX_VET && changes_content(job->call.flags)) {
        sbx_caller_lend_umask(job);
        job->descriptor = sbx_draft_open(job, spot, verdict.file);
        return job->descriptor < 0 ? job->descriptor : 0;
    }
    if (verdict.outcome != SBX_GRANT && verdict.outcome != SBX_VET)
        return sbx_refuse(job, spot, SBX_ACTION_WRITE, verdict);
    if (spot->standing.zone != SBX_ZONE_ROOT || !sbx_has_foreign_name(job, &spot->status, true))
        return open_exactly(job, spot);
    if (faccessat(spot->folder, spot->name, W_OK, AT_EACCESS) != 0)
        return -errno;
    verdict.objection = "it has a second name, and cannot be given a copy of its own";
    return give_own_copy(job, spot) ? open_exactly(job, spot)
                                    : sbx_refuse(job, spot, SBX_ACTION_WRITE, verdict);
}

static bool is_the_kernels(const struct sbx_job *job, const struct sbx_spot *spot)
{
    return spot->is_in_proc || (spot->standing.zone == SBX_ZONE_DIRECT && !job->must_finish);
}

static long open_spot(struct sbx_job *job, const struct sbx_spot *spot, bool is_through_proc)
{
    uint32_t flags = job->call.flags;
    mode_t type = spot->status.stx_mode;
    enum sbx_zone zone = spot->standing.zone;
    if (spot->is_in_proc && job->must_finish && (!type || is_exclusive(flags)))
        return type ? -EEXIST : -ENOENT;
    if (is_the_kernels(job, spot))
        return SBX_LEAVE_TO_KERNEL;
    if (type ? is_exclusive(flags) : !(flags & O_CREAT))
        return type ? -EEXIST : -ENOENT;
    if (job->call.verb == SBX_CALL_TRUNCATE && !S_ISREG(type))
        return S_ISDIR(type) ? -EISDIR : -EINVAL;
    /* That may be one of the command's streams, which it can write wherever it lies. */
    if (zone == SBX_ZONE_CLOSED && is_through_proc)
        return SBX_LEAVE_TO_KERNEL;
    bool changes = !type || (changes_content(flags) && (S_ISREG(type) || S_ISFIFO(type)));
    if (zone == SBX_ZONE_CLOSED && changes)
        return sbx_refuse(job, spot, SBX_ACTION_WRITE, (struct sbx_broker_verdict){SBX_REFUSE});
    if (S_ISFIFO(type))
        return zone == SBX_ZONE_CLOSED ? SBX_LEAVE_TO_KERNEL : open_pipe(job, spot);
    if (changes)
        return open_file(job, spot);
    /* Nothing is made or changed. With O_CREAT that holds only while the entry is there. */
    job->call.flags &= S_ISDIR(type) ? ~0U : ~(uint32_t)O_CREAT;
    return zone == SBX_ZONE_CLOSED && !job->must_finish ? SBX_LEAVE_TO_KERNEL
                                                        : open_exactly(job, spot);
}

/* A file that has lost the name it was opened by may have another, outside. */
static long open_nameless(struct sbx_job *job, int file)
{
    struct statx status = sbx_status_at(file, "");
    if (is_exclusive(job->call.flags))
        return -EEXIST;
    if (S_ISDIR(status.stx_mode))
        return -EISDIR;
    if (job->call.verb == SBX_CALL_TRUNCATE && !S_ISREG(status.stx_mode))
        return -EINVAL;
    char *number = sbx_format(job->arena, "%d", file);
    if (S_ISSOCK(status.stx_mode))
        return try_reopening(job, number); /* for its error: no socket can be opened */
    if (sbx_has_foreign_name(job, &status, false))
        return SBX_LEAVE_TO_KERNEL;
    return S_ISFIFO(status.stx_mode)  ? sbx_wait_for(job, try_reopening, number)
           : S_ISREG(status.stx_mode) ? try_reopening(job, number)
                                      : SBX_LEAVE_TO_KERNEL;
}

static int enter_folder(struct sbx_walk *walk)
{
    bool stays = walk->job->call.flags & O_NOFOLLOW && !walk->end.has_slash;
    return stays && S_ISLNK(sbx_status_at(walk->end.folder, walk->end.name).stx_mode)
               ? -ENOTDIR
               : sbx_walk_enter(walk);
}

/* No folder can be written or made by this call, so only the error is in question. */
static long open_folder(struct sbx_walk *walk)
{
    if (!walk->job->must_finish)
        return SBX_LEAVE_TO_KERNEL;
    int code =
        walk->job->call.flags & O_CREAT ? sbx_search_error(walk->end.folder) : enter_folder(walk);
    return code ? code : -EISDIR;
}

static long open_temporary(struct sbx_job *job, const char *path, uint64_t resolve)
{
    struct sbx_walk walk;
    struct sbx_spot spot;
    int code = sbx_walk_start(&walk, job, job->call.paths[0].at, path, resolve);
    if (code || (code = enter_folder(&walk)) != 0 ||
        (code = sbx_spot_take(job, (struct sbx_end){walk.end.folder, "."}, &spot)) != 0)
        return sbx_job_fail(job, code);
    if (spot.standing.zone == SBX_ZONE_CLOSED)
        return sbx_refuse(job, &spot, SBX_ACTION_WRITE, (struct sbx_broker_verdict){SBX_REFUSE});
    return is_the_kernels(job, &spot) ? SBX_LEAVE_TO_KERNEL : open_exactly(job, &spot);
}

static long open_path(struct sbx_job *job, uint64_t resolve)
{
    uint32_t flags = job->call.flags;
    struct sbx_walk walk;
    struct sbx_spot spot;
    const char *path;
    job->closes_on_exec = flags & O_CLOEXEC;
    int code = sbx_caller_read_path(job, job->call.paths[0].address, &path);
    if (!code && flags & NAMELESS)
        return open_temporary(job, path, resolve);
    if (!code && !job->must_finish && sbx_equal(path, "/dev/null"))
        return SBX_LEAVE_TO_KERNEL;
    if (!code)
        code = sbx_walk_start(&walk, job, job->call.paths[0].at, path, resolve);
    while (!code) {
        if (!walk.end.name)
            return open_nameless(job, walk.end.folder);
        if (walk.end.has_slash || flags & O_DIRECTORY ||
            (resolve && sbx_equal(walk.end.name, "..")))
            return open_folder(&walk);
        if ((code = sbx_spot_take(job, walk.end, &spot)) != 0)
            break;
        if (resolve & RESOLVE_NO_XDEV && spot.status.stx_mode &&
            spot.status.stx_mnt_id != spot.mount)
            return -EXDEV;
        bool is_link = S_ISLNK(spot.status.stx_mode) && !is_exclusive(flags);
        if (is_link && (flags & O_NOFOLLOW || walk.end.is_through_proc))
            return -ELOOP;
        long result = is_link ? LOOK_AGAIN : open_spot(job, &spot, walk.end.is_through_proc);
        if (result != LOOK_AGAIN)
            return result;
        sbx_job_unlock(job);
        code = is_link ? sbx_walk_follow(&walk) : 0;
    }
    return sbx_job_fail(job, code);
}

static bool has_no_truncate_right(const struct sbx_job *job)
{
    return job->broker->launch->settings.landlock_abi < SBX_LANDLOCK_TRUNCATE_ABI;
}

long sbx_serve_open(struct sbx_job *job)
{
    uint32_t flags = job->call.flags, access = flags & O_ACCMODE;
    if (flags & O_PATH)
        return SBX_LEAVE_TO_KERNEL;
    if (!changes_content(flags) && !(flags & O_CREAT))
        return sbx_serve_read(job);
    /* The kernel checks the flags before it finds the path empty. */
    if (flags & O_TMPFILE && syscall(SYS_openat, AT_FDCWD, "", flags, 0) < 0 && errno != ENOENT)
        return -errno;
    /* With any other access, the kernel asks for the right to write before it truncates. */
    job->must_finish =
        has_no_truncate_right(job) && flags & O_TRUNC && access != O_WRONLY && access != O_RDWR;
    return open_path(job, 0);
}

/* Its flags lie in memory, so without a truncate right even a read could not be left to the kernel.
 * Programs fall back when it seems absent. */
long sbx_serve_open_how(struct sbx_job *job)
{
    union {
        struct open_how how;
        char bytes[LARGEST_HOW];
    } given = {0};
    size_t size = (size_t)job->call.number;
    if (has_no_truncate_right(job))
        return -ENOSYS;
    if (size < sizeof given.how || size > sizeof given ||
        sbx_caller_read(job, job->call.data, &given, size) != 0 || given.how.flags & O_PATH)
        return SBX_LEAVE_TO_KERNEL;
    if (!(given.how.flags & (O_ACCMODE | O_CREAT | O_TRUNC)))
        return sbx_serve_read(job);
    /* The kernel checks all else before it finds the path empty. */
    if (syscall(SYS_openat2, AT_FDCWD, "", &given, size) < 0 && errno != ENOENT)
        return -errno;
    job->call.flags = (uint32_t)given.how.flags;
    job->call.mode = (mode_t)given.how.mode;
    return open_path(job, given.how.resolve);
}

long sbx_serve_truncate(struct sbx_job *job)
{
    if (job->call.number < 0)
        return -EINVAL;
    job->must_finish = has_no_truncate_right(job);
    job->call.flags = O_WRONLY | O_NONBLOCK;
    long result = open_path(job, 0);
    int fd = sbx_fd_keep(job->arena, job->descriptor);
    job->descriptor = -1;
    return result ? result : ftruncate(fd, job->call.number) == 0 ? 0 : -errno;
}
