#include "sandbox/linux/broker/caller.h"

#include "base/linux/fd.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define REMEMBERED 16
#define USUAL_PATH 256
#define STATUS_START 128       /* it holds the name and the umask */
#define PIDFD_OF_THREAD O_EXCL /* Linux 6.9 */
#define ERESTARTSYS 512 /* the kernel makes it EINTR, or restarts the call, as handlers ask */

struct caller {
    pid_t thread;
    int folder; /* in /proc; it stays with this thread even if the number is used again */
    int status; /* the file there, or -1 until it is needed */
};

struct sbx_callers {
    struct caller last[REMEMBERED];
    mode_t own_umask;
};

static void forget(struct caller *caller)
{
    if (caller->thread)
        close(caller->folder);
    if (caller->thread && caller->status >= 0)
        close(caller->status);
    *caller = (struct caller){0};
}

static void forget_all(void *callers)
{
    for (size_t i = 0; i < REMEMBERED; i++)
        forget(&((struct sbx_callers *)callers)->last[i]);
}

struct sbx_callers *sbx_callers_make(struct sbx_arena *arena)
{
    struct sbx_callers *callers =
        sbx_defer(arena, forget_all, sbx_alloc(arena, 1, sizeof *callers));
    umask(callers->own_umask = S_IRWXG | S_IRWXO);
    return callers;
}

static bool still_waits(const struct sbx_job *job)
{
    return ioctl(job->broker->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &job->call.id) == 0;
}

static struct caller *caller_of(const struct sbx_job *job)
{
    return &job->callers->last[job->call.thread % REMEMBERED];
}

static int open_entry(struct sbx_job *job, const char *name, int flags)
{
    struct caller *caller = caller_of(job);
    int fd =
        caller->thread == job->call.thread ? openat(caller->folder, name, flags | O_CLOEXEC) : -1;
    if (fd >= 0)
        return sbx_fd_keep(job->arena, fd);
    forget(caller);
    int folder = openat(job->broker->proc, sbx_format(job->arena, "%d", job->call.thread),
                        O_PATH | O_CLOEXEC);
    if (folder < 0)
        return -errno;
    *caller = (struct caller){job->call.thread, folder, -1};
    if (!still_waits(job)) {
        forget(caller);
        return -ESRCH;
    }
    fd = sbx_fd_keep(job->arena, openat(folder, name, flags | O_CLOEXEC));
    return fd < 0 ? -errno : fd;
}

static const char *read_entry(struct sbx_job *job, const char *name)
{
    struct sbx_buffer text = {0};
    int fd = open_entry(job, name, O_RDONLY);
    return fd >= 0 && sbx_fd_read(job->arena, fd, SIZE_MAX, &text) && text.data ? text.data : "";
}

static uint64_t field(const char *status, const char *label, int base)
{
    const char *line = strstr(status, label);
    return line ? strtoull(line + strlen(label), NULL, base) : 0;
}

int sbx_caller_read(const struct sbx_job *job, uint64_t address, void *bytes, size_t size)
{
    ssize_t got = process_vm_readv(job->call.thread, &(struct iovec){bytes, size}, 1,
                                   &(struct iovec){(void *)(uintptr_t)address, size}, 1, 0);
    return got == (ssize_t)size ? 0 : got < 0 ? -errno : -EFAULT;
}

int sbx_caller_read_path(struct sbx_job *job, uint64_t address, const char **path)
{
    char text[PATH_MAX];
    /* No part crosses into a page that the path may not reach. */
    for (size_t done = 0, size; done < sizeof text; done += size) {
        size = MIN(PATH_MAX - (address + done) % PATH_MAX, done ? sizeof text - done : USUAL_PATH);
        int code = sbx_caller_read(job, address + done, text + done, size);
        if (code)
            return code;
        if (memchr(text + done, 0, size)) {
            *path = sbx_copy(job->arena, text);
            return 0;
        }
    }
    return -ENAMETOOLONG;
}

int sbx_caller_root(struct sbx_job *job)
{
    return open_entry(job, "root", O_PATH);
}

int sbx_caller_file(struct sbx_job *job, int fd)
{
    long handle = syscall(SYS_pidfd_open, job->call.thread, PIDFD_OF_THREAD);
    if (handle < 0)
        handle = syscall(SYS_pidfd_open, job->call.thread, 0);
    if (handle < 0)
        handle = syscall(SYS_pidfd_open, sbx_caller_process(job), 0);
    if (sbx_fd_keep(job->arena, (int)handle) < 0 || !still_waits(job))
        return -ESRCH;
    int copy = sbx_fd_keep(job->arena, (int)syscall(SYS_pidfd_getfd, handle, fd, 0));
    return copy < 0 ? -errno : copy;
}

int sbx_caller_place(struct sbx_job *job, int fd)
{
    if (fd == AT_FDCWD)
        return open_entry(job, "cwd", O_PATH);
    int place = open_entry(job, sbx_format(job->arena, "fd/%d", fd), O_PATH);
    /* That folder is closed if the caller is not dumpable. */
    return place == -EACCES ? sbx_caller_file(job, fd) : place == -ENOENT ? -EBADF : place;
}

pid_t sbx_caller_process(struct sbx_job *job)
{
    return (pid_t)field(read_entry(job, "status"), "\nTgid:", 10);
}

const char *sbx_caller_program(struct sbx_job *job)
{
    const char *name = read_entry(job, "comm");
    return sbx_copy_part(job->arena, name, strcspn(name, "\n"));
}

struct sbx_strings sbx_caller_words(struct sbx_job *job)
{
    char *line = sbx_alloc(job->arena, PATH_MAX, 1);
    struct sbx_strings words = {0};
    int fd = open_entry(job, "cmdline", O_RDONLY);
    ssize_t size = fd < 0 ? 0 : read(fd, line, PATH_MAX - 1);
    for (const char *word = line; word - line < size; word += strlen(word) + 1)
        sbx_strings_add(job->arena, &words, word);
    return words;
}

static bool read_umask(int status, mode_t *mask)
{
    char text[STATUS_START] = "";
    if (pread(status, text, sizeof text - 1, 0) <= 0 || !strstr(text, "\nUmask:"))
        return false;
    *mask = (mode_t)field(text, "\nUmask:", 8);
    return true;
}

/* It is read each time. If the broker heard of calls to umask instead, a signal could make one
 * fail, and no program looks for that. */
static mode_t umask_of(struct sbx_job *job)
{
    struct caller *caller = caller_of(job);
    mode_t mask = S_IRWXG | S_IRWXO;
    if (caller->thread == job->call.thread && read_umask(caller->status, &mask))
        return mask;
    int status = open_entry(job, "status", O_RDONLY);
    if (read_umask(status, &mask) && caller->status < 0)
        caller->status = fcntl(status, F_DUPFD_CLOEXEC, 0);
    return mask;
}

void sbx_caller_lend_umask(struct sbx_job *job)
{
    mode_t wanted = umask_of(job);
    if (wanted != job->callers->own_umask)
        umask(job->callers->own_umask = wanted);
}

/* Those of the process's waiting signals that a thread leaves to the others. */
static uint64_t passed_over(struct sbx_job *job, const char *thread)
{
    struct sbx_buffer text = {0};
    int fd = openat(job->broker->proc, sbx_format(job->arena, "%s/status", thread),
                    O_RDONLY | O_CLOEXEC);
    bool is_read = fd >= 0 && sbx_fd_read(job->arena, fd, SIZE_MAX, &text) && text.data;
    if (fd >= 0)
        close(fd);
    if (!is_read || strstr(text.data, "\nState:\tZ"))
        return UINT64_MAX;
    return field(text.data, "\nShdPnd:", 16) & field(text.data, "\nSigBlk:", 16);
}

static uint64_t passed_over_by_all_others(struct sbx_job *job, pid_t process)
{
    DIR *threads = opendir(sbx_format(job->arena, "/proc/%d/task", process));
    if (!threads)
        return 0;
    uint64_t signals = UINT64_MAX;
    for (const struct dirent *entry; signals && (entry = readdir(threads)) != NULL;)
        if (*entry->d_name != '.' && strtol(entry->d_name, NULL, 10) != job->call.thread)
            signals &= passed_over(job, entry->d_name);
    closedir(threads);
    return signals;
}

/* The kernel gives a signal for the whole process to the first thread, unless that one blocks it.
 * ERESTARTSYS would reach a thread that has none as it is, so in doubt the result is EINTR. */
static int look_for_signal(struct sbx_job *job)
{
    const char *status = read_entry(job, "status");
    if (!*status || !still_waits(job))
        return -ESRCH;
    uint64_t open = ~field(status, "\nSigBlk:", 16), shared = field(status, "\nShdPnd:", 16) & open;
    pid_t process = (pid_t)field(status, "\nTgid:", 10);
    if (field(status, "\nSigPnd:", 16) & open || (shared && process == job->call.thread))
        return -ERESTARTSYS;
    if (!shared || !(shared &= passed_over(job, sbx_format(job->arena, "%d", process))))
        return 0;
    return shared & passed_over_by_all_others(job, process) ? -ERESTARTSYS : -EINTR;
}

/* In an arena of its own, since a call can wait for days. */
int sbx_caller_interruption(struct sbx_job *job)
{
    struct sbx_arena scratch = {0};
    struct sbx_job look = *job;
    look.arena = &scratch;
    int result = look_for_signal(&look);
    sbx_arena_free(&scratch);
    return result;
}
