/* Every launch searches its roots, so this is the one hot loop of sbx. A small tree is done by
 * the calling thread; a large one is shared with a thread per processor. */
#include "base/file.h"

#include "base/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define MOST_HELPERS 7
#define FOLDERS_BEFORE_HELPERS 128
/* Keeps every result short enough for a system call. */
#define LONGEST_FOLDER (PATH_MAX - 2 * NAME_MAX)

struct pending {
    struct pending *next;
    char path[];
};

struct search {
    const char *name;
    const char *file_name;
    dev_t counting_device; /* where a folder with two links has no subfolder; 0: nowhere */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    struct pending *pending;
    size_t busy;
    struct sbx_arena *arena;
    struct sbx_tree_findings *found;
};

static void report(struct search *search, struct sbx_strings *list, const char *folder,
                   const char *name)
{
    pthread_mutex_lock(&search->lock);
    sbx_strings_add(search->arena, list, sbx_path_join(search->arena, folder, name));
    pthread_mutex_unlock(&search->lock);
}

static void report_closed(struct search *search, const char *folder, const char *name)
{
    report(search, &search->found->closed, folder, name);
}

static bool postpone(struct search *search, const char *folder, const char *name)
{
    size_t size = strlen(folder) + strlen(name) + 2;
    struct pending *job = size > LONGEST_FOLDER ? NULL : malloc(sizeof *job + size);
    if (!job)
        return false;
    stpcpy(stpcpy(stpcpy(job->path, folder), *name ? "/" : ""), name);
    pthread_mutex_lock(&search->lock);
    job->next = search->pending;
    search->pending = job;
    pthread_mutex_unlock(&search->lock);
    pthread_cond_signal(&search->changed);
    return true;
}

/* Most folders have no subfolder. Look-ups settle those, at a fraction of a listing's cost. */
static bool lacks(int parent, const char *leaf, const char *name)
{
    char inside[2 * NAME_MAX + 2];
    struct stat status;
    stpcpy(stpcpy(stpcpy(inside, leaf), "/"), name);
    return fstatat(parent, inside, &status, AT_SYMLINK_NOFOLLOW) != 0 && errno == ENOENT;
}

/* False if the folder that holds this entry cannot be searched. */
static bool visit_entry(struct search *search, int fd, const char *folder,
                        const struct dirent64 *entry)
{
    const char *name = entry->d_name;
    bool has_name = strcasecmp(name, search->name) == 0;
    bool has_file_name = strcasecmp(name, search->file_name) == 0;
    if (!has_name && !has_file_name && entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN)
        return true;
    if (sbx_equal(name, ".") || sbx_equal(name, ".."))
        return true;
    struct stat status;
    if (fstatat(fd, name, &status, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT) != 0) {
        if (errno == EACCES && faccessat(fd, ".", X_OK, AT_EACCESS) != 0)
            return false;
        if (errno != ENOENT)
            report_closed(search, folder, name);
        return true;
    }
    bool is_folder = S_ISDIR(status.st_mode);
    if (has_name || (has_file_name && !is_folder)) {
        report(search, &search->found->entries, folder, name);
        return true;
    }
    bool is_leaf = status.st_nlink == 2 && status.st_dev == search->counting_device;
    if (!is_folder ||
        (is_leaf && lacks(fd, name, search->name) && lacks(fd, name, search->file_name)))
        return true;
    if (!postpone(search, folder, name))
        report_closed(search, folder, name);
    return true;
}

static void visit_folder(struct search *search, const char *folder)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0) {
        if (errno != ENOENT && errno != ENOTDIR)
            report_closed(search, folder, "");
        return;
    }
    _Alignas(struct dirent64) char entries[32768];
    bool searchable = true;
    ssize_t size = 0;
    while (searchable && (size = getdents64(fd, entries, sizeof entries)) > 0) {
        for (ssize_t offset = 0; searchable && offset < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + offset);
            searchable = visit_entry(search, fd, folder, entry);
            offset += entry->d_reclen;
        }
    }
    if (!searchable || (size < 0 && errno != ENOENT))
        report_closed(search, folder, "");
    close(fd);
}

/* Visits up to `most` folders. True once the whole search is over. */
static bool work(struct search *search, size_t most)
{
    pthread_mutex_lock(&search->lock);
    while (most && (search->pending || search->busy)) {
        struct pending *job = search->pending;
        if (!job) {
            pthread_cond_wait(&search->changed, &search->lock);
            continue;
        }
        search->pending = job->next;
        search->busy++;
        pthread_mutex_unlock(&search->lock);
        visit_folder(search, job->path);
        free(job);
        most--;
        pthread_mutex_lock(&search->lock);
        search->busy--;
    }
    bool is_over = !search->pending;
    pthread_mutex_unlock(&search->lock);
    pthread_cond_broadcast(&search->changed);
    return is_over;
}

static void *help(void *search)
{
    work(search, SIZE_MAX);
    return NULL;
}

static void finish_with_helpers(struct search *search)
{
    cpu_set_t processors;
    int wanted =
        sched_getaffinity(0, sizeof processors, &processors) == 0 ? CPU_COUNT(&processors) - 1 : 0;
    pthread_t helpers[MOST_HELPERS];
    int started = 0;
    while (started < wanted && started < MOST_HELPERS &&
           pthread_create(&helpers[started], NULL, help, search) == 0)
        started++;
    help(search);
    while (started)
        pthread_join(helpers[--started], NULL);
}

/* Only some file systems count subfolders in a folder's link count. */
static dev_t counting_device(const char *folder)
{
    struct statfs volume;
    struct stat status;
    if (statfs(folder, &volume) != 0 || stat(folder, &status) != 0)
        return 0;
    bool counts = volume.f_type == EXT4_SUPER_MAGIC || volume.f_type == XFS_SUPER_MAGIC ||
                  volume.f_type == TMPFS_MAGIC;
    return counts ? status.st_dev : 0;
}

bool sbx_tree_find(struct sbx_arena *arena, const char *folder, const char *name,
                   const char *file_name, struct sbx_tree_findings *found, struct sbx_error *err)
{
    struct search search = {
        .name = name,
        .file_name = file_name,
        .counting_device = counting_device(folder),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .arena = arena,
        .found = found,
    };
    if (strlen(name) > NAME_MAX || strlen(file_name) > NAME_MAX || !postpone(&search, folder, ""))
        return sbx_fail_native(err, ENAMETOOLONG, "cannot search %s", folder);
    if (!work(&search, FOLDERS_BEFORE_HELPERS))
        finish_with_helpers(&search);
    return true;
}
