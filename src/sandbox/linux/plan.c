#include "sandbox/linux/plan.h"

#include "base/child.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "policy/rules.h"
#include "policy/ruling.h"
#include "sandbox/linux/network/name_files.h"
#include "sandbox/linux/ssh_configs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SHARED_MEMORY "/dev/shm"

static const char *const temp_folders[] = {"/tmp", "/var/tmp", SHARED_MEMORY};

static const struct sbx_device harmless_devices[] = {
    {"/dev/null", "/dev/null"},
    {"/dev/zero", "/dev/zero"},
    {"/dev/full", "/dev/full"},
    {"/dev/random", "/dev/random"},
    {"/dev/urandom", "/dev/urandom"},
    {"/dev/tty", "/dev/tty"},
    {"/dev/fd", .target = "/proc/self/fd"},
    {"/dev/stdin", .target = "/proc/self/fd/0"},
    {"/dev/stdout", .target = "/proc/self/fd/1"},
    {"/dev/stderr", .target = "/proc/self/fd/2"},
    {"/dev/ptmx", .target = "pts/ptmx"},
};

struct planner {
    struct sbx_arena *arena;
    const struct sbx_policy *policy;
    struct sbx_strings temps;
    struct sbx_mounts wanted;
    bool has_broker;
    struct sbx_strings full_roots;
};

static void want(struct planner *planner, enum sbx_mount_kind kind, const char *path,
                 const char *origin)
{
    bool shows_host = kind == SBX_MOUNT_VISIBLE || kind == SBX_MOUNT_WRITABLE;
    SBX_APPEND(planner->arena, &planner->wanted,
               (struct sbx_mount){kind, path, shows_host ? path : NULL, origin});
}

static void want_temps(struct planner *planner, const char *store)
{
    for (size_t i = 0; i < SBX_COUNT(temp_folders); i++) {
        struct sbx_error ignored;
        const char *path;
        if (!sbx_path_resolve(planner->arena, temp_folders[i], &path, &ignored) ||
            sbx_file_kind(path) != SBX_FILE_FOLDER || sbx_strings_contain(planner->temps, path))
            continue;
        sbx_strings_add(planner->arena, &planner->temps, path);
        want(planner, SBX_MOUNT_PRIVATE, path, "default: the private temp folder");
        struct sbx_mount *mount = &planner->wanted.items[planner->wanted.count - 1];
        if (i == 0)
            mount->source = planner->policy->shared_temp;
        if (store && !mount->source && !sbx_equal(temp_folders[i], SHARED_MEMORY))
            mount->store = sbx_format(planner->arena, "%s/%zu", store, i);
    }
}

static bool is_below_temp(const struct planner *planner, const char *path)
{
    for (size_t i = 0; i < planner->temps.count; i++)
        if (sbx_path_is_within(path, planner->temps.items[i]) &&
            !sbx_equal(path, planner->temps.items[i]))
            return true;
    return false;
}

/* Landlock cannot guard credentials under a temp folder, so no folder that has some is shown. */
static bool show(struct planner *planner, const char *path, const char *origin)
{
    struct sbx_error ignored;
    if (!is_below_temp(planner, path) || !sbx_path_resolve(planner->arena, path, &path, &ignored) ||
        !is_below_temp(planner, path) || sbx_file_kind(path) == SBX_FILE_ABSENT ||
        sbx_file_kind(path) == SBX_FILE_HIDDEN ||
        sbx_rules_find(planner->policy->deny_read, path) ||
        sbx_rules_below(planner->policy->deny_read, path) ||
        (planner->policy->only_readable.count &&
         !sbx_rules_find(planner->policy->only_readable, path)))
        return false;
    want(planner, SBX_MOUNT_VISIBLE, path, origin);
    return true;
}

/* A program in a bin folder needs the folders beside it. */
static bool show_program_folder(struct planner *planner, const char *folder, const char *origin)
{
    return (sbx_equal(sbx_path_name(folder), "bin") &&
            show(planner, sbx_path_parent(planner->arena, folder), origin)) ||
           show(planner, folder, origin);
}

static void show_programs(struct planner *planner, struct sbx_strings env, const char *program)
{
    struct sbx_arena *arena = planner->arena;
    const char *search_path = sbx_environment_get(env, "PATH");
    struct sbx_strings folders = sbx_split(arena, search_path ? search_path : "", ':');
    for (size_t i = 0; i < folders.count; i++)
        show_program_folder(planner, folders.items[i], "default: a folder on PATH");

    struct sbx_error ignored;
    const char *workspace = planner->policy->workspace,
               *origin = "default: the command's own folder";
    const char *typed = program ? sbx_program_find(arena, program, env, workspace) : NULL;
    const char *folder, *target;
    if (!typed && program && strchr(program, '/'))
        typed = sbx_path_join(arena, workspace, program);
    if (!typed || !sbx_path_resolve(arena, sbx_path_parent(arena, typed), &folder, &ignored) ||
        !sbx_path_resolve(arena, typed, &target, &ignored))
        return;
    show_program_folder(planner, folder, origin);
    if (!show_program_folder(planner, sbx_path_parent(arena, target), origin))
        show(planner, target, origin);
}

static void show_what_temps_hide(struct planner *planner)
{
    const struct sbx_policy *policy = planner->policy;
    if (!sbx_rules_find(policy->roots, policy->workspace))
        want(planner, SBX_MOUNT_VISIBLE, policy->workspace, "default: the workspace");
    for (size_t i = 0; i < policy->repositories.count; i++) {
        const char *folder = policy->repositories.items[i];
        const char *work_tree = sbx_path_parent(planner->arena, folder);
        if (!sbx_path_is_within(policy->workspace, work_tree) ||
            !show(planner, work_tree, "default: the enclosing repository"))
            show(planner, folder, "default: a repository's git folder");
    }
    for (size_t i = 0; i < policy->allow_read.count; i++)
        show(planner, policy->allow_read.items[i].path, policy->allow_read.items[i].origin);
    for (size_t i = 0; i < policy->only_readable.count; i++)
        show(planner, policy->only_readable.items[i].path, "the permissions list it");
}

/* Landlock keeps new names out of a full root, so that the command can still delete there. It
 * cannot if rights pass down from a writable folder above. */
static bool stays_open_to_removal(const struct planner *planner, const char *path)
{
    if (!sbx_strings_contain(planner->full_roots, path))
        return false;
    for (size_t i = 0; i < planner->wanted.count; i++) {
        const struct sbx_mount *mount = &planner->wanted.items[i];
        if (mount->kind <= SBX_MOUNT_WRITABLE && !mount->is_full &&
            sbx_path_is_within(path, mount->path))
            return false;
    }
    return true;
}

static void want_protected(struct planner *planner, struct sbx_rule rule)
{
    if (stays_open_to_removal(planner, rule.path))
        return;
    struct stat status;
    int code = lstat(rule.path, &status) == 0 ? 0 : errno;
    bool is_dead = code == ENOTCONN || code == ESTALE || code == EHOSTDOWN || code == EIO;
    if (planner->has_broker && (code == ENOENT || code == ENOTDIR ||
                                sbx_strings_contain(planner->policy->watch.vetted, rule.path) ||
                                sbx_strings_contain(planner->policy->watch.loose, rule.path)))
        return;
    want(planner, is_dead ? SBX_MOUNT_DEAD : SBX_MOUNT_PROTECTED, rule.path, rule.origin);
}

static void want_unreadable(struct planner *planner, struct sbx_rule rule, const char *path)
{
    SBX_APPEND(planner->arena, &planner->wanted,
               (struct sbx_mount){rule.is_default ? SBX_MOUNT_EMPTY : SBX_MOUNT_CLOSED, path, NULL,
                                  rule.origin, rule.stand_in, rule.is_known_absent});
}

static void want_rules(struct planner *planner)
{
    const struct sbx_policy *policy = planner->policy;
    for (size_t i = 0; i < policy->roots.count; i++) {
        struct sbx_rule root = policy->roots.items[i];
        want(planner, SBX_MOUNT_WRITABLE, root.path, root.origin);
        planner->wanted.items[planner->wanted.count - 1].is_full =
            sbx_strings_contain(planner->full_roots, root.path);
    }
    if (policy->cache)
        want(planner, SBX_MOUNT_WRITABLE, policy->cache, "default: the workspace's cache");
    if (policy->shared_temp)
        want(planner, SBX_MOUNT_WRITABLE, policy->shared_temp, "the shared temp folder");
    for (size_t i = 0; i < policy->protected_paths.count; i++)
        want_protected(planner, policy->protected_paths.items[i]);
    for (size_t i = 0; i < policy->deny_read.count; i++)
        want_unreadable(planner, policy->deny_read.items[i], policy->deny_read.items[i].path);
}

static void want_for_tools(struct planner *planner)
{
    const struct sbx_loans *loans = &planner->policy->loans;
    if (loans->store.host)
        SBX_APPEND(planner->arena, &planner->wanted,
                   (struct sbx_mount){SBX_MOUNT_PRIVATE, loans->store.host, NULL,
                                      "default: the workspace's own pnpm store",
                                      .store = loans->store.own});
    struct sbx_rules copies = sbx_ssh_configs(planner->arena, planner->policy);
    for (size_t i = 0; i < copies.count; i++)
        SBX_APPEND(planner->arena, &planner->wanted,
                   (struct sbx_mount){SBX_MOUNT_COPY, copies.items[i].path, NULL,
                                      copies.items[i].origin, copies.items[i].stand_in});
}

/* An alias that no command can write needs no mount. */
static void protect_aliases(struct planner *planner, struct sbx_host_mounts mounts,
                            const char *path)
{
    const struct sbx_policy *policy = planner->policy;
    struct sbx_strings aliases = sbx_mount_aliases(planner->arena, mounts, path);
    for (size_t i = 0; i < aliases.count; i++) {
        const char *alias = aliases.items[i];
        bool is_writable = sbx_policy_ruling(policy, alias, SBX_ACTION_WRITE).allowed;
        if (is_writable && sbx_file_kind(path) != SBX_FILE_ABSENT &&
            sbx_file_kind(alias) != SBX_FILE_ABSENT && !sbx_rules_exact(policy->roots, path))
            want(planner, SBX_MOUNT_PROTECTED, alias,
                 sbx_format(planner->arena, "default: a second mount of %s", path));
    }
}

static void want_aliases(struct planner *planner, struct sbx_host_mounts mounts)
{
    const struct sbx_policy *policy = planner->policy;
    for (size_t i = 0; i < policy->protected_paths.count; i++)
        protect_aliases(planner, mounts, policy->protected_paths.items[i].path);
    /* One that holds a writable folder, as the folder of all caches does, has other rules in it. */
    for (size_t i = 0; i < policy->watch.outside.count; i++)
        if (!policy->cache || !sbx_path_is_within(policy->cache, policy->watch.outside.items[i]))
            protect_aliases(planner, mounts, policy->watch.outside.items[i]);
    for (size_t i = 0; i < policy->deny_read.count; i++) {
        struct sbx_rule rule = policy->deny_read.items[i];
        struct sbx_strings aliases = sbx_mount_aliases(planner->arena, mounts, rule.path);
        for (size_t k = 0; k < aliases.count; k++)
            want_unreadable(planner, rule, aliases.items[k]);
    }
}

static int compare_mounts(const void *left, const void *right)
{
    const struct sbx_mount *a = left, *b = right;
    int order = sbx_path_order(a->path, b->path);
    return order ? order : (int)a->kind - (int)b->kind;
}

/* `outer` is the mount that it would lie on, or NULL. */
static bool has_effect(const struct sbx_mount *mount, const struct sbx_mount *outer)
{
    if (outer && outer->kind >= SBX_MOUNT_EMPTY)
        return false;
    bool is_hidden = outer && outer->kind == SBX_MOUNT_PRIVATE;
    if (mount->kind == SBX_MOUNT_VISIBLE)
        return is_hidden;
    return mount->kind < SBX_MOUNT_PROTECTED || !is_hidden;
}

static void pin_between(struct sbx_arena *arena, struct sbx_rules *pins, const char *outer,
                        const char *path)
{
    for (path = sbx_path_parent(arena, path); strlen(path) > strlen(outer);
         path = sbx_path_parent(arena, path))
        SBX_APPEND(arena, pins, (struct sbx_rule){path, "", true});
}

/* The sandbox's own /proc and /dev lack the host's processes and most of its devices. There is
 * nothing to hide, and nothing to mount a mask on. */
static bool is_only_on_host(const struct sbx_plan *plan, const char *path)
{
    if (sbx_starts_with(path, "/proc/"))
        return strspn(path + strlen("/proc/"), "0123456789") > 0;
    if (!sbx_starts_with(path, "/dev/"))
        return false;
    for (size_t i = 0; i < plan->devices.count; i++)
        if (sbx_equal(path, plan->devices.items[i].path))
            return false;
    return !sbx_equal(path, "/dev/pts") && !sbx_equal(path, "/dev/pts/ptmx");
}

static void choose_mounts(struct planner *planner, struct sbx_plan *plan)
{
    struct sbx_arena *arena = planner->arena;
    struct sbx_rules pins = {0};
    const struct sbx_mount **stack = sbx_alloc(arena, planner->wanted.count, sizeof(void *));
    size_t depth = 0;
    for (size_t i = 0; i < planner->wanted.count; i++) {
        const struct sbx_mount *mount = &planner->wanted.items[i];
        while (depth && !sbx_path_is_within(mount->path, stack[depth - 1]->path))
            depth--;
        const struct sbx_mount *outer = depth ? stack[depth - 1] : NULL;
        if (!has_effect(mount, outer))
            continue;
        if (mount->kind >= SBX_MOUNT_EMPTY) {
            if (!outer && is_only_on_host(plan, mount->path))
                continue;
            enum sbx_file_kind kind =
                mount->is_known_absent ? SBX_FILE_ABSENT : sbx_file_kind(mount->path);
            if (!outer)
                sbx_strings_add(arena, &plan->unreadable, mount->path);
            if (kind == SBX_FILE_ABSENT || kind == SBX_FILE_HIDDEN)
                continue;
        }
        if (outer && outer->kind == SBX_MOUNT_WRITABLE)
            pin_between(arena, &pins, outer->path, mount->path);
        SBX_APPEND(arena, &plan->mounts, *mount);
        stack[depth++] = mount;
    }
    sbx_rules_settle(&pins);
    for (size_t i = 0; i < pins.count; i++)
        sbx_strings_add(arena, &plan->pins, pins.items[i].path);
}

static struct sbx_devices choose_devices(struct sbx_arena *arena, const char *terminal)
{
    struct sbx_devices devices = {0};
    for (size_t i = 0; i < SBX_COUNT(harmless_devices); i++)
        SBX_APPEND(arena, &devices, harmless_devices[i]);
    /* ttyname finds the caller's terminal under this name. */
    if (terminal)
        SBX_APPEND(arena, &devices, (struct sbx_device){"/dev/console", terminal});
    return devices;
}

static void choose_name_files(struct sbx_arena *arena, struct sbx_plan *plan)
{
    struct sbx_rules files = sbx_name_files(arena, plan->policy->openings.hosts);
    for (size_t i = 0; i < files.count; i++) {
        struct sbx_rule file = files.items[i];
        if (!sbx_plan_find(plan, file.path))
            SBX_APPEND(
                arena, &plan->name_files,
                (struct sbx_mount){SBX_MOUNT_EMPTY, file.path, NULL, file.origin, file.stand_in});
    }
}

/* A file that --write names has no names below it to guard. */
static void mark_watched(const struct sbx_plan *plan)
{
    const struct sbx_policy *policy = plan->policy;
    for (size_t i = 0; i < plan->mounts.count; i++) {
        struct sbx_mount *mount = &plan->mounts.items[i];
        mount->is_watched =
            sbx_equal(mount->source, policy->shared_temp) ||
            (mount->kind == SBX_MOUNT_WRITABLE && sbx_rules_exact(policy->roots, mount->path) &&
             sbx_file_kind(mount->path) != SBX_FILE_REGULAR);
    }
}

static struct sbx_strings choose_held(struct sbx_arena *arena, const struct sbx_policy *policy)
{
    struct sbx_strings held = {0};
    struct sbx_error ignored;
    const char *config = sbx_env_get(arena, "XDG_CONFIG_HOME");
    if (policy->homes.count && !sbx_path_is_root(policy->homes.items[0]))
        sbx_strings_add(arena, &held, policy->homes.items[0]);
    if (config && sbx_path_is_absolute(config) &&
        sbx_path_resolve(arena, config, &config, &ignored) && !sbx_within_any(held, config) &&
        !sbx_path_is_root(config))
        sbx_strings_add(arena, &held, config);
    return held;
}

/* The host's is read-only, and its sockets are refused. */
static void choose_runtime(struct sbx_arena *arena, struct sbx_plan *plan, struct sbx_strings env)
{
    const char *given = sbx_environment_get(env, "XDG_RUNTIME_DIR"),
               *own = SHARED_MEMORY "/runtime";
    const struct sbx_mount *mount = sbx_plan_find(plan, own);
    bool is_users = sbx_environment_get(plan->policy->variables.set, "XDG_RUNTIME_DIR") ||
                    (given && sbx_is_open_in_root(plan->policy, given));
    if (given && !is_users && mount && mount->kind == SBX_MOUNT_PRIVATE) {
        plan->runtime = own;
        plan->hosts_runtime = sbx_copy(arena, given); /* init wipes sbx's own variables */
    }
}

struct sbx_plan sbx_plan_make(struct sbx_arena *arena, struct sbx_plan_inputs inputs)
{
    if (inputs.has_broker)
        inputs.policy = sbx_policy_brokered(arena, inputs.policy);
    struct planner planner = {arena, inputs.policy, .has_broker = inputs.has_broker,
                              .full_roots = inputs.full_roots};
    struct sbx_plan plan = {.policy = inputs.policy,
                            .devices = choose_devices(arena, inputs.terminal),
                            .temp = inputs.policy->shared_temp,
                            .has_broker = inputs.has_broker,
                            .host_mounts = inputs.host_mounts};
    want_temps(&planner, inputs.temp_store);
    want_rules(&planner);
    want_for_tools(&planner);
    want_aliases(&planner, plan.host_mounts);
    show_what_temps_hide(&planner);
    show_programs(&planner, inputs.env, inputs.program);
    if (planner.wanted.count)
        qsort(planner.wanted.items, planner.wanted.count, sizeof *planner.wanted.items,
              compare_mounts);
    choose_mounts(&planner, &plan);
    mark_watched(&plan);
    if (inputs.has_broker && !inputs.policy->network)
        choose_name_files(arena, &plan);
    plan.held = choose_held(arena, plan.policy);
    choose_runtime(arena, &plan, inputs.env);
    /* The workspace may be /tmp itself. */
    for (size_t i = 0; !plan.temp && i < planner.temps.count; i++) {
        const struct sbx_mount *mount = sbx_plan_find(&plan, planner.temps.items[i]);
        if (mount && mount->kind == SBX_MOUNT_PRIVATE)
            plan.temp = mount->path;
    }
    if (!plan.temp)
        plan.temp = temp_folders[0];
    return plan;
}

void sbx_plan_mask(struct sbx_arena *arena, struct sbx_plan *plan, const char *file)
{
    struct sbx_mount mask = {SBX_MOUNT_EMPTY, file, .origin = "default: sbx's own state"};
    if (has_effect(&mask, sbx_plan_find(plan, file)))
        SBX_APPEND(arena, &plan->mounts, mask);
    /* The shared temp folder shows a second time, as /tmp. */
    const struct sbx_mount *temp = sbx_plan_find(plan, temp_folders[0]);
    if (temp && temp->kind == SBX_MOUNT_PRIVATE && temp->source &&
        sbx_path_is_within(file, temp->source)) {
        mask.path = sbx_format(arena, "%s%s", temp->path, file + strlen(temp->source));
        SBX_APPEND(arena, &plan->mounts, mask);
    }
}

const struct sbx_mount *sbx_plan_find(const struct sbx_plan *plan, const char *path)
{
    for (size_t i = plan->mounts.count; i-- > 0;)
        if (sbx_path_is_within(path, plan->mounts.items[i].path))
            return &plan->mounts.items[i];
    return NULL;
}

bool sbx_plan_watches_below(const struct sbx_plan *plan, const char *folder)
{
    for (size_t i = 0; i < plan->mounts.count; i++)
        if (plan->mounts.items[i].is_watched &&
            sbx_path_is_within(plan->mounts.items[i].path, folder))
            return true;
    return false;
}
