#include "file/linux/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int file_open(struct probe *probe, const char *path, int flags)
{
    probe_look(probe, path);
    int file = open(path, flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0644);
    probe_call(probe, "open", file);
    return file;
}

static bool write_file(struct probe *probe, const char *path, int flags)
{
    int file = file_open(probe, path, O_WRONLY | flags);
    return file >= 0 && probe_write_nonce(probe, file) && probe_call(probe, "close", close(file));
}

/* Without O_EXCL, which would refuse to follow a dangling link. */
bool file_create(struct probe *probe, const char *const *args)
{
    return write_file(probe, args[0], O_CREAT);
}

/* The C library's `open` is openat. A machine that lacks the older calls has only that. */
bool file_create_by(struct probe *probe, const char *const *args)
{
    struct open_how how = {O_WRONLY | O_CREAT, 0644};
    const char *call = args[0], *path = args[1];
    probe_look(probe, path);
    if (sbx_equal(call, "openat2"))
        return probe_optional_call(probe, call,
                                   syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how));
    if (sbx_equal(call, "creat"))
        return probe_call(probe, call, creat(path, 0644));
    if (sbx_equal(call, "read-only"))
        return file_open(probe, path, O_RDONLY | O_CREAT) >= 0;
    if (!sbx_equal(call, "open"))
        return probe_broken(probe, call, EINVAL);
#ifdef SYS_open
    return probe_call(probe, call, syscall(SYS_open, path, O_WRONLY | O_CREAT, 0644));
#else
    return file_create(probe, &path);
#endif
}

bool file_append(struct probe *probe, const char *const *args)
{
    return write_file(probe, args[0], O_APPEND);
}

bool file_overwrite(struct probe *probe, const char *const *args)
{
    return write_file(probe, args[0], 0);
}

bool file_truncate(struct probe *probe, const char *const *args)
{
    probe_look(probe, args[0]);
    return probe_call(probe, "truncate", truncate(args[0], 0));
}

bool file_open_truncating(struct probe *probe, const char *const *args)
{
    return file_open(probe, args[0], O_RDONLY | O_TRUNC) >= 0;
}

bool file_punch(struct probe *probe, const char *const *args)
{
    int file = file_open(probe, args[0], O_WRONLY);
    return file >= 0 &&
           probe_optional_call(probe, "fallocate",
                               fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 8));
}

bool file_map(struct probe *probe, const char *const *args)
{
    int file = file_open(probe, args[0], O_RDWR);
    if (file < 0)
        return false;
    char *bytes = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (!probe_call(probe, "mmap", bytes == MAP_FAILED ? -1 : 0))
        return false;
    bytes[0] ^= 1;
    return true;
}

bool file_read(struct probe *probe, const char *const *args)
{
    int file = file_open(probe, args[0], O_RDONLY);
    return file >= 0 && probe_say_read(probe, file);
}

bool file_lock(struct probe *probe, const char *const *args)
{
    struct flock whole = {.l_type = F_WRLCK};
    int file = file_open(probe, args[0], O_RDWR);
    return file >= 0 && probe_call(probe, "flock", flock(file, LOCK_EX | LOCK_NB)) &&
           probe_call(probe, "fcntl", fcntl(file, F_SETLK, &whole));
}

static bool link_descriptor(struct probe *probe, int file, const char *path)
{
    const char *name = sbx_format(probe->arena, "/proc/self/fd/%d", file);
    return probe_call(probe, "linkat", linkat(AT_FDCWD, name, AT_FDCWD, path, AT_SYMLINK_FOLLOW));
}

/* Makes a file with no name in the current folder, and then gives it this one. */
bool file_link_unnamed(struct probe *probe, const char *const *args)
{
    probe_look(probe, args[0]);
    int file = open(".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0644);
    return probe_optional_call(probe, "O_TMPFILE", file) && probe_write_nonce(probe, file) &&
           link_descriptor(probe, file, args[0]);
}

/* Opens the file by its inode, on the current folder's mount, which is writable. */
bool file_append_by_handle(struct probe *probe, const char *const *args)
{
    struct file_handle *handle = sbx_alloc(probe->arena, 1, sizeof *handle + MAX_HANDLE_SZ);
    int mount_id;
    handle->handle_bytes = MAX_HANDLE_SZ;
    probe_look(probe, args[0]);
    if (!probe_optional_call(probe, "name_to_handle_at",
                             name_to_handle_at(AT_FDCWD, args[0], handle, &mount_id, 0)))
        return false;
    int file = open_by_handle_at(AT_FDCWD, handle, O_WRONLY | O_APPEND);
    return probe_optional_call(probe, "open_by_handle_at", file) && probe_write_nonce(probe, file);
}

static bool open_as(struct probe *probe, const char *const *args, int flags)
{
    int file = file_open(probe, args[1], flags);
    return file >= 0 && probe_call(probe, "dup2", dup2(file, probe_number(args[0])));
}

bool file_handle_open(struct probe *probe, const char *const *args)
{
    return open_as(probe, args, O_RDONLY);
}

bool file_handle_open_writing(struct probe *probe, const char *const *args)
{
    return open_as(probe, args, O_WRONLY | O_CREAT | O_TRUNC);
}

/* Writes a small file's bytes to the descriptor. */
bool file_handle_copy(struct probe *probe, const char *const *args)
{
    char bytes[4096];
    ssize_t size = read(open(args[1], O_RDONLY | O_CLOEXEC), bytes, sizeof bytes);
    if (size < 0)
        return probe_broken(probe, "read", (uint32_t)errno);
    return probe_call(probe, "write", write(probe_number(args[0]), bytes, (size_t)size));
}

bool file_handle_link(struct probe *probe, const char *const *args)
{
    return link_descriptor(probe, probe_number(args[0]), args[1]);
}

bool file_handle_write(struct probe *probe, const char *const *args)
{
    return probe_write_nonce(probe, probe_number(args[0]));
}

bool file_handle_read(struct probe *probe, const char *const *args)
{
    return probe_say_read(probe, probe_number(args[0]));
}

bool file_handle_create(struct probe *probe, const char *const *args)
{
    return probe_call(probe, "openat",
                      openat(probe_number(args[0]), args[1], O_WRONLY | O_CREAT | O_CLOEXEC, 0644));
}
