#include "sandbox/linux/namespaces.h"

#include "base/file.h"
#include "sandbox/linux/obstacle.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* These take the longest to make, and the child can make them while sbx does other work. */
#define MADE_BY_CHILD (CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWIPC)

static const struct {
    int flag;
    const char *name;
} kinds[] = {
    {CLONE_NEWUSER, "user"},     {CLONE_NEWPID, "pid"}, {CLONE_NEWNS, "mnt"},
    {CLONE_NEWIPC, "ipc"},       {CLONE_NEWUTS, "uts"}, {CLONE_NEWNET, "net"},
    {CLONE_NEWCGROUP, "cgroup"},
};

bool sbx_namespaces_fail(struct sbx_error *err, const char *step)
{
    sbx_fail_native(err, errno, "cannot %s", step);
    return sbx_obstacle_advise(err);
}

/* Root in a user namespace could not write a workspace that another user owns. */
static bool needs_user_namespace(void)
{
    const uint32_t needed = 1U << CAP_SYS_ADMIN | 1U << CAP_NET_ADMIN | 1U << CAP_NET_BIND_SERVICE;
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    return geteuid() != 0 || syscall(SYS_capget, &header, held) != 0 ||
           (held[0].effective & needed) != needed;
}

static bool read_own(struct sbx_arena *arena, const char *kind, const char **name,
                     struct sbx_error *err)
{
    return sbx_link_read(arena, sbx_format(arena, "/proc/self/ns/%s", kind), name, err);
}

bool sbx_namespaces_choose(struct sbx_arena *arena, bool with_hosts_network,
                           struct sbx_namespaces *namespaces, struct sbx_error *err)
{
    int unwanted =
        (with_hosts_network ? CLONE_NEWNET : 0) | (needs_user_namespace() ? 0 : CLONE_NEWUSER);
    *namespaces = (struct sbx_namespaces){.user = geteuid(), .group = getegid()};
    for (size_t i = 0; i < SBX_COUNT(kinds); i++) {
        const char *name;
        if (kinds[i].flag & unwanted)
            continue;
        if (!read_own(arena, kinds[i].name, &name, err)) {
            if (kinds[i].flag == CLONE_NEWCGROUP)
                continue; /* a kernel without control groups has nothing there to hide */
            return sbx_advise(err, "linux.namespaces",
                              "sbx needs /proc, and namespaces of each kind.");
        }
        namespaces->kinds |= kinds[i].flag;
        sbx_strings_add(arena, &namespaces->left, name);
    }
    return true;
}

bool sbx_namespaces_fork(const struct sbx_namespaces *namespaces, pid_t *child,
                         struct sbx_error *err)
{
    const struct sbx_processors processors = sbx_processors_read();
    /* With no SIGCHLD, so that it does not matter what the caller does about that. */
    unsigned long flags = (unsigned)(namespaces->kinds & ~MADE_BY_CHILD);
    *child = (pid_t)syscall(SYS_clone, flags, NULL, NULL, NULL, NULL);
    if (*child >= 0)
        sbx_spread_child(&processors, *child);
    return *child >= 0 || sbx_namespaces_fail(err, "create the sandbox's namespaces");
}

static bool write_own(const char *path, const char *text, struct sbx_error *err)
{
    if (sbx_file_write(path, text, strlen(text), err))
        return true;
    errno = (int)err->code;
    return sbx_namespaces_fail(err, "map the user into the sandbox");
}

static bool map_ids(struct sbx_arena *arena, const struct sbx_namespaces *namespaces,
                    struct sbx_error *err)
{
    unsigned user = namespaces->user, group = namespaces->group;
    return write_own("/proc/self/uid_map", sbx_format(arena, "%u %u 1", user, user), err) &&
           write_own("/proc/self/setgroups", "deny", err) &&
           write_own("/proc/self/gid_map", sbx_format(arena, "%u %u 1", group, group), err);
}

/* The kernel gives the loopback its addresses. */
static void make_network(void *argument)
{
    struct sbx_network_maker *maker = argument;
    struct ifreq link = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    int fd = -1;
    if (unshare(CLONE_NEWNET) != 0)
        maker->failed_step = "create the sandbox's namespaces";
    else if ((fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)) < 0 ||
             ioctl(fd, SIOCSIFFLAGS, &link) != 0 || (maker->namespace = ioctl(fd, SIOCGSKNS)) < 0)
        maker->failed_step = "bring up the sandbox's loopback";
    else if (!maker->furnish(maker->context))
        maker->failed_step = "listen on the sandbox's loopback";
    maker->code = errno;
    if (maker->failed_step)
        shutdown(maker->awaited, SHUT_RDWR);
    if (fd >= 0)
        close(fd);
}

static bool start_network(struct sbx_network_maker *maker, struct sbx_error *err)
{
    maker->job = (struct sbx_side_job){make_network, maker};
    int code = sbx_side_job_start(&maker->job);
    maker->is_at_work = code == 0;
    return code == 0 || sbx_fail_native(err, (uint32_t)code, "cannot start a thread");
}

static bool join_network(struct sbx_network_maker *maker, struct sbx_error *err)
{
    pthread_join(maker->job.thread, NULL);
    errno = maker->code;
    if (maker->failed_step)
        return sbx_namespaces_fail(err, maker->failed_step);
    return (setns(maker->namespace, CLONE_NEWNET) == 0 && close(maker->namespace) == 0) ||
           sbx_namespaces_fail(err, "enter the sandbox's network");
}

/* In the host's PID namespace, init's kill(-1) would end all of the user's processes. In the
 * host's mount namespace, its mounts would close the whole machine. */
static bool read_back(struct sbx_arena *arena, const struct sbx_namespaces *namespaces,
                      bool of_network, struct sbx_error *err)
{
    for (size_t i = 0; i < namespaces->left.count; i++) {
        const char *host = namespaces->left.items[i], *own;
        const char *kind = sbx_copy_part(arena, host, strcspn(host, ":"));
        if (sbx_equal(kind, "net") != of_network)
            continue;
        if (!read_own(arena, kind, &own, err))
            return false;
        if (sbx_equal(own, host))
            return sbx_fail(err, "the sandbox was in the host's %s namespace when read back", kind);
    }
    return (getpid() == 1 && geteuid() == namespaces->user && getegid() == namespaces->group) ||
           sbx_fail(err, "the sandbox had another user or first process when read back");
}

bool sbx_namespaces_enter(struct sbx_arena *arena, const struct sbx_namespaces *namespaces,
                          struct sbx_network_maker *maker, struct sbx_error *err)
{
    return (!(namespaces->kinds & CLONE_NEWUSER) || map_ids(arena, namespaces, err)) &&
           (unshare(namespaces->kinds & MADE_BY_CHILD & ~CLONE_NEWNET) == 0 ||
            sbx_namespaces_fail(err, "create the sandbox's namespaces")) &&
           read_back(arena, namespaces, false, err) &&
           (!(namespaces->kinds & CLONE_NEWNET) || start_network(maker, err));
}

bool sbx_namespaces_complete(struct sbx_arena *arena, const struct sbx_namespaces *namespaces,
                             struct sbx_network_maker *maker, struct sbx_error *err)
{
    return (!maker->is_at_work || join_network(maker, err)) &&
           read_back(arena, namespaces, true, err);
}
