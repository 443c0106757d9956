#include "sandbox/linux/quota.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRIAL_STACK_SIZE (16 << 10)

static bool refuse(struct sbx_error *err, const char *flags)
{
    struct sbx_error why = *err;
    sbx_fail(err, "%s cannot be enforced: %s", flags, why.message);
    if (*why.fix)
        return sbx_advise(err, NULL, "%s", why.fix);
    if (geteuid() == 0)
        return sbx_advise(err, NULL,
                          "Root needs a writable /sys/fs/cgroup with that controller. In a "
                          "container, give the limit to the container.");
    return sbx_advise(err, NULL,
                      "You need a control group of version 2 that is delegated to you: start sbx "
                      "with `systemd-run --user --scope sbx run ...`.");
}

static bool limit_memory(struct sbx_arena *arena, const struct sbx_cgroup *group, uint64_t most,
                         struct sbx_error *err)
{
    const char *memory = group->is_version_1 ? "memory.limit_in_bytes" : "memory.max";
    const char *swap = group->is_version_1 ? "memory.memsw.limit_in_bytes" : "memory.swap.max";
    if (!sbx_cgroup_limit(arena, group, memory, most, err))
        return false;
    /* Or the command would go on in the swap space. Version 1 counts the two together. */
    if (sbx_cgroup_has(arena, group, swap))
        return sbx_cgroup_limit(arena, group, swap, group->is_version_1 ? most : 0, err);
    if (group->is_version_1)
        return sbx_cgroup_limit(arena, group, "memory.swappiness", 0, err);
    return access("/proc/swaps", F_OK) != 0 ||
           sbx_fail(err, "this kernel does not count a group's swap space (swapaccount=0)");
}

/* Leaving sbx's own group must not lift the limits that it has. */
static bool keep_former_limits(struct sbx_arena *arena, const struct sbx_cgroup *group,
                               struct sbx_error *err)
{
    static const char *const files[] = {"pids.max", "memory.max", "memory.high", "memory.swap.max"};
    for (size_t i = 0; i < SBX_COUNT(files); i++)
        if (!sbx_cgroup_limit(arena, group, files[i], UINT64_MAX, err))
            return false;
    return true;
}

/* One group for those of the limits that are not 0. */
static bool make_group(struct sbx_arena *arena, struct sbx_tree_limits limits,
                       struct sbx_quota *quota, struct sbx_error *err)
{
    struct sbx_strings controllers = {0}, flags = {0};
    if (limits.processes) {
        sbx_strings_add(arena, &controllers, "pids");
        sbx_strings_add(arena, &flags, "--max-processes");
    }
    if (limits.memory) {
        sbx_strings_add(arena, &controllers, "memory");
        sbx_strings_add(arena, &flags, "--max-memory");
    }
    if (!controllers.count)
        return true;
    const struct sbx_cgroup *group = sbx_cgroup_make(arena, controllers, err);
    if (!group && geteuid() != 0 && sbx_cgroup_is_version_1(arena, controllers.items[0]))
        sbx_advise(err, NULL,
                   "This machine has control groups of version 1, which systemd delegates to no "
                   "user. Run sbx as root, or boot with version 2.");
    if (!group || !keep_former_limits(arena, group, err) ||
        (limits.processes && !sbx_cgroup_limit(arena, group, "pids.max", limits.processes, err)) ||
        (limits.memory && !limit_memory(arena, group, limits.memory, err)))
        return refuse(err, sbx_join(arena, flags, " and "));
    quota->of_processes = limits.processes ? group : quota->of_processes;
    quota->of_memory = limits.memory ? group : quota->of_memory;
    return true;
}

bool sbx_quota_make(struct sbx_arena *arena, struct sbx_tree_limits limits, struct sbx_quota *quota,
                    struct sbx_error *err)
{
    *quota = (struct sbx_quota){0};
    if (limits.processes && geteuid() != 0) {
        quota->counted_processes = limits.processes;
        limits.processes = 0;
    }
    if (!limits.processes || !limits.memory ||
        !(sbx_cgroup_is_version_1(arena, "pids") || sbx_cgroup_is_version_1(arena, "memory")))
        return make_group(arena, limits, quota, err);
    return make_group(arena, (struct sbx_tree_limits){.processes = limits.processes}, quota, err) &&
           make_group(arena, (struct sbx_tree_limits){.memory = limits.memory}, quota, err);
}

static int end_at_once(void *unused)
{
    (void)unused;
    return 0;
}

static bool is_refused_a_child(void)
{
    _Alignas(16) char stack[TRIAL_STACK_SIZE];
    pid_t child = clone(end_at_once, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
    if (child < 0)
        return errno == EAGAIN;
    waitpid(child, NULL, 0);
    return false;
}

/* Root under another number, in a user namespace, is still not bound. Only a trial tells. */
static bool count_processes(rlim_t most, struct sbx_error *err)
{
    struct rlimit former = {0};
    getrlimit(RLIMIT_NPROC, &former);
    struct rlimit limit = {MIN(most, former.rlim_cur), MIN(most, former.rlim_max)};
    if (setrlimit(RLIMIT_NPROC, &(struct rlimit){0, limit.rlim_max}) == 0 && is_refused_a_child() &&
        setrlimit(RLIMIT_NPROC, &limit) == 0)
        return true;
    sbx_fail(err, "--max-processes cannot be enforced: RLIMIT_NPROC does not bind this user");
    return sbx_advise(err, NULL, "Start sbx outside the user namespace that renames root.");
}

static bool join(const struct sbx_cgroup *group, const char *flag, struct sbx_error *err)
{
    if (!group || write(group->entrance, "0", 1) == 1)
        return true;
    sbx_fail_native(err, errno, "cannot enter %s", group->folder);
    return refuse(err, flag);
}

bool sbx_quota_enter(const struct sbx_quota *quota, unsigned own_threads, struct sbx_error *err)
{
    return (!quota->counted_processes ||
            count_processes(quota->counted_processes + own_threads, err)) &&
           join(quota->of_processes, "--max-processes", err) &&
           join(quota->of_memory, "--max-memory", err);
}

void sbx_quota_report(struct sbx_arena *arena, const struct sbx_quota *quota,
                      struct sbx_events events)
{
    const struct sbx_cgroup *memory = quota->of_memory;
    if (quota->of_processes && sbx_cgroup_count(arena, quota->of_processes, "pids.events", "max"))
        sbx_warn(events, "the command reached --max-processes, and was refused a new one");
    if (memory &&
        sbx_cgroup_count(arena, memory,
                         memory->is_version_1 ? "memory.oom_control" : "memory.events", "oom_kill"))
        sbx_warn(events, "the kernel ended a process for lack of memory, under --max-memory");
}
