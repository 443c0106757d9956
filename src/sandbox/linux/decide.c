/* On Linux the mounts decide, then the broker, and then the ordinary permissions. */
#include "sandbox/decide.h"

#include "base/file.h"
#include "base/path.h"
#include "sandbox/linux/broker/names.h"
#include "sandbox/linux/support.h"
#include "sandbox/question.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LINK_LIMIT = 40 /* the kernel's */
};

static const struct sbx_mount *mount_within(const struct sbx_plan *plan, const char *folder)
{
    for (size_t i = 0; i < plan->mounts.count; i++)
        if (sbx_path_is_within(plan->mounts.items[i].path, folder))
            return &plan->mounts.items[i];
    return NULL;
}

/* The mount that keeps the host's entry at `path` out of sight, or NULL. */
static const struct sbx_mount *cover_of(const struct sbx_plan *plan, const char *path)
{
    const struct sbx_mount *mount = sbx_plan_find(plan, path);
    if (mount && mount->kind == SBX_MOUNT_PRIVATE)
        return mount_within(plan, path) ? NULL : mount;
    return mount && mount->kind >= SBX_MOUNT_EMPTY ? mount : NULL;
}

/* An empty stand-in can be entered and left again, and so can a closed one by root. */
static bool can_be_left(const struct sbx_plan *plan, const char *folder)
{
    const struct sbx_mount *cover = cover_of(plan, folder);
    return sbx_file_kind(folder) == SBX_FILE_FOLDER &&
           (!cover || (sbx_equal(cover->path, folder) &&
                       (cover->kind != SBX_MOUNT_CLOSED || geteuid() == 0)));
}

/* Follows a path name by name, as the kernel does. Returns the first link, or folder left through
 * "..", that the sandbox does not find; else NULL. */
static const char *first_hidden_step(struct sbx_arena *arena, const struct sbx_plan *plan,
                                     const char *path, bool follows_last)
{
    const char *here = "/";
    for (int links = 0; *path && links < LINK_LIMIT;) {
        const char *name = sbx_copy_part(arena, path, strcspn(path, "/"));
        path += strlen(name);
        path += strspn(path, "/");
        if (sbx_equal(name, "..")) {
            if (!can_be_left(plan, here))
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
            if (cover_of(plan, next))
                return next;
            here = sbx_path_is_absolute(target) ? "/" : here;
            path = *path ? sbx_format(arena, "%s/%s", target, path) : target;
            links++;
        }
    }
    return NULL;
}

static void by_mount(struct sbx_decision *decision, bool allowed, enum sbx_reason reason,
                     const struct sbx_mount *mount)
{
    sbx_overrule(decision, allowed, reason, mount->path);
    decision->origin = mount->origin;
}

/* The host's own files there are out of reach, but a new name works. */
static void in_private_temp(struct sbx_arena *arena, const struct sbx_plan *plan,
                            const struct sbx_mount *mount, struct sbx_decision *decision)
{
    const char *existing = sbx_nearest_existing(arena, decision->path);
    sbx_overrule(decision, sbx_equal(existing, mount->path), SBX_REASON_PRIVATE_TEMP, mount->path);
    decision->origin = mount->source;
    if (sbx_file_kind(existing) != SBX_FILE_FOLDER)
        existing = sbx_path_parent(arena, existing);
    if (!sbx_equal(existing, mount->path) && !plan->policy->read_only)
        decision->detail = existing;
}

static bool is_in_own_dev(const struct sbx_plan *plan, const char *path, enum sbx_action action)
{
    bool is_there = sbx_equal(path, "/dev/pts/ptmx");
    for (size_t i = 0; i < plan->devices.count; i++)
        is_there |= sbx_equal(path, plan->devices.items[i].path);
    if (action == SBX_ACTION_READ)
        return is_there || sbx_equal(path, "/dev") || sbx_equal(path, "/dev/pts");
    return is_there && action == SBX_ACTION_WRITE;
}

static const char *landlock_guard(const struct sbx_plan *plan, const char *path)
{
    for (size_t i = 0; i < plan->unreadable.count; i++)
        if (sbx_path_is_within(path, plan->unreadable.items[i]))
            return plan->unreadable.items[i];
    return NULL;
}

/* The policy's reason stands where the mounts agree with it, since it names the rule. */
static void by_host_mount(const struct sbx_plan *plan, const struct sbx_mount *mount,
                          enum sbx_action action, struct sbx_decision *decision)
{
    bool allowed = mount && mount->kind == SBX_MOUNT_WRITABLE;
    if (action == SBX_ACTION_READ)
        allowed = mount ? mount->kind < SBX_MOUNT_EMPTY : !landlock_guard(plan, decision->path);
    if (allowed == decision->allowed)
        return;
    if (decision->ruling.ground == SBX_GROUND_UNREADABLE)
        sbx_overrule(decision, allowed, SBX_REASON_NOT_YET_HIDDEN, NULL);
    else if (mount)
        by_mount(decision, allowed, SBX_REASON_MOUNT, mount);
    else
        sbx_overrule(decision, allowed, SBX_REASON_LANDLOCK, landlock_guard(plan, decision->path));
}

static void by_mounts(struct sbx_arena *arena, const struct sbx_plan *plan, enum sbx_action action,
                      struct sbx_decision *decision)
{
    const char *path = decision->path;
    const struct sbx_mount *mount = sbx_plan_find(plan, path);
    const struct sbx_mount *held = action == SBX_ACTION_REMOVE ? mount_within(plan, path) : NULL;
    bool is_private = mount && mount->kind == SBX_MOUNT_PRIVATE;
    if (!mount && sbx_path_is_within(path, "/dev")) {
        sbx_overrule(decision, is_in_own_dev(plan, path, action), SBX_REASON_OWN_DEVICES, NULL);
    } else if (!mount && sbx_path_is_within(path, "/proc") && action != SBX_ACTION_REMOVE) {
        sbx_overrule(decision, false, SBX_REASON_OWN_PROC, NULL);
        decision->unknown = true;
    } else if (held) {
        if (decision->allowed || is_private)
            by_mount(decision, false, SBX_REASON_HOLDS_MOUNT, held);
    } else if (is_private && sbx_equal(mount->path, plan->policy->loans.store.host)) {
        by_mount(decision, true, SBX_REASON_MOUNT, mount);
    } else if (is_private) {
        in_private_temp(arena, plan, mount, decision);
    } else {
        by_host_mount(plan, mount, action, decision);
    }
}

/* In a repository that the command makes, or a part that one has not got yet. */
static void by_git_rules(struct sbx_arena *arena, const struct sbx_plan *plan, const char *root,
                         struct sbx_decision *decision)
{
    const char *path = decision->path, *part = sbx_steering_part(arena, root, path);
    struct sbx_strings lifted = plan->policy->watch.lifted;
    if (!part || sbx_strings_contain(lifted, part) || sbx_strings_contain(lifted, path))
        return;
    if (!sbx_equal(sbx_path_name(part), "hooks"))
        sbx_overrule(decision, true, SBX_REASON_VETTED, NULL);
    else if (!sbx_equal(part, path) && !sbx_ends_with(path, ".sample"))
        sbx_overrule(decision, false, SBX_REASON_NEW_HOOK, NULL);
}

/* For a change that the mounts allow. `asked` is the decision before they had their say. */
static void by_broker(struct sbx_arena *arena, const struct sbx_plan *plan, enum sbx_action action,
                      struct sbx_decision asked, struct sbx_decision *decision)
{
    struct sbx_standing standing = sbx_names_find(arena, plan->names, decision->path);
    bool is_refused =
        standing.zone == SBX_ZONE_CLOSED ||
        (action == SBX_ACTION_REMOVE
             ? standing.is_pinned
             : standing.is_program && sbx_file_kind(decision->path) != SBX_FILE_FOLDER);
    decision->ruling.swept = NULL;
    if (is_refused && !asked.allowed)
        *decision = asked;
    else if (is_refused)
        sbx_overrule(decision, false, SBX_REASON_GUARDED_NAME, asked.ruling.swept);
    else if (standing.is_vetted)
        sbx_overrule(decision, true, SBX_REASON_VETTED, NULL);
    else if (standing.zone == SBX_ZONE_ROOT && action == SBX_ACTION_WRITE)
        by_git_rules(arena, plan, standing.mount->path, decision);
}

static bool is_kept_by_sticky_bit(const char *folder, const char *path)
{
    struct stat outer;
    struct stat inner;
    uid_t user = geteuid();
    return user != 0 && stat(folder, &outer) == 0 && lstat(path, &inner) == 0 &&
           (outer.st_mode & S_ISVTX) && outer.st_uid != user && inner.st_uid != user;
}

/* Refuses what the user could not do even with no sandbox. */
static void by_permissions(struct sbx_arena *arena, enum sbx_action action,
                           struct sbx_decision *decision)
{
    const char *path = decision->path, *asked = sbx_nearest_existing(arena, path);
    bool exists = sbx_equal(asked, path), is_removal = action == SBX_ACTION_REMOVE && exists;
    enum sbx_file_kind kind = sbx_file_kind(asked);
    int wanted = kind == SBX_FILE_FOLDER || is_removal ? W_OK | X_OK : W_OK;
    if (action == SBX_ACTION_READ)
        wanted = exists ? R_OK : X_OK;
    if (is_removal)
        asked = sbx_path_parent(arena, path);

    if (!exists && kind != SBX_FILE_FOLDER && kind != SBX_FILE_HIDDEN) {
        sbx_overrule(decision, false, SBX_REASON_NOT_A_FOLDER, asked);
    } else if (is_removal && is_kept_by_sticky_bit(asked, path)) {
        sbx_overrule(decision, false, SBX_REASON_STICKY_BIT, asked);
    } else if (faccessat(AT_FDCWD, asked, wanted, AT_EACCESS) != 0) {
        decision->detail = sbx_copy(arena, strerror(errno));
        sbx_overrule(decision, false, SBX_REASON_PERMISSIONS, asked);
    }
}

static bool is_device(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode));
}

/* A plan that was made with nothing reserved may name a placeholder that cannot be made. A run
 * would make that whole root read-only. */
static void by_placeholders(struct sbx_arena *arena, const struct sbx_policy *policy,
                            struct sbx_decision *decision)
{
    const struct sbx_rule *root = sbx_rules_find(policy->roots, decision->path);
    for (size_t i = 0; root && decision->allowed && i < policy->protected_paths.count; i++) {
        const char *name = policy->protected_paths.items[i].path;
        const char *parent = sbx_path_parent(arena, name);
        if (sbx_rules_find(policy->roots, name) == root && sbx_file_kind(name) == SBX_FILE_ABSENT &&
            (sbx_file_kind(parent) != SBX_FILE_FOLDER ||
             faccessat(AT_FDCWD, parent, W_OK, AT_EACCESS) != 0))
            sbx_overrule(decision, false, SBX_REASON_NO_PLACEHOLDER, name);
    }
}

static bool can_be_made(struct sbx_arena *arena, const char *folder, struct sbx_error *err)
{
    const char *existing = sbx_nearest_existing(arena, folder);
    bool is_folder = sbx_file_kind(existing) == SBX_FILE_FOLDER;
    return (is_folder && (sbx_equal(existing, folder) || sbx_user_may_write(arena, existing))) ||
           sbx_fail_native(err, is_folder ? EACCES : ENOTDIR, "cannot make the folder %s", folder);
}

const struct sbx_plan *sbx_plan_preview(struct sbx_arena *arena, const struct sbx_policy *policy,
                                        struct sbx_error *err)
{
    if (policy->shared_temp && !can_be_made(arena, policy->shared_temp, err))
        return NULL;
    struct sbx_plan *plan = sbx_alloc(arena, 1, sizeof *plan);
    *plan =
        sbx_plan_make(arena, (struct sbx_plan_inputs){policy, sbx_policy_environment(arena, policy),
                                                      .has_broker = !sbx_broker_obstacle(arena),
                                                      .host_mounts = sbx_host_mounts_read(arena)});
    if (plan->has_broker)
        plan->names = sbx_names_make(arena, plan);
    return plan;
}

struct sbx_decision sbx_decide(struct sbx_arena *arena, const struct sbx_plan *plan,
                               const char *path, enum sbx_action action)
{
    struct sbx_decision decision;
    if (!sbx_decide_by_policy(arena, plan->policy, path, action, &decision))
        return decision;
    const char *step = first_hidden_step(arena, plan, path, action != SBX_ACTION_REMOVE);
    if (step) {
        const struct sbx_mount *cover = cover_of(plan, step);
        if (cover)
            by_mount(&decision, false, SBX_REASON_STEP_HIDDEN, cover);
        else
            sbx_overrule(&decision, false, SBX_REASON_STEP_NO_FOLDER, NULL);
        decision.detail = step;
        return decision;
    }
    struct sbx_decision asked = decision;
    by_mounts(arena, plan, action, &decision);
    if (plan->has_broker && decision.allowed && action != SBX_ACTION_READ)
        by_broker(arena, plan, action, asked, &decision);
    if (!decision.allowed || decision.reason == SBX_REASON_OWN_DEVICES)
        return decision;
    if (action != SBX_ACTION_REMOVE && is_device(decision.path))
        sbx_overrule(&decision, false, SBX_REASON_DEVICE_ELSEWHERE, NULL);
    else
        by_permissions(arena, action, &decision);
    if (action != SBX_ACTION_READ && !plan->has_broker)
        by_placeholders(arena, plan->policy, &decision);
    return decision;
}
