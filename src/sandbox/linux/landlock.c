/* Landlock covers what a read-only mount leaves open: pipes and sockets on the host, files
 * reopened through /proc, and credentials that appear during the run. */
#include "sandbox/linux/confine.h"

#include "base/file.h"
#include "base/linux/exact_open.h"
#include "base/linux/fd.h"
#include "base/path.h"
#include "base/system.h"
#include "sandbox/linux/devices.h"
#include "sandbox/linux/support.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Newer than the kernel headers of Debian 12. */
#define TRUNCATE (1ULL << 14)
#define RESOLVE_UNIX (1ULL << 16)
#define SCOPE_ABSTRACT_SOCKETS (1ULL << 0)
#define SCOPE_SIGNALS (1ULL << 1)
#define LOG_SAME_EXEC_OFF (1U << 0)
#define LOGGING_ABI 7

#define READ LANDLOCK_ACCESS_FS_READ_FILE
#define LIST LANDLOCK_ACCESS_FS_READ_DIR
#define WRITE (LANDLOCK_ACCESS_FS_WRITE_FILE | TRUNCATE)
#define CHANGE_FOLDER                                                                              \
    (LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |                              \
     LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK |    \
     LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_SYM | LANDLOCK_ACCESS_FS_REFER)
#define REMOVE (LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE)
#define NEVER_GRANTED (LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK)

struct ruleset {
    const struct sbx_launch_settings *settings;
    struct sbx_arena *arena;
    struct sbx_error *err;
    uint64_t unhandled;
    bool handles_listing;
    struct sbx_strings spared;
};

static uint64_t handled_rights(const struct ruleset *rules)
{
    int abi = rules->settings->landlock_abi;
    uint64_t too_new = (abi < SBX_LANDLOCK_TRUNCATE_ABI ? TRUNCATE : 0) |
                       (abi < SBX_LANDLOCK_SOCKET_ABI ? RESOLVE_UNIX : 0);
    uint64_t usual = READ | WRITE | CHANGE_FOLDER | RESOLVE_UNIX | NEVER_GRANTED;
    return (usual | (rules->handles_listing ? LIST : 0)) & ~too_new & ~rules->unhandled;
}

static bool fail(struct sbx_error *err, const char *step, const char *what)
{
    sbx_fail_native(err, errno, "cannot %s %s", step, what);
    err->check = "linux.landlock";
    return false;
}

static bool create(struct ruleset *rules, int *ruleset)
{
    int abi = rules->settings->landlock_abi;
    const struct {
        uint64_t files;
        uint64_t network;
        uint64_t scopes;
    } handled = {
        .files = handled_rights(rules),
        .scopes = abi < SBX_LANDLOCK_SCOPE_ABI ? 0 : SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS,
    };
    *ruleset = sbx_fd_keep(rules->arena,
                           (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0));
    return *ruleset >= 0 || fail(rules->err, "create", "a Landlock ruleset");
}

bool sbx_landlock_create(struct sbx_arena *arena, struct sbx_launch_settings *settings,
                         struct sbx_error *err)
{
    return create(&(struct ruleset){settings, arena, err}, &settings->ruleset);
}

static bool grant(struct ruleset *rules, int fd, uint64_t rights)
{
    struct landlock_path_beneath_attr rule = {.allowed_access = rights & handled_rights(rules),
                                              .parent_fd = fd};
    return syscall(SYS_landlock_add_rule, rules->settings->ruleset, LANDLOCK_RULE_PATH_BENEATH,
                   &rule, 0) == 0;
}

static bool grant_path(struct ruleset *rules, const char *path, uint64_t rights)
{
    struct stat status;
    int fd = sbx_open_exactly(path);
    bool granted = fd >= 0 && fstat(fd, &status) == 0 &&
                   grant(rules, fd, S_ISDIR(status.st_mode) ? rights : rights & (READ | WRITE));
    if (!granted)
        fail(rules->err, "add a Landlock rule for", path);
    if (fd >= 0)
        close(fd);
    return granted;
}

/* 9p, which carries WSL's drives, makes a new inode for a name that nobody holds open, and a rule
 * is lost with the old one. */
static bool forgets_closed_files(int folder)
{
    struct statfs volume;
    return fstatfs(folder, &volume) == 0 && volume.f_type == V9FS_MAGIC;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct sbx_entry *)left)->name, ((const struct sbx_entry *)right)->name);
}

/* Landlock can only allow. So a folder that holds something unreadable is not granted itself, but
 * entry by entry. Whatever cannot be granted here stays unreadable, which is safe.
 * `denied` is sorted, and lies within `folder`. */
static void grant_reads_around(struct ruleset *rules, const char *folder, struct sbx_strings denied)
{
    struct sbx_arena *arena = rules->arena;
    int parent = sbx_equal(denied.items[0], folder) ? -1 : sbx_open_exactly(folder);
    if (parent < 0)
        return;
    struct sbx_entries entries = {0};
    struct sbx_error ignored;
    bool is_listed = sbx_folder_list(arena, folder, &entries, &ignored);
    if (entries.count)
        qsort(entries.items, entries.count, sizeof *entries.items, compare_names);

    size_t prefix = strlen(folder) + !sbx_path_is_root(folder);
    bool is_closed = false;
    for (size_t first = 0, end; first < denied.count; first = end) {
        const char *path = denied.items[first];
        is_closed |= sbx_equal(path + prefix, SBX_ANY_OTHER_NAME);
        const char *child = sbx_copy_part(arena, path, prefix + strcspn(path + prefix, "/"));
        for (end = first; end < denied.count && sbx_path_is_within(denied.items[end], child);)
            end++;
        struct sbx_entry *entry = entries.count
                                      ? bsearch(&(struct sbx_entry){child + prefix}, entries.items,
                                                entries.count, sizeof *entries.items, compare_names)
                                      : NULL;
        if (entry ? entry->kind == SBX_FILE_FOLDER : !is_listed)
            grant_reads_around(rules, child,
                               (struct sbx_strings){denied.items + first, end - first});
        if (entry && (sbx_equal(child, path) || entry->kind != SBX_FILE_REGULAR))
            entry->kind = SBX_FILE_HIDDEN;
    }

    bool keeps_open = forgets_closed_files(parent);
    for (size_t i = 0; i < entries.count; i++) {
        const struct sbx_entry *entry = &entries.items[i];
        if (entry->kind == SBX_FILE_LINK || entry->kind == SBX_FILE_HIDDEN ||
            (is_closed &&
             !sbx_strings_contain(rules->spared, sbx_path_join(arena, folder, entry->name))))
            continue;
        int fd = openat(parent, entry->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        if (fd < 0)
            continue;
        grant(rules, fd, READ);
        if (keeps_open)
            sbx_fd_keep(arena, fd);
        else
            close(fd);
    }
    close(parent);
}

/* Below that ABI the broker makes these connections. */
static bool grant_sockets(struct ruleset *rules, const struct sbx_launch_network *network)
{
    for (size_t i = 0; i < network->sockets.count; i++)
        if (rules->settings->landlock_abi >= SBX_LANDLOCK_SOCKET_ABI &&
            !grant(rules, network->sockets.items[i].fd, RESOLVE_UNIX))
            return fail(rules->err, "add a Landlock rule for", "an allowed socket");
    return true;
}

bool sbx_landlock_grant_reads(struct sbx_arena *arena, const struct sbx_launch *launch,
                              struct sbx_error *err)
{
    struct ruleset rules = {&launch->settings, arena, err, .spared = launch->plan.policy->spared};
    struct sbx_strings denied = launch->plan.unreadable;
    if (!grant_sockets(&rules, &launch->network))
        return false;
    if (!denied.count)
        return grant_path(&rules, "/", READ);
    grant_reads_around(&rules, "/", denied);
    /* A folder on the way to the workspace may be one that this user cannot list. */
    bool holds_denied = false;
    for (size_t i = 0; i < denied.count; i++)
        holds_denied |= sbx_path_is_within(denied.items[i], launch->workspace);
    return holds_denied || grant_path(&rules, launch->workspace, READ);
}

/* So that /dev/stdout and its like can be opened, wherever they lead. Pipes need no rule. */
static void grant_streams(struct ruleset *rules)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        int mode = fcntl(fd, F_GETFL) & O_ACCMODE;
        grant(rules, fd, mode == O_RDONLY ? READ : mode == O_WRONLY ? WRITE : READ | WRITE);
    }
}

static bool is_writable(const struct sbx_mount *mount)
{
    return mount->kind == SBX_MOUNT_WRITABLE || mount->kind == SBX_MOUNT_PRIVATE;
}

/* The flag keeps the refusal that sbx itself asks for out of the audit log. */
static bool enforce(const struct ruleset *rules)
{
    unsigned flags = rules->settings->landlock_abi < LOGGING_ABI ? 0 : LOG_SAME_EXEC_OFF;
    return syscall(SYS_landlock_restrict_self, rules->settings->ruleset, flags) == 0 ||
           fail(rules->err, "enforce", "the Landlock ruleset");
}

/* A layer of its own. Every layer refuses a move between folders unless it grants that. */
static bool restrict_listing(struct sbx_arena *arena, const struct sbx_launch *launch,
                             struct sbx_error *err)
{
    const uint64_t rights = LIST | LANDLOCK_ACCESS_FS_REFER;
    struct sbx_rules readable = launch->plan.policy->only_readable;
    struct sbx_launch_settings settings = launch->settings;
    struct ruleset rules = {&settings, arena, err, ~rights, .handles_listing = true};
    if (!create(&rules, &settings.ruleset))
        return false;
    for (size_t i = 0; i < readable.count; i++)
        if (sbx_file_kind(readable.items[i].path) == SBX_FILE_FOLDER &&
            !grant_path(&rules, readable.items[i].path, rights))
            return false;
    for (size_t i = 0; i < launch->plan.mounts.count; i++) {
        const struct sbx_mount *mount = &launch->plan.mounts.items[i];
        if (mount->kind == SBX_MOUNT_PRIVATE && !grant_path(&rules, mount->path, rights))
            return false;
    }
    return grant_path(&rules, "/dev", rights) && grant_path(&rules, "/proc", rights) &&
           enforce(&rules);
}

bool sbx_landlock_apply(struct sbx_arena *arena, const struct sbx_launch *launch,
                        struct sbx_error *err)
{
    struct ruleset rules = {&launch->settings, arena, err};
    for (size_t i = 0; i < launch->plan.mounts.count; i++) {
        const struct sbx_mount *mount = &launch->plan.mounts.items[i];
        uint64_t names = mount->is_full ? REMOVE : CHANGE_FOLDER;
        if (is_writable(mount) && !grant_path(&rules, mount->path, READ | WRITE | names))
            return false;
        if (mount->stand_in && !grant_path(&rules, sbx_stand_in_file(arena, mount), READ))
            return false;
    }
    for (size_t i = 0; i < launch->plan.name_files.count; i++)
        if (!grant_path(&rules, sbx_stand_in_file(arena, &launch->plan.name_files.items[i]), READ))
            return false;
    grant_streams(&rules);
    return grant_path(&rules, "/dev", READ | WRITE) && grant_path(&rules, "/proc", READ | WRITE) &&
           grant_path(&rules, SBX_EMPTY_FILE, READ) && enforce(&rules) &&
           (!launch->plan.policy->only_readable.count || restrict_listing(arena, launch, err));
}

/* A workspace can lie in /dev/shm. */
static bool grant_devices(struct ruleset *rules, const struct sbx_plan *plan)
{
    if (!sbx_plan_watches_below(plan, "/dev"))
        return grant_path(rules, "/dev", WRITE);
    for (size_t i = 0; i < plan->devices.count; i++)
        if (plan->devices.items[i].source && !grant_path(rules, plan->devices.items[i].path, WRITE))
            return false;
    return grant_path(rules, "/dev/pts", WRITE);
}

/* Nothing else keeps the command from making a guarded name, so try to make a name. */
static bool check_withheld(struct sbx_arena *arena, const struct sbx_plan *plan,
                           struct sbx_error *err)
{
    const char *name = sbx_format(arena, ".sbx-%llu", (unsigned long long)sbx_monotonic_ms());
    for (size_t i = 0; i < plan->mounts.count; i++) {
        const struct sbx_mount *mount = &plan->mounts.items[i];
        const char *trial = mount->is_watched ? sbx_path_join(arena, mount->path, name) : NULL;
        if (trial && mkdir(trial, S_IRWXU) == 0) {
            rmdir(trial);
            sbx_fail(err, "Landlock left %s open to the command when read back", mount->path);
            err->check = "linux.landlock";
            return false;
        }
    }
    return true;
}

bool sbx_landlock_withhold(struct sbx_arena *arena, const struct sbx_launch *launch,
                           struct sbx_error *err)
{
    const struct sbx_plan *plan = &launch->plan;
    struct sbx_launch_settings settings = launch->settings;
    struct ruleset rules = {&settings, arena, err, READ | RESOLVE_UNIX};
    if (!create(&rules, &settings.ruleset))
        return false;
    for (size_t i = 0; i < plan->mounts.count; i++) {
        const struct sbx_mount *mount = &plan->mounts.items[i];
        if (is_writable(mount) && !sbx_plan_watches_below(plan, mount->path) &&
            !grant_path(&rules, mount->path, WRITE | CHANGE_FOLDER))
            return false;
    }
    grant_streams(&rules);
    return grant_devices(&rules, plan) && grant_path(&rules, "/proc", WRITE) && enforce(&rules) &&
           check_withheld(arena, plan, err);
}
