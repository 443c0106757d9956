#include "sandbox/linux/broker/spot.h"

#include "base/linux/exact_open.h"
#include "base/linux/fd.h"
#include "base/path.h"
#include "sandbox/linux/broker/caller.h"
#include "sandbox/linux/broker/overlap.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define LONGEST_WAIT_S 10

/* A lock for each, so that one that does not answer stalls only its own callers. */
struct sbx_volume {
    dev_t device;
    bool is_proc;
    pthread_mutex_t lock;
    struct sbx_volume *next;
    atomic_bool holds_root; /* as far as is known */
};

struct sbx_volumes {
    pthread_mutex_t lock;
    pthread_rwlock_t roots; /* taken after a volume's lock, and shared by most jobs in a root */
    struct sbx_arena arena;
    struct sbx_volume *first;
    struct {
        uint64_t *items;
        size_t count;
    } own_mounts; /* each is held open, so that its number passes to no other */
};

struct sbx_volumes *sbx_volumes_make(struct sbx_arena *arena)
{
    struct sbx_volumes *volumes = sbx_alloc(arena, 1, sizeof *volumes);
    pthread_mutex_init(&volumes->lock, NULL);
    pthread_rwlock_init(&volumes->roots, NULL);
    return volumes;
}

/* With `wanted`, adds it if there is none. */
static struct sbx_volume *find_volume(struct sbx_volumes *volumes, dev_t device,
                                      const struct statfs *wanted)
{
    pthread_mutex_lock(&volumes->lock);
    struct sbx_volume *volume = volumes->first;
    while (volume && volume->device != device)
        volume = volume->next;
    if (!volume && wanted) {
        volume = sbx_alloc(&volumes->arena, 1, sizeof *volume);
        *volume = (struct sbx_volume){device, wanted->f_type == PROC_SUPER_MAGIC,
                                      PTHREAD_MUTEX_INITIALIZER, volumes->first};
        volumes->first = volume;
    }
    pthread_mutex_unlock(&volumes->lock);
    return volume;
}

static struct sbx_volume *volume_of(struct sbx_job *job, int folder, const struct statx *status)
{
    struct statfs kind;
    dev_t device = makedev(status->stx_dev_major, status->stx_dev_minor);
    struct sbx_volume *known = find_volume(job->broker->volumes, device, NULL);
    return known || fstatfs(folder, &kind) != 0 ? known
                                                : find_volume(job->broker->volumes, device, &kind);
}

static void leave_roots(struct sbx_job *job)
{
    if (job->hold != SBX_HOLDS_NO_ROOT)
        pthread_rwlock_unlock(&job->broker->volumes->roots);
    job->hold = SBX_HOLDS_NO_ROOT;
}

bool sbx_job_lock_all_roots(struct sbx_job *job)
{
    struct timespec end;
    if (job->hold == SBX_HOLDS_ALL_ROOTS)
        return true;
    leave_roots(job);
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_sec += LONGEST_WAIT_S;
    if (pthread_rwlock_timedwrlock(&job->broker->volumes->roots, &end) != 0)
        return false;
    job->hold = SBX_HOLDS_ALL_ROOTS;
    return true;
}

void sbx_job_unlock(struct sbx_job *job)
{
    leave_roots(job);
    sbx_overlap_leave(job);
    if (job->locked)
        pthread_mutex_unlock(&job->locked->lock);
    job->locked = NULL;
}

struct statx sbx_status_at(int folder, const char *name)
{
    struct statx status;
    if (statx(folder, name, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT,
              STATX_BASIC_STATS | STATX_BTIME | STATX_MNT_ID, &status) != 0)
        status = (struct statx){0};
    return status;
}

int sbx_search_error(int folder)
{
    return sbx_status_at(folder, ".").stx_mode ? 0 : -errno;
}

/* A folder that the kernel has dropped from its cache can still be there. Its path is unknown. */
static bool has_lost_its_name(const char *path, const struct statx *folder)
{
    return sbx_ends_with(path, " (deleted)") &&
           sbx_status_at(AT_FDCWD, path).stx_ino != folder->stx_ino;
}

/* Only its dots are left, and no call changes anything through those. */
static int take_lost(struct sbx_spot *spot)
{
    spot->path = spot->seen = "";
    spot->standing.zone = SBX_ZONE_DIRECT;
    spot->status = sbx_status_at(spot->folder, ".");
    return !spot->status.stx_mode ? -errno : sbx_spot_is_dots(spot) ? 0 : -ENOENT;
}

/* With `fd`, which lies on that mount, adds it. */
static bool is_own_mount(struct sbx_volumes *volumes, uint64_t mount, int fd)
{
    pthread_mutex_lock(&volumes->lock);
    bool is_known = false;
    for (size_t i = 0; !is_known && i < volumes->own_mounts.count; i++)
        is_known = volumes->own_mounts.items[i] == mount;
    if (!is_known && fd >= 0 && fcntl(fd, F_DUPFD_CLOEXEC, 0) >= 0)
        SBX_APPEND(&volumes->arena, &volumes->own_mounts, mount);
    pthread_mutex_unlock(&volumes->lock);
    return is_known || fd >= 0;
}

/* A caller can copy the mounts, and detach a copy. Paths on that count from its own top. */
static bool is_at(struct sbx_job *job, const char *path, const struct statx *folder)
{
    if (is_own_mount(job->broker->volumes, folder->stx_mnt_id, -1))
        return true;
    const char *above = path;
    int fd;
    while ((fd = sbx_open_exactly(above)) < 0 && !sbx_path_is_root(above))
        above = sbx_path_parent(job->arena, above);
    struct statx found = sbx_status_at(sbx_fd_keep(job->arena, fd), "");
    if (found.stx_mode && found.stx_mnt_id == folder->stx_mnt_id)
        return is_own_mount(job->broker->volumes, found.stx_mnt_id, fd);
    return above == path && found.stx_ino == folder->stx_ino &&
           found.stx_dev_major == folder->stx_dev_major &&
           found.stx_dev_minor == folder->stx_dev_minor;
}

int sbx_spot_take(struct sbx_job *job, struct sbx_end end, struct sbx_spot *spot)
{
    struct sbx_arena *arena = job->arena;
    struct statx folder = sbx_status_at(end.folder, "");
    struct sbx_volume *volume = folder.stx_mode ? volume_of(job, end.folder, &folder) : NULL;
    if (!volume)
        return -errno;
    if (!S_ISDIR(folder.stx_mode))
        return -ENOTDIR;
    if (!job->locked)
        pthread_mutex_lock(&(job->locked = volume)->lock);
    if (volume->holds_root && !sbx_overlap_enter(job))
        return -errno;
    const char *folder_path = sbx_descriptor_path(job, end.folder);
    if (!folder_path)
        return -errno;
    bool is_lost = !sbx_path_is_absolute(folder_path) || has_lost_its_name(folder_path, &folder);
    if (!is_lost && !is_at(job, folder_path, &folder))
        return -EACCES;
    *spot = (struct sbx_spot){
        .folder = end.folder,
        .name = end.name,
        .as_typed = end.has_slash ? sbx_format(arena, "%s/", end.name) : end.name,
        .mount = folder.stx_mnt_id,
        .folder_inode = folder.stx_ino,
        .is_in_proc = volume->is_proc,
    };
    if (is_lost)
        return take_lost(spot);
    spot->path = spot->seen =
        sbx_spot_is_dots(spot) ? folder_path : sbx_path_join(arena, folder_path, end.name);
    spot->standing = sbx_names_find(arena, job->broker->names, spot->seen);
    const struct sbx_mount *mount = spot->standing.mount;
    if (mount && mount->kind == SBX_MOUNT_PRIVATE && mount->source) {
        spot->path = sbx_format(arena, "%s%s", mount->source, spot->seen + strlen(mount->path));
        spot->standing.mount = sbx_names_find(arena, job->broker->names, spot->path).mount;
    }
    /* The broker's own memory is there. */
    if (volume->is_proc)
        spot->standing.zone = SBX_ZONE_DIRECT;
    /* Another run may have moved the folder since its path was read. */
    if (spot->standing.zone == SBX_ZONE_ROOT && !job->has_turn) {
        volume->holds_root = true;
        return sbx_spot_take(job, end, spot);
    }
    if (spot->standing.zone == SBX_ZONE_ROOT && job->hold == SBX_HOLDS_NO_ROOT) {
        pthread_rwlock_rdlock(&job->broker->volumes->roots);
        job->hold = SBX_SHARES_ROOTS;
    }
    spot->status = sbx_status_at(end.folder, end.name);
    return spot->status.stx_mode || errno == ENOENT ? 0 : -errno;
}

int sbx_spot_of_argument(struct sbx_job *job, struct sbx_path_argument argument,
                         struct sbx_spot *spot)
{
    struct sbx_walk walk;
    const char *path;
    int code = sbx_caller_read_path(job, argument.address, &path);
    if (!code)
        code = sbx_walk_start(&walk, job, argument.at, path, 0);
    return code ? code : sbx_spot_take(job, walk.end, spot);
}

bool sbx_spot_is_dots(const struct sbx_spot *spot)
{
    return sbx_equal(spot->name, ".") || sbx_equal(spot->name, "..");
}

/* The caller may be let into its own part of /proc, or be one whose memory cannot be read. Of a
 * long name and another fault, the kernel knows which comes first. Any other failure is answered
 * here: by the time the kernel looked, the path might be there. */
long sbx_job_fail(const struct sbx_job *job, int code)
{
    bool is_the_kernels = code == -EACCES || code == -EPERM || code == -ENAMETOOLONG;
    return is_the_kernels && !job->must_finish ? SBX_LEAVE_TO_KERNEL : code;
}
