#include "sandbox/linux/devices.h"

#include "base/file.h"
#include "base/linux/fd.h"
#include "base/path.h"
#include "base/sha256.h"
#include "sandbox/linux/git_front.h"
#include "sandbox/linux/mount_calls.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Read-only stops chmod on the host's node, and not writing to the device. */
static bool add_device(struct sbx_arena *arena, int host, int own, struct sbx_device device)
{
    const char *name = sbx_path_name(device.path);
    if (device.target)
        return symlinkat(device.target, own, name) == 0;
    int mount = sbx_mount_copy(arena, host, device.source + strlen("/dev/"), MOUNT_ATTR_RDONLY);
    return mount >= 0 &&
           sbx_mount_change(mount, "", (struct mount_attr){.attr_clr = MOUNT_ATTR_NODEV}) &&
           mknodat(own, name, S_IFREG, 0) == 0 && sbx_mount_attach(mount, own, name);
}

const char *sbx_stand_in_file(struct sbx_arena *arena, const struct sbx_mount *mount)
{
    if (!mount->stand_in)
        return SBX_EMPTY_FILE;
    return sbx_path_join(arena, SBX_STAND_INS,
                         sbx_sha256_hex(arena, mount->path, strlen(mount->path)));
}

static bool add_texts(struct sbx_arena *arena, struct sbx_mounts mounts)
{
    bool is_made = true;
    for (size_t i = 0; is_made && i < mounts.count; i++) {
        const char *text = mounts.items[i].stand_in;
        struct sbx_error ignored;
        is_made = !text || sbx_file_write(sbx_stand_in_file(arena, &mounts.items[i]), text,
                                          strlen(text), &ignored);
    }
    return is_made;
}

static bool add_stand_ins(struct sbx_arena *arena, const struct sbx_plan *plan)
{
    return mkdir(SBX_STAND_INS, 0755) == 0 && mkdir(SBX_EMPTY_FOLDER, 0555) == 0 &&
           mkdir(SBX_CLOSED_FOLDER, 0) == 0 && mknod(SBX_EMPTY_FILE, S_IFREG | 0444, 0) == 0 &&
           add_texts(arena, plan->mounts) && add_texts(arena, plan->name_files) &&
           sbx_git_front_make(plan);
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

bool sbx_devices_mount(struct sbx_arena *arena, const struct sbx_plan *plan)
{
    int host = sbx_fd_keep(arena, open("/dev", O_PATH | O_CLOEXEC));
    int own = sbx_mount_new(arena, "tmpfs", "mode", "0755", MOUNT_ATTR_NODEV);
    mode_t callers_mask = umask(S_IWGRP | S_IWOTH);
    bool is_made = host >= 0 && sbx_mount_attach(own, host, "") && add_stand_ins(arena, plan) &&
                   add_folders(arena, host, own);
    umask(callers_mask);
    for (size_t i = 0; is_made && i < plan->devices.count; i++)
        is_made = add_device(arena, host, own, plan->devices.items[i]);
    return is_made && sbx_mount_change(own, "", (struct mount_attr){.attr_set = MOUNT_ATTR_RDONLY});
}
