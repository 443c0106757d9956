/* seccomp closes the routes that neither namespaces nor Landlock cover. */
#include "sandbox/linux/confine.h"

#include "base/linux/fd.h"
#include "sandbox/linux/support.h"

#include <errno.h>
#include <limits.h>
#include <linux/ioprio.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SOCKET_TYPE_BITS 0xF
/* The kernel reads only the low half of an int argument. */
#define INT_IS(argument, value)                                                                    \
    {                                                                                              \
        argument, SCMP_CMP_MASKED_EQ, UINT32_MAX, value                                            \
    }

struct refusal {
    int call;
    int code;
    int unless_abi; /* from this Landlock ABI on, Landlock draws a finer line; 0: always */
    struct scmp_arg_cmp when[2];
};

/* clang-format off */
static const struct refusal refusals[] = {
    /* The terminal is the user's shell's too. */
    {SCMP_SYS(ioctl), EPERM, .when = {INT_IS(1, TIOCSTI)}},
    {SCMP_SYS(ioctl), EPERM, .when = {INT_IS(1, TIOCLINUX)}},
    /* So is the process group. */
    {SCMP_SYS(setpriority), EPERM, .when = {INT_IS(0, PRIO_PGRP), INT_IS(1, 0)}},
    {SCMP_SYS(ioprio_set), EPERM, .when = {INT_IS(0, IOPRIO_WHO_PGRP), INT_IS(1, 0)}},
    {SCMP_SYS(kill), EPERM, SBX_LANDLOCK_SCOPE_ABI, {INT_IS(0, 0)}},
    /* Its operations bypass this filter. Programs fall back when it seems absent. */
    {SCMP_SYS(io_uring_setup), .code = ENOSYS},
    /* The kernel's keyrings hold credentials, and outlast namespaces. */
    {SCMP_SYS(keyctl), .code = ENOSYS},
    {SCMP_SYS(add_key), .code = ENOSYS},
    {SCMP_SYS(request_key), .code = ENOSYS},
    /* Landlock refuses the older mount calls, but not these. */
    {SCMP_SYS(open_tree), .code = EPERM},
    {SCMP_SYS(mount_setattr), .code = EPERM},
    {SCMP_SYS(fsopen), .code = EPERM},
    {SCMP_SYS(fspick), .code = EPERM},
    /* Some later families, such as vsock, ignore network namespaces. The socket rules share one
     * errno, since on 32-bit x86 they are all one system call. */
    {SCMP_SYS(socket), EACCES, .when = {{0, SCMP_CMP_GT, AF_NETLINK, 0}}},
    {SCMP_SYS(socketpair), EACCES, .when = {{0, SCMP_CMP_NE, AF_UNIX, 0}}},
    /* A datagram pair can still send to any name. */
    {SCMP_SYS(socketpair), EACCES, SBX_LANDLOCK_SOCKET_ABI, {{1, SCMP_CMP_MASKED_EQ, SOCKET_TYPE_BITS, SOCK_DGRAM}}},
    {SCMP_SYS(socketpair), EACCES, SBX_LANDLOCK_SOCKET_ABI, {{1, SCMP_CMP_MASKED_EQ, SOCKET_TYPE_BITS, SOCK_RAW}}},
};

static const struct refusal without_broker[] = {
    {SCMP_SYS(socket), EACCES, SBX_LANDLOCK_SOCKET_ABI, {{0, SCMP_CMP_EQ, AF_UNIX, 0}}},
};

#define SUBVOLUME_CALL(type, number) {1, SCMP_CMP_MASKED_EQ, 0xFFFF, (type) << 8 | (number)}
#define BTRFS 0x94
#define BCACHEFS 0xBC

static const struct refusal with_broker[] = {
    /* A datagram names its own receiver, with no call that the broker could make instead. */
    {SCMP_SYS(socket), EACCES, SBX_LANDLOCK_SOCKET_ABI, {{0, SCMP_CMP_EQ, AF_UNIX, 0}, {1, SCMP_CMP_MASKED_EQ, SOCK_DGRAM, SOCK_DGRAM}}},
    /* These make or remove a folder, and Landlock does not see them. */
    {SCMP_SYS(ioctl), EPERM, .when = {SUBVOLUME_CALL(BTRFS, 1)}},
    {SCMP_SYS(ioctl), EPERM, .when = {SUBVOLUME_CALL(BTRFS, 14)}},
    {SCMP_SYS(ioctl), EPERM, .when = {SUBVOLUME_CALL(BTRFS, 15)}},
    {SCMP_SYS(ioctl), EPERM, .when = {SUBVOLUME_CALL(BTRFS, 23)}},
    {SCMP_SYS(ioctl), EPERM, .when = {SUBVOLUME_CALL(BTRFS, 24)}},
    {SCMP_SYS(ioctl), EPERM, .when = {SUBVOLUME_CALL(BTRFS, 63)}},
    {SCMP_SYS(ioctl), EPERM, .when = {SUBVOLUME_CALL(BCACHEFS, 16)}},
    {SCMP_SYS(ioctl), EPERM, .when = {SUBVOLUME_CALL(BCACHEFS, 17)}},
};

/* A command inherits sbx's AppArmor profile, and must not gain user namespaces by that. clone3
 * keeps its flags where no filter sees them, and programs fall back when it seems absent. */
static const struct refusal under_own_profile[] = {
    {SCMP_SYS(unshare), EPERM, .when = {{0, SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER}}},
    {SCMP_SYS(clone), EPERM, .when = {{0, SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER}}},
    {SCMP_SYS(clone3), .code = ENOSYS},
};

/* clone3 can start a child in another control group, which a read-only mount does not prevent. */
static const struct refusal in_own_cgroup[] = {
    {SCMP_SYS(clone3), .code = ENOSYS},
};
/* clang-format on */

/* Like libseccomp's own functions, these two return 0 or a negative errno. */

static int add_refusals(scmp_filter_ctx context, int landlock_abi, const struct refusal *rules,
                        size_t count)
{
    int status = 0;
    for (const struct refusal *rule = rules; status == 0 && rule < rules + count; rule++) {
        unsigned conditions = (rule->when[0].op != 0) + (rule->when[1].op != 0);
        if (!rule->unless_abi || landlock_abi < rule->unless_abi)
            status = seccomp_rule_add_array(context, SCMP_ACT_ERRNO(rule->code), rule->call,
                                            conditions, rule->when);
    }
    return status;
}

static int add_rules(struct sbx_arena *arena, scmp_filter_ctx context,
                     struct sbx_filter_terms terms)
{
    int landlock_abi = terms.landlock_abi;
    uint32_t native = seccomp_arch_native();
    const char *label = sbx_apparmor_label(arena);
    int status = seccomp_attr_set(context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
    if (status == 0 && (native == SCMP_ARCH_X86_64 || native == SCMP_ARCH_AARCH64))
        status =
            seccomp_arch_add(context, native == SCMP_ARCH_X86_64 ? SCMP_ARCH_X86 : SCMP_ARCH_ARM);
    if (status == 0 && label && sbx_starts_with(label, SBX_APPARMOR_PROFILE))
        status =
            add_refusals(context, landlock_abi, under_own_profile, SBX_COUNT(under_own_profile));
    if (status == 0 && terms.has_own_cgroup)
        status = add_refusals(context, landlock_abi, in_own_cgroup, SBX_COUNT(in_own_cgroup));
    if (status == 0)
        status =
            terms.has_broker
                ? add_refusals(context, landlock_abi, with_broker, SBX_COUNT(with_broker))
                : add_refusals(context, landlock_abi, without_broker, SBX_COUNT(without_broker));
    return status ? status : add_refusals(context, landlock_abi, refusals, SBX_COUNT(refusals));
}

static bool fail(struct sbx_error *err, int code, const char *step)
{
    sbx_fail_native(err, (uint32_t)code, "cannot %s the seccomp filter", step);
    return sbx_advise(err, "linux.seccomp", "sbx needs a kernel with seccomp filters.");
}

bool sbx_filter_compile(struct sbx_arena *arena, struct sbx_filter_terms terms,
                        struct sock_fprog *filter, struct sbx_error *err)
{
    struct sbx_buffer bytes = {0};
    scmp_filter_ctx context = sbx_defer(arena, seccomp_release, seccomp_init(SCMP_ACT_ALLOW));
    int fd = sbx_fd_keep(arena, memfd_create("filter", MFD_CLOEXEC));
    int status = fd < 0 ? -errno : add_rules(arena, context, terms);
    if (status == 0)
        status = seccomp_export_bpf(context, fd);
    if (status == 0 && (lseek(fd, 0, SEEK_SET) != 0 || !sbx_fd_read(arena, fd, SIZE_MAX, &bytes)))
        status = -errno;
    *filter = (struct sock_fprog){(unsigned short)(bytes.size / sizeof *filter->filter),
                                  (struct sock_filter *)bytes.data};
    return status == 0 || fail(err, -status, "compile");
}

bool sbx_filter_load(struct sock_fprog filter, struct sbx_error *err)
{
    unsigned in_all_threads = SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_TSYNC_ESRCH;
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, in_all_threads, &filter) != 0)
        return fail(err, errno, "load");
    return prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER || fail(err, EINVAL, "read back");
}
