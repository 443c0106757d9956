/* On Linux the mounts decide, and then the ordinary permissions. */
#include "doctor/explain.h"

#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "doctor/expression.h"
#include "doctor/facts.h"
#include "sandbox/linux/devices.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LINK_LIMIT = 40 /* the kernel's */
};

struct inquiry {
    struct sbx_arena *arena;
    const struct sbx_policy *policy;
    struct sbx_linux_plan plan;
};

static struct sbx_answer refused(const char *because)
{
    return (struct sbx_answer){.because = because};
}

static const struct sbx_mount *mount_within(const struct inquiry *inquiry, const char *folder)
{
    for (size_t i = 0; i < inquiry->plan.mounts.count; i++)
        if (sbx_path_is_within(inquiry->plan.mounts.items[i].path, folder))
            return &inquiry->plan.mounts.items[i];
    return NULL;
}

/* The mount that keeps the host's entry at `path` out of sight, or NULL. */
static const struct sbx_mount *cover_of(const struct inquiry *inquiry, const char *path)
{
    const struct sbx_mount *mount = sbx_linux_plan_find(&inquiry->plan, path);
    if (mount && mount->kind == SBX_MOUNT_PRIVATE)
        return mount_within(inquiry, path) ? NULL : mount;
    return mount && mount->kind >= SBX_MOUNT_EMPTY ? mount : NULL;
}

/* An empty stand-in can be entered and left again, and so can a closed one by root. */
static bool can_be_left(const struct inquiry *inquiry, const char *folder)
{
    const struct sbx_mount *cover = cover_of(inquiry, folder);
    return sbx_file_kind(folder) == SBX_FILE_FOLDER &&
           (!cover || (sbx_equal(cover->path, folder) &&
                       (cover->kind != SBX_MOUNT_CLOSED || geteuid() == 0)));
}

/* Follows a path name by name, as the kernel does. Returns the first link, or folder left through
 * "..", that the sandbox does not find; else NULL. */
static const char *first_hidden_step(const struct inquiry *inquiry, const char *path,
                                     bool follows_last)
{
    struct sbx_arena *arena = inquiry->arena;
    const char *here = "/";
    for (int links = 0; *path && links < LINK_LIMIT;) {
        const char *name = sbx_copy_part(arena, path, strcspn(path, "/"));
        path += strlen(name);
        path += strspn(path, "/");
        if (sbx_equal(name, "..")) {
            if (!can_be_left(inquiry, here))
                return here;
            here = sbx_path_parent(arena, here);
        } else if (name[0] && !sbx_equal(name, ".")) {
            const char *next = sbx_path_join(arena, here, name);
            const char *target = NULL;
            struct sbx_error not_a_link;
            if ((!*path && !follows_last) || !sbx_link_read(arena, next, &target, &not_a_link)) {
                here = next;
                continue;
            }
            if (cover_of(inquiry, next))
                return next;
            here = sbx_path_is_absolute(target) ? "/" : here;
            path = *path ? sbx_format(arena, "%s/%s", target, path) : target;
            links++;
        }
    }
    return NULL;
}

/* The host's own files there are out of reach, but a new name works. */
static struct sbx_answer in_private_temp(const struct inquiry *inquiry,
                                         const struct sbx_mount *mount, const char *path)
{
    struct sbx_arena *arena = inquiry->arena;
    const char *folder = mount->source ? sbx_format(arena, "%s (--temp)", mount->source)
                                       : "an empty one that lasts one run";
    const char *because = sbx_format(arena, "the sandbox's %s is %s", mount->path, folder);
    const char *existing = sbx_nearest_existing(arena, path);
    if (sbx_equal(existing, mount->path))
        return (struct sbx_answer){.allowed = true, .because = because};
    if (sbx_file_kind(existing) != SBX_FILE_FOLDER)
        existing = sbx_path_parent(arena, existing);
    bool can_be_root = !sbx_equal(existing, mount->path) && !inquiry->policy->read_only;
    return (struct sbx_answer){
        .because = sbx_format(arena, "%s, so the host's files there are out of reach", because),
        .change = can_be_root
                      ? sbx_format(arena, "--write %s", sbx_shell_word(arena, existing, false))
                      : NULL,
    };
}

static struct sbx_answer in_own_devices(const char *path, bool removing)
{
    return (struct sbx_answer){.allowed = !removing && sbx_is_own_device(path),
                               .because = "the sandbox has a /dev of its own, with few devices"};
}

enum action {
    READING,
    WRITING,
    REMOVING,
};

static const char *landlock_guard(const struct inquiry *inquiry, const char *path)
{
    for (size_t i = 0; i < inquiry->plan.unreadable.count; i++) {
        const char *guarded = inquiry->plan.unreadable.items[i];
        if (sbx_path_is_within(path, guarded))
            return guarded;
    }
    return NULL;
}

/* The policy's answer stands where the mounts agree with it, since it names the rule. */
static struct sbx_answer by_mounts(const struct inquiry *inquiry, enum action action,
                                   const char *path, struct sbx_answer by_policy)
{
    struct sbx_arena *arena = inquiry->arena;
    const struct sbx_mount *mount = sbx_linux_plan_find(&inquiry->plan, path);
    if (!mount && sbx_path_is_within(path, "/dev"))
        return in_own_devices(path, action == REMOVING);
    if (!mount && sbx_path_is_within(path, "/proc") && action != REMOVING)
        return (struct sbx_answer){.unknown = true,
                                   .because = "the sandbox has a /proc of its own"};
    const struct sbx_mount *held = action == REMOVING ? mount_within(inquiry, path) : NULL;
    if (held && !by_policy.allowed && !(mount && mount->kind == SBX_MOUNT_PRIVATE))
        return by_policy;
    if (held)
        return refused(sbx_format(arena, "it must stay in place, since %s is a mount point (%s)",
                                  held->path, held->origin));
    if (mount && mount->kind == SBX_MOUNT_PRIVATE)
        return in_private_temp(inquiry, mount, path);

    bool allowed = mount && mount->kind == SBX_MOUNT_WRITABLE;
    if (action == READING)
        allowed = mount ? mount->kind < SBX_MOUNT_EMPTY : !landlock_guard(inquiry, path);
    if (allowed == by_policy.allowed)
        return by_policy;
    if (allowed && sbx_rules_find(inquiry->policy->deny_read, path))
        return (struct sbx_answer){
            .allowed = true,
            .because = sbx_format(arena, "%s, but only from the first launch at which it exists",
                                  by_policy.because)};
    return (struct sbx_answer){
        .allowed = allowed,
        .because =
            mount ? sbx_format(arena, "the mount on %s decides (%s)", mount->path, mount->origin)
                  : sbx_format(arena, "%s is unreadable", landlock_guard(inquiry, path))};
}

/* A root in which a placeholder cannot be made is read-only as a whole. */
static const char *missing_placeholder(const struct inquiry *inquiry, const char *path)
{
    const struct sbx_policy *policy = inquiry->policy;
    const struct sbx_rule *root = sbx_rules_find(policy->roots, path);
    for (size_t i = 0; root && i < policy->protected_paths.count; i++) {
        const char *name = policy->protected_paths.items[i].path;
        if (sbx_rules_find(policy->roots, name) == root && sbx_file_kind(name) == SBX_FILE_ABSENT &&
            !sbx_user_may_write(inquiry->arena, sbx_path_parent(inquiry->arena, name)))
            return sbx_format(inquiry->arena,
                              "its root is read-only, since no placeholder can be made for %s",
                              name);
    }
    return NULL;
}

static bool is_kept_by_sticky_bit(const char *folder, const char *path)
{
    struct stat outer;
    struct stat inner;
    uid_t user = geteuid();
    return user != 0 && stat(folder, &outer) == 0 && lstat(path, &inner) == 0 &&
           (outer.st_mode & S_ISVTX) && outer.st_uid != user && inner.st_uid != user;
}

/* Why the user could not do it even with no sandbox, or NULL. */
static const char *host_obstacle(const struct inquiry *inquiry, enum action action,
                                 const char *path)
{
    struct sbx_arena *arena = inquiry->arena;
    const char *asked = sbx_nearest_existing(arena, path);
    bool exists = sbx_equal(asked, path);
    enum sbx_file_kind kind = sbx_file_kind(asked);
    if (!exists && kind != SBX_FILE_FOLDER && kind != SBX_FILE_HIDDEN)
        return sbx_format(arena, "%s is not a folder", asked);
    int wanted = kind == SBX_FILE_FOLDER ? W_OK | X_OK : W_OK;
    if (action == READING) {
        wanted = exists ? R_OK : X_OK;
    } else if (action == REMOVING && exists) {
        asked = sbx_path_parent(arena, path);
        wanted = W_OK | X_OK;
        if (is_kept_by_sticky_bit(asked, path))
            return sbx_format(arena, "it is another user's, and %s has the sticky bit", asked);
    }
    if (faccessat(AT_FDCWD, asked, wanted, AT_EACCESS) != 0)
        return sbx_format(arena, "%s refuses it even without a sandbox: %s", asked,
                          strerror(errno));
    return action == READING ? NULL : missing_placeholder(inquiry, path);
}

static void correct(const struct inquiry *inquiry, enum action action, const char *typed,
                    const char *path, struct sbx_answer *answer)
{
    const char *hidden = first_hidden_step(inquiry, typed, action != REMOVING);
    if (hidden) {
        const struct sbx_mount *cover = cover_of(inquiry, hidden);
        const char *fault =
            cover ? sbx_format(inquiry->arena, "%s hides (%s)", cover->path, cover->origin)
                  : "is not a folder";
        *answer =
            refused(sbx_format(inquiry->arena, "the way to it passes %s, which %s", hidden, fault));
        return;
    }
    *answer = by_mounts(inquiry, action, path, *answer);
    const char *obstacle = answer->allowed ? host_obstacle(inquiry, action, path) : NULL;
    if (obstacle)
        *answer = refused(obstacle);
}

bool sbx_explain_native(struct sbx_arena *arena, const struct sbx_policy *policy, const char *typed,
                        struct sbx_explanation *explanation, struct sbx_error *err)
{
    (void)err;
    const struct inquiry inquiry = {arena, policy, sbx_linux_plan(arena, policy, NULL)};
    correct(&inquiry, READING, typed, explanation->target, &explanation->read);
    correct(&inquiry, WRITING, typed, explanation->target, &explanation->write);
    correct(&inquiry, REMOVING, typed, explanation->path, &explanation->remove);
    return true;
}
