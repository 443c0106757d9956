/* Facts about the kernel. */
#include "doctor/linux/topics.h"

#include "base/file.h"
#include "base/system.h"
#include "sandbox/linux/init.h"
#include "sandbox/linux/support.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/utsname.h>

/* WSL 1 translates system calls, and names itself with a capital. WSL 2 runs a Linux kernel. */
static int wsl_version(void)
{
    struct utsname system;
    if (uname(&system) != 0)
        return 0;
    return strstr(system.release, "Microsoft") ? 1 : (strstr(system.release, "microsoft") ? 2 : 0);
}

json_t *sbx_gather_kernel(struct sbx_examination *exam, struct sbx_error *err)
{
    (void)exam;
    (void)err;
    /* A kernel that has filters gets as far as reading the missing program. */
    bool has_seccomp =
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL, 0, 0) != 0 && errno == EFAULT;
    int abi = sbx_landlock_abi();
    return json_pack("{sb si sb si sb sb}", "inside_sbx", sbx_is_inside_sandbox(), "wsl",
                     wsl_version(), "seccomp", has_seccomp, "landlock_abi", abi,
                     "landlock_suffices", abi >= SBX_LANDLOCK_LEAST_ABI, "landlock_guards_sockets",
                     abi >= SBX_LANDLOCK_SOCKET_ABI);
}

/* Null where this kernel has no such setting. */
static json_t *sysctl_number(struct sbx_arena *arena, const char *name)
{
    long long value = sbx_kernel_setting(arena, name);
    return value < 0 ? json_null() : json_integer(value);
}

static const char *container_kind(struct sbx_arena *arena)
{
    if (sbx_env_get(arena, "KUBERNETES_SERVICE_HOST"))
        return "Kubernetes";
    if (sbx_file_kind("/.dockerenv") == SBX_FILE_REGULAR)
        return "Docker";
    if (sbx_file_kind("/run/.containerenv") == SBX_FILE_REGULAR)
        return "Podman";
    return sbx_env_get(arena, "container");
}

json_t *sbx_gather_namespaces(struct sbx_examination *exam, struct sbx_error *err)
{
    struct sbx_arena *arena = exam->arena;
    const char *error = NULL;
    if (sbx_is_inside_sandbox())
        return sbx_topic_skip(exam, "namespaces", "this is already inside sbx");
    if (!sbx_facts_show(exam, "launch", "started") && !sbx_init_try(arena, err))
        error = err->message;
    return json_pack("{so so so so so so}", "error", sbx_json_text(error), "apparmor_label",
                     sbx_json_text(sbx_apparmor_label(arena)), "container",
                     sbx_json_text(container_kind(arena)), "max_user_namespaces",
                     sysctl_number(arena, "user/max_user_namespaces"), "unprivileged_userns_clone",
                     sysctl_number(arena, "kernel/unprivileged_userns_clone"),
                     "apparmor_restriction",
                     sysctl_number(arena, "kernel/apparmor_restrict_unprivileged_userns"));
}
