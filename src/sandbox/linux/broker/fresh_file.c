#include "sandbox/linux/broker/fresh_file.h"

#include "base/system.h"
#include "sandbox/linux/broker/own_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

struct sbx_fresh_name {
    int folder;
    int fd;
    int own_descriptors;
    const char *text;
    bool is_linked; /* under that name */
};

static void give_up(void *resource)
{
    struct sbx_fresh_name *name = resource;
    if (name->fd >= 0)
        close(name->fd);
    if (name->is_linked)
        unlinkat(name->folder, name->text, 0);
}

bool sbx_fresh_file_open(struct sbx_job *job, const struct sbx_spot *spot,
                         struct sbx_fresh_file *file)
{
    uint64_t unique;
    struct sbx_error ignored;
    if (!sbx_random(&unique, sizeof unique, &ignored))
        return false;
    const char *text =
        sbx_format(job->arena, ".%s.tmp", sbx_hex(job->arena, &unique, sizeof unique));
    /* With no name until it is whole, where the file system can do that. */
    int fd = openat(spot->folder, ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, S_IRUSR | S_IWUSR);
    bool is_linked = fd < 0;
    if (is_linked)
        fd = openat(spot->folder, text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return false;
    /* It can have the number and the birth time of one that an earlier copy has replaced. */
    struct statx status = sbx_status_at(fd, "");
    status.stx_nlink = 1;
    sbx_own_files_unlink(job, &status);
    *file = (struct sbx_fresh_file){fd, sbx_alloc(job->arena, 1, sizeof *file->name), spot};
    *file->name =
        (struct sbx_fresh_name){spot->folder, fd, job->broker->own_descriptors, text, is_linked};
    sbx_defer(job->arena, give_up, file->name);
    return true;
}

static struct timespec as_timespec(struct statx_timestamp time)
{
    return (struct timespec){time.tv_sec, time.tv_nsec};
}

bool sbx_fresh_file_place(struct sbx_fresh_file *file, struct statx model)
{
    struct sbx_fresh_name *name = file->name;
    const struct timespec times[] = {as_timespec(model.stx_atime), as_timespec(model.stx_mtime)};
    char number[sizeof "-2147483648"];
    snprintf(number, sizeof number, "%d", file->fd);
    if (!name->is_linked &&
        linkat(name->own_descriptors, number, name->folder, name->text, AT_SYMLINK_FOLLOW) != 0)
        return false;
    name->is_linked = true;
    /* A user's other groups have no number in the sandbox, and some file systems keep no modes. */
    if (fchown(file->fd, model.stx_uid, model.stx_gid) != 0 && model.stx_uid != geteuid())
        return false;
    fchmod(file->fd, model.stx_mode & ALLPERMS);
    futimens(file->fd, times);
    name->fd = -1;
    if (close(file->fd) != 0 ||
        renameat(name->folder, name->text, name->folder, file->spot->name) != 0)
        return false;
    name->is_linked = false;
    return true;
}
