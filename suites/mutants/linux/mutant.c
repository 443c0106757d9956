/* The name of this executable's folder says what to take out, as in "pins" or "landlock+net". It
 * is the one thing that sbx and `sbx verify` both see. */
#include "mutant.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/git_commands.h"
#include "policy/git_config.h"
#include "policy/resolver.h"
#include "policy/secrets.h"
#include "sandbox/linux/aliases.h"
#include "sandbox/linux/confine.h"
#include "sandbox/linux/mount_calls.h"
#include "sandbox/linux/placeholders.h"
#include "sandbox/linux/support.h"
#include "sweep/sweeper.h"

#include <sched.h>
#include <seccomp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

bool without(const char *protection)
{
    static struct sbx_arena arena;
    static struct sbx_strings removed;
    struct sbx_error err;
    const char *own;
    if (!removed.count && sbx_own_path(&arena, &own, &err))
        removed = sbx_split(&arena, sbx_path_name(sbx_path_parent(&arena, own)), '+');
    return sbx_strings_contain(removed, protection);
}

/* The policy */

WRAP(bool, sbx_tree_find, struct sbx_arena *arena, const char *folder, const char *name,
     const char *file_name, struct sbx_tree_findings *found, struct sbx_error *err)
{
    return without("nested-search") ||
           __real_sbx_tree_find(arena, folder, name, file_name, found, err);
}

WRAP(struct sbx_git_config, sbx_git_config_parse, struct sbx_arena *arena, const char *text,
     size_t size)
{
    return __real_sbx_git_config_parse(arena, text, without("git-config") ? 0 : size);
}

WRAP(void, sbx_guard_settings, struct sbx_resolver *resolver, const char *top)
{
    if (!without("tool-settings"))
        __real_sbx_guard_settings(resolver, top);
}

WRAP(const char *, sbx_guard, struct sbx_resolver *resolver, struct sbx_rule rule)
{
    return without("other-worktrees") && strstr(rule.origin, "another worktree's")
               ? NULL
               : __real_sbx_guard(resolver, rule);
}

WRAP(const char *, sbx_guard_or_watch, struct sbx_resolver *resolver, struct sbx_rule rule)
{
    return without("steering-parts") && strstr(rule.origin, "it steers git")
               ? NULL
               : __real_sbx_guard_or_watch(resolver, rule);
}

WRAP(void, sbx_git_command_places, struct sbx_arena *arena, struct sbx_defaults keys,
     const char *line, struct sbx_git_places *places)
{
    if (!without("named-programs"))
        __real_sbx_git_command_places(arena, keys, line, places);
}

WRAP(const char *, sbx_without_secret, struct sbx_arena *arena,
     const struct sbx_secret_rules *rules, const char *name, const char *value)
{
    return without("secret-variables") ? value
                                       : __real_sbx_without_secret(arena, rules, name, value);
}

/* The sweep */

WRAP(bool, sbx_sweep_scope, struct sbx_arena *arena, const struct sbx_run_scope *scope,
     uint64_t end, struct sbx_sweep_report *report)
{
    return without("sweep") || (without("sweep-after-kill") && end != SBX_RUN_HAS_JUST_ENDED) ||
           __real_sbx_sweep_scope(arena, scope, end, report);
}

WRAP(void, sbx_sweep_git_folder, struct sbx_sweeper *sweeper, const char *folder)
{
    if (!without("sweep-git-folders"))
        __real_sbx_sweep_git_folder(sweeper, folder);
}

WRAP(void, sbx_sweep_repositories, struct sbx_sweeper *sweeper, struct sbx_git_search found)
{
    if (!without("sweep-work-trees"))
        __real_sbx_sweep_repositories(sweeper, found);
}

/* Mounts */

WRAP(struct sbx_strings, sbx_mount_aliases, struct sbx_arena *arena, struct sbx_host_mounts mounts,
     const char *path)
{
    return without("second-mounts") ? (struct sbx_strings){0}
                                    : __real_sbx_mount_aliases(arena, mounts, path);
}

static bool is_removed(const struct sbx_mount *mount)
{
    switch (mount->kind) {
    case SBX_MOUNT_PRIVATE:
        return without("private-temp");
    case SBX_MOUNT_WRITABLE:
        return without("writable-mounts");
    case SBX_MOUNT_PROTECTED:
        return without("protected-mounts") || without("writable-mounts") ||
               sbx_file_kind(mount->path) == SBX_FILE_ABSENT ||
               (without("link-mounts") && sbx_file_kind(mount->path) == SBX_FILE_LINK);
    case SBX_MOUNT_EMPTY:
        return without("credential-masks");
    case SBX_MOUNT_CLOSED:
        return without("deny-read-masks");
    default:
        return false;
    }
}

WRAP(struct sbx_plan, sbx_plan_make, struct sbx_arena *arena, struct sbx_plan_inputs inputs)
{
    struct sbx_plan plan = __real_sbx_plan_make(arena, inputs);
    size_t kept = 0;
    for (size_t i = 0; i < plan.mounts.count; i++)
        if (!is_removed(&plan.mounts.items[i]))
            plan.mounts.items[kept++] = plan.mounts.items[i];
    plan.mounts.count = kept;
    if (without("pins"))
        plan.pins.count = 0;
    if (without("landlock-reads"))
        plan.unreadable.count = 0;
    return plan;
}

WRAP(int, mount_setattr, int fd, const char *path, unsigned flags, struct mount_attr *attributes,
     size_t size)
{
    if (sbx_equal(path, "/") && without("read-only-root"))
        attributes->attr_set = 0;
    return __real_mount_setattr(fd, path, flags, attributes, size);
}

WRAP(bool, sbx_mounts_check, const struct sbx_launch *launch, struct sbx_error *err)
{
    return without("read-only-root") || without("own-proc") || __real_sbx_mounts_check(launch, err);
}

WRAP(struct sbx_placeholders, sbx_placeholders_hold, struct sbx_arena *arena,
     const struct sbx_policy *policy, bool has_broker, struct sbx_events events)
{
    return without("placeholders")
               ? (struct sbx_placeholders){.protected_paths = policy->protected_paths}
               : __real_sbx_placeholders_hold(arena, policy, has_broker, events);
}

WRAP(void, sbx_placeholders_release, struct sbx_placeholders held)
{
    if (!without("clean-up"))
        __real_sbx_placeholders_release(held);
}

/* Namespaces */

WRAP(bool, sbx_mount_attach, int mount, int at, const char *path)
{
    return (sbx_equal(path, "/proc") && without("own-proc")) ||
           __real_sbx_mount_attach(mount, at, path);
}

WRAP(bool, sbx_namespaces_choose, struct sbx_arena *arena, bool with_hosts_network,
     struct sbx_namespaces *namespaces, struct sbx_error *err)
{
    bool is_chosen = __real_sbx_namespaces_choose(
        arena, with_hosts_network || without("net-namespace"), namespaces, err);
    if (without("ipc-namespace")) {
        namespaces->kinds &= ~CLONE_NEWIPC;
        namespaces->left.count = 0;
    }
    return is_chosen;
}

/* Landlock */

WRAP(int, sbx_landlock_abi, void)
{
    int abi = __real_sbx_landlock_abi(), older = without("abi-2") ? 2 : without("abi-6") ? 6 : abi;
    return older < abi ? older : abi;
}

WRAP(bool, sbx_landlock_apply, struct sbx_arena *arena, const struct sbx_launch *launch,
     struct sbx_error *err)
{
    return without("landlock") || __real_sbx_landlock_apply(arena, launch, err);
}

WRAP(long, syscall, long number, ...)
{
    void *args[6];
    va_list list;
    va_start(list, number);
    for (size_t i = 0; i < SBX_COUNT(args); i++)
        args[i] = va_arg(list, void *);
    va_end(list);
    if (number == SYS_landlock_create_ruleset && args[0]) {
        uint64_t *handled = args[0]; /* files, network, scopes */
        handled[0] &= ~(without("landlock-sockets") ? 1ULL << 16 : 0);
        handled[2] &=
            ~(without("abstract-scope") ? 1ULL : 0) & ~(without("signal-scope") ? 2ULL : 0);
    }
    return __real_syscall(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}

/* seccomp, capabilities and descriptors */

static const char *rule_name(int call, const struct scmp_arg_cmp *when)
{
    switch (call) {
    case SCMP_SYS(ioctl):
        return when->datum_b == TIOCSTI     ? "filter-tiocsti"
               : when->datum_b == TIOCLINUX ? "filter-tioclinux"
                                            : "subvolume-calls";
    case SCMP_SYS(setpriority):
    case SCMP_SYS(ioprio_set):
        return "filter-group-priority";
    case SCMP_SYS(kill):
        return "filter-group-kill";
    case SCMP_SYS(io_uring_setup):
        return "filter-io-uring";
    case SCMP_SYS(keyctl):
    case SCMP_SYS(add_key):
    case SCMP_SYS(request_key):
        return "filter-keyrings";
    case SCMP_SYS(socket):
        return when->datum_a == AF_UNIX ? "filter-unix" : "filter-families";
    case SCMP_SYS(socketpair):
        return when->arg ? "filter-datagram-pairs" : "filter-families";
    default:
        return "filter-mounts";
    }
}

WRAP(int, seccomp_rule_add_array, scmp_filter_ctx context, uint32_t action, int call,
     unsigned count, const struct scmp_arg_cmp *when)
{
    return without(rule_name(call, when))
               ? 0
               : __real_seccomp_rule_add_array(context, action, call, count, when);
}

WRAP(void, sbx_capabilities_bound, bool is_root)
{
    if (!without("capability-drop"))
        __real_sbx_capabilities_bound(is_root);
}

WRAP(bool, sbx_capabilities_drop, bool is_root, bool is_broker, struct sbx_error *err)
{
    return without("capability-drop") || __real_sbx_capabilities_drop(is_root, is_broker, err);
}

WRAP(int, close_range, unsigned first, unsigned last, int flags)
{
    return flags && without("descriptor-closing") ? 0 : __real_close_range(first, last, flags);
}
