#include "sandbox/linux/bubblewrap.h"

#include "base/file.h"

#include "base/posix/fd.h"

#include "sandbox/linux/support.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Root in a user namespace could not write a workspace that another user owns. */
static bool needs_user_namespace(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    return geteuid() != 0 || syscall(SYS_capget, &header, held) != 0 ||
           !(held[0].effective & 1U << CAP_SYS_ADMIN);
}

/* The tree stays writable here, so that init can copy the roots out of it before it closes it. */
static const char *options_for(struct sbx_arena *arena, const struct sbx_policy *policy)
{
    return sbx_format(
        arena,
        "bwrap --unshare-pid --unshare-ipc --unshare-uts --unshare-cgroup-try %s %s "
        "--as-pid-1 --cap-drop ALL --cap-add CAP_SYS_ADMIN %s "
        "--dev-bind / / --proc /proc --chdir /",
        policy->network ? "" : "--unshare-net", needs_user_namespace() ? "--unshare-user" : "",
        geteuid() == 0 ? "--cap-add CAP_CHOWN --cap-add CAP_DAC_OVERRIDE --cap-add CAP_FOWNER"
                       : "");
}

struct inner_ends {
    int channel;
    int complaints;
    int real_stderr;
    int ruleset;
    int record;
    int executable; /* by descriptor, in case sbx is replaced in the meantime */
};

/* The errno of a failure, or 0. */
static int spawn(struct sbx_arena *arena, const char *program, const struct sbx_policy *policy,
                 struct inner_ends inner, struct sbx_placeholders held, pid_t *pid)
{
    const char *words =
        sbx_format(arena, "%s -- /proc/self/fd/%d internal init %d %d", options_for(arena, policy),
                   inner.executable, inner.channel, inner.real_stderr);
    const int passed[] = {inner.channel, inner.real_stderr, inner.ruleset, inner.executable,
                          inner.record};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int code = posix_spawn_file_actions_adddup2(&actions, inner.complaints, STDERR_FILENO);
    for (size_t i = 0; !code && i < SBX_COUNT(passed); i++)
        if (passed[i] >= 0)
            code = posix_spawn_file_actions_adddup2(&actions, passed[i], passed[i]);
    for (size_t i = 0; !code && i < held.count; i++)
        code = posix_spawn_file_actions_adddup2(&actions, held.items[i].fd, held.items[i].fd);
    /* bubblewrap is not confined, so LD_LIBRARY_PATH and its like must not reach it. */
    char *const no_environment[] = {NULL};
    if (!code)
        code = posix_spawn(pid, program, &actions, NULL,
                           (char *const *)sbx_split(arena, words, ' ').items, no_environment);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

bool sbx_bubblewrap_start(struct sbx_arena *arena, const struct sbx_policy *policy,
                          struct sbx_placeholders held, const struct sbx_launch_settings *settings,
                          struct sbx_bubblewrap *bubblewrap, struct sbx_error *err)
{
    const char *program;
    if (!sbx_bubblewrap_find(arena, policy, &program, err))
        return false;
    int channel[2] = {-1, -1}, complaints[2] = {-1, -1};
    struct sbx_arena scratch = {0};
    bool is_wired = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) == 0 &&
                    pipe2(complaints, O_CLOEXEC | O_NONBLOCK) == 0;
    bubblewrap->channel = sbx_fd_keep(arena, channel[0]);
    bubblewrap->complaints = sbx_fd_keep(arena, complaints[0]);
    struct inner_ends inner = {
        .ruleset = settings->ruleset,
        .record = settings->record,
        .channel = sbx_fd_keep(&scratch, channel[1]),
        .complaints = sbx_fd_keep(&scratch, complaints[1]),
        .real_stderr =
            sbx_fd_keep(&scratch, fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)),
        .executable = sbx_fd_keep(&scratch, open("/proc/self/exe", O_PATH | O_CLOEXEC)),
    };
    int code = is_wired && inner.real_stderr >= 0 && inner.executable >= 0
                   ? spawn(&scratch, program, policy, inner, held, &bubblewrap->pid)
                   : errno;
    sbx_arena_free(&scratch);
    if (!code)
        return true;
    sbx_fail_native(err, (uint32_t)code, "cannot start bubblewrap (%s)", program);
    return sbx_advise(err, "linux.bubblewrap",
                      "Install it again: sudo apt-get install --reinstall bubblewrap");
}

bool sbx_host_namespaces(struct sbx_arena *arena, const struct sbx_policy *policy,
                         struct sbx_strings *names, struct sbx_error *err)
{
    struct sbx_strings kinds =
        sbx_split(arena, policy->network ? "mnt pid ipc uts" : "mnt pid ipc uts net", ' ');
    for (size_t i = 0; i < kinds.count; i++) {
        const char *name;
        if (!sbx_link_read(arena, sbx_format(arena, "/proc/self/ns/%s", kinds.items[i]), &name,
                           err))
            return false;
        sbx_strings_add(arena, names, name);
    }
    return true;
}

bool sbx_bubblewrap_explain(struct sbx_arena *arena, const struct sbx_bubblewrap *bubblewrap,
                            struct sbx_error *err)
{
    struct sbx_buffer said = {0};
    sbx_buffer_add_text(arena, &said, "");
    sbx_fd_read(arena, bubblewrap->complaints, sizeof err->message, &said);
    const char *words = sbx_join(arena, sbx_split(arena, said.data, '\n'), " ");
    sbx_fail(err, "bubblewrap did not start the sandbox: %s", *words ? words : "it gave no reason");
    if (strstr(words, "Creating new namespace") || strcasestr(words, "permission") ||
        strstr(words, "not permitted") || strstr(words, "uid map"))
        return sbx_advise(
            err, "linux.namespaces",
            "Allow user namespaces: sysctl user.max_user_namespaces above 0 and "
            "kernel.apparmor_restrict_unprivileged_userns=0; a container must allow them too.");
    return sbx_advise(err, "linux.bubblewrap",
                      "sbx needs bubblewrap " SBX_BUBBLEWRAP_LEAST_VERSION
                      " or later, not setuid.");
}
