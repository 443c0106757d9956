/* Facts about the kernel. */
#include "doctor/linux/topics.h"

#include "base/system.h"
#include "sandbox/linux/init.h"
#include "sandbox/linux/obstacle.h"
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

json_t *sbx_gather_surroundings(struct sbx_examination *exam, struct sbx_error *err)
{
    (void)exam;
    (void)err;
    return json_pack("{sb si}", "inside_sbx", sbx_is_inside_sandbox(), "wsl", wsl_version());
}

json_t *sbx_gather_kernel(struct sbx_examination *exam, struct sbx_error *err)
{
    (void)err;
    /* A kernel that has filters gets as far as reading the missing program. */
    bool has_seccomp =
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL, 0, 0) != 0 && errno == EFAULT;
    int abi = sbx_landlock_abi();
    return json_pack("{sb si sb sb ss?}", "seccomp", has_seccomp, "landlock_abi", abi,
                     "landlock_suffices", abi >= SBX_LANDLOCK_LEAST_ABI, "landlock_guards_sockets",
                     abi >= SBX_LANDLOCK_SOCKET_ABI, "broker_obstacle",
                     sbx_broker_obstacle(exam->arena));
}

/* Null where this kernel has no such setting. */
static json_t *sysctl_number(struct sbx_arena *arena, const char *name)
{
    long long value = sbx_kernel_setting(arena, name);
    return value < 0 ? json_null() : json_integer(value);
}

static json_t *apparmor_obstacle(struct sbx_arena *arena, const char *label)
{
    static const char *const names[] = {
        [SBX_APPARMOR_RESTRICTION] = "restriction", [SBX_APPARMOR_CONFINEMENT] = "profile"};
    return sbx_json_text(names[sbx_apparmor_obstacle(arena, label)]);
}

json_t *sbx_gather_namespaces(struct sbx_examination *exam, struct sbx_error *err)
{
    struct sbx_arena *arena = exam->arena;
    const char *error = NULL, *label = sbx_apparmor_label(arena), *program;
    if (sbx_is_inside_sandbox())
        return sbx_topic_skip(exam, "namespaces", "this is already inside sbx");
    if (!exam->launch_started && !sbx_init_try(arena, err))
        error = sbx_copy(arena, err->message);
    if (!sbx_own_path(arena, &program, err))
        return NULL;
    return json_pack("{so so so so so so so so}", "error", sbx_json_text(error), "program",
                     sbx_json_text(program), "apparmor_obstacle", apparmor_obstacle(arena, label),
                     "apparmor_label", sbx_json_text(label), "container",
                     sbx_json_text(sbx_container_kind(arena)), "max_user_namespaces",
                     sysctl_number(arena, "user/max_user_namespaces"), "unprivileged_userns_clone",
                     sysctl_number(arena, "kernel/unprivileged_userns_clone"),
                     "apparmor_restriction",
                     sysctl_number(arena, "kernel/apparmor_restrict_unprivileged_userns"));
}
