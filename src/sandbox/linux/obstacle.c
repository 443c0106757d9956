#include "sandbox/linux/obstacle.h"

#include "base/file.h"
#include "base/shell.h"
#include "base/system.h"
#include "sandbox/linux/support.h"

#include <unistd.h>

/* Ubuntu's kernel moves a restricted process into this profile as it makes a user namespace. */
#define RESTRICTED_LABEL "unprivileged_userns (enforce)"

const char *sbx_container_kind(struct sbx_arena *arena)
{
    if (sbx_env_get(arena, "KUBERNETES_SERVICE_HOST"))
        return "Kubernetes";
    if (sbx_file_kind("/.dockerenv") == SBX_FILE_REGULAR)
        return "Docker";
    if (sbx_file_kind("/run/.containerenv") == SBX_FILE_REGULAR)
        return "Podman";
    return sbx_env_get(arena, "container");
}

enum sbx_apparmor_obstacle sbx_apparmor_obstacle(struct sbx_arena *arena, const char *label)
{
    if (!label || sbx_container_kind(arena))
        return SBX_APPARMOR_NO_OBSTACLE;
    if (sbx_ends_with(label, " (enforce)") || sbx_ends_with(label, " (kill)") ||
        sbx_ends_with(label, " (mixed)"))
        return SBX_APPARMOR_CONFINEMENT;
    bool is_exempt = geteuid() == 0 || sbx_starts_with(label, SBX_APPARMOR_PROFILE);
    return !is_exempt && sbx_apparmor_restricts_namespaces(arena) ? SBX_APPARMOR_RESTRICTION
                                                                  : SBX_APPARMOR_NO_OBSTACLE;
}

const char *sbx_setup_command(struct sbx_arena *arena)
{
    const char *path;
    struct sbx_error ignored;
    return sbx_format(arena, "sudo %s setup",
                      sbx_own_path(arena, &path, &ignored) ? sbx_shell_word(arena, path, false)
                                                           : "sbx");
}

static const char *advice(struct sbx_arena *arena)
{
    const char *label = sbx_apparmor_label(arena);
    switch (
        sbx_apparmor_obstacle(arena, sbx_equal(label, RESTRICTED_LABEL) ? "unconfined" : label)) {
    case SBX_APPARMOR_RESTRICTION:
        return sbx_format(arena, "AppArmor restricts user namespaces here. Run once: %s",
                          sbx_setup_command(arena));
    case SBX_APPARMOR_CONFINEMENT:
        return sbx_format(arena,
                          "sbx runs under the AppArmor profile %s. Start it from outside "
                          "that profile.",
                          label);
    default:
        return "Allow user namespaces. A setting of the kernel, a container or a chroot can forbid "
               "them.";
    }
}

bool sbx_obstacle_advise(struct sbx_error *err)
{
    struct sbx_arena scratch = {0};
    sbx_advise(err, "linux.namespaces", "%s", advice(&scratch));
    sbx_arena_free(&scratch);
    return false;
}
