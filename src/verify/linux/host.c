#include "verify/host.h"

#include "base/file.h"
#include "base/path.h"

#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static const char unknown[] = "unknown";

static const char *distribution(struct sbx_arena *arena)
{
    static const char key[] = "PRETTY_NAME=";
    struct sbx_buffer text = {0};
    struct sbx_error ignored;
    if (!sbx_file_read(arena, "/etc/os-release", 1 << 16, &text, &ignored) &&
        !sbx_file_read(arena, "/usr/lib/os-release", 1 << 16, &text, &ignored))
        return unknown;
    struct sbx_strings lines = sbx_split(arena, text.data, '\n');
    for (size_t i = 0; i < lines.count; i++)
        if (sbx_starts_with(lines.items[i], key))
            return sbx_replace(arena, lines.items[i] + strlen(key), "\"", "");
    return unknown;
}

/* statfs cannot tell ext4 from ext2. Of the mounts above the folder, the deepest and latest wins.
 */
static const char *filesystem(struct sbx_arena *arena, const char *folder)
{
    const char *type = unknown;
    struct sbx_error ignored;
    FILE *mounts = sbx_path_resolve(arena, folder, &folder, &ignored)
                       ? setmntent("/proc/self/mounts", "re")
                       : NULL;
    if (!mounts)
        return type;
    size_t deepest = 0;
    for (struct mntent *mount = getmntent(mounts); mount; mount = getmntent(mounts)) {
        if (sbx_path_is_within(folder, mount->mnt_dir) && strlen(mount->mnt_dir) >= deepest) {
            deepest = strlen(mount->mnt_dir);
            type = sbx_copy(arena, mount->mnt_type);
        }
    }
    endmntent(mounts);
    return type;
}

static const char *architecture(struct sbx_arena *arena, const char *machine)
{
    if (sbx_equal(machine, "x86_64"))
        return "x64";
    return sbx_equal(machine, "aarch64") ? "arm64" : sbx_copy(arena, machine);
}

struct sbx_host sbx_host_detect(struct sbx_arena *arena, const char *folder)
{
    struct utsname system;
    bool known = uname(&system) == 0;
    return (struct sbx_host){
        .sku = distribution(arena),
        .build = known ? sbx_copy(arena, system.release) : unknown,
        .arch = known ? architecture(arena, system.machine) : unknown,
        .filesystem = filesystem(arena, folder),
        .admin = geteuid() == 0,
    };
}
