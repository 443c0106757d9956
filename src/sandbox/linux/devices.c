#include "sandbox/linux/devices.h"

#include "base/file.h"
#include "base/linux/fd.h"
#include "base/path.h"
#include "base/sha256.h"
#include "sandbox/linux/mount_calls.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const devices[] = {"null", "zero", "full", "random", "urandom", "tty"};

static const char *const links[][2] = {
    {"/dev/fd", "/proc/self/fd"},       {"/dev/stdin", "/proc/self/fd/0"},
    {"/dev/stdout", "/proc/self/fd/1"}, {"/dev/stderr", "/proc/self/fd/2"},
    {"/dev/ptmx", "pts/ptmx"},
};

bool sbx_is_own_device(const char *path)
{
    bool is_one = sbx_equal(path, "/dev/pts/ptmx");
    for (size_t i = 0; i < SBX_COUNT(devices); i++)
        is_one |= sbx_starts_with(path, "/dev/") && sbx_equal(path + strlen("/dev/"), devices[i]);
    for (size_t i = 0; i < SBX_COUNT(links); i++)
        is_one |= sbx_equal(path, links[i][0]);
    return is_one;
}

/* Read-only stops chmod on the host's node, and not writing to the device. */
static bool add_device(struct sbx_arena *arena, int host, const char *source, int own,
                       const char *name)
{
    int mount = sbx_mount_copy(arena, host, source, MOUNT_ATTR_RDONLY);
    return mount >= 0 &&
           sbx_mount_change(mount, "", (struct mount_attr){.attr_clr = MOUNT_ATTR_NODEV}) &&
           mknodat(own, name, S_IFREG, 0) == 0 && sbx_mount_attach(mount, own, name);
}

/* ttyname finds the caller's terminal under this name. */
static const char *terminal_name(struct sbx_arena *arena)
{
    char *name = sbx_alloc(arena, 64, 1);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (ttyname_r(fd, name, 64) == 0)
            return name + sizeof "/dev";
    return NULL;
}

const char *sbx_stand_in_file(struct sbx_arena *arena, const struct sbx_mount *mount)
{
    if (!mount->stand_in)
        return SBX_EMPTY_FILE;
    return sbx_path_join(arena, SBX_STAND_INS,
                         sbx_sha256_hex(arena, mount->path, strlen(mount->path)));
}

static bool add_stand_ins(struct sbx_arena *arena, struct sbx_mounts mounts)
{
    bool is_made = mkdir(SBX_STAND_INS, 0755) == 0 && mkdir(SBX_EMPTY_FOLDER, 0555) == 0 &&
                   mkdir(SBX_CLOSED_FOLDER, 0) == 0 &&
                   mknod(SBX_EMPTY_FILE, S_IFREG | 0444, 0) == 0;
    for (size_t i = 0; is_made && i < mounts.count; i++) {
        const char *text = mounts.items[i].stand_in;
        struct sbx_error ignored;
        is_made = !text || sbx_file_write(sbx_stand_in_file(arena, &mounts.items[i]), text,
                                          strlen(text), &ignored);
    }
    return is_made;
}

/* A root may lie in the host's shm, which stays until the private one covers it. */
static bool add_folders(struct sbx_arena *arena, int host, int own)
{
    int shared_memory = sbx_mount_copy(arena, host, "shm/", MOUNT_ATTR_RDONLY);
    return mkdirat(own, "shm", 0755) == 0 &&
           (shared_memory < 0 || sbx_mount_attach(shared_memory, own, "shm")) &&
           mkdirat(own, "pts", 0755) == 0 &&
           sbx_mount_attach(sbx_mount_new(arena, "devpts", "ptmxmode", "0666", 0), own, "pts");
}

bool sbx_devices_mount(struct sbx_arena *arena, struct sbx_mounts mounts)
{
    const char *terminal = terminal_name(arena);
    int host = sbx_fd_keep(arena, open("/dev", O_PATH | O_CLOEXEC));
    int own = sbx_mount_new(arena, "tmpfs", "mode", "0755", MOUNT_ATTR_NODEV);
    mode_t callers_mask = umask(0);
    bool is_made = host >= 0 && sbx_mount_attach(own, host, "") && add_stand_ins(arena, mounts) &&
                   add_folders(arena, host, own) &&
                   (!terminal || add_device(arena, host, terminal, own, "console"));
    umask(callers_mask);
    for (size_t i = 0; is_made && i < SBX_COUNT(devices); i++)
        is_made = add_device(arena, host, devices[i], own, devices[i]);
    for (size_t i = 0; is_made && i < SBX_COUNT(links); i++)
        is_made = symlink(links[i][1], links[i][0]) == 0;
    return is_made && sbx_mount_change(own, "", (struct mount_attr){.attr_set = MOUNT_ATTR_RDONLY});
}
