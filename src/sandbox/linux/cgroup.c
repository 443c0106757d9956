#include "sandbox/linux/cgroup.h"

#include "base/file.h"
#include "base/linux/fd.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX "sbx-run-" /* then sbx's process id */
#define LARGEST_FILE (16 << 20)

/* None if it cannot be read. */
static struct sbx_strings lines_of(struct sbx_arena *arena, const char *folder, const char *file)
{
    struct sbx_buffer text;
    struct sbx_error ignored;
    bool is_read =
        sbx_file_read(arena, sbx_path_join(arena, folder, file), LARGEST_FILE, &text, &ignored);
    return sbx_split(arena, is_read && text.size ? text.data : "", '\n');
}

static bool lists(struct sbx_arena *arena, const char *list, char separator, const char *word)
{
    return sbx_strings_contain(sbx_split(arena, list, separator), word);
}

/* From lines such as "4:cpu,memory:/a". With no controller, that of version 2. */
static const char *own_group(struct sbx_arena *arena, const char *controller)
{
    struct sbx_strings lines = lines_of(arena, "/proc/self", "cgroup");
    for (size_t i = 0; i < lines.count; i++) {
        const char *start = strchr(lines.items[i], ':');
        const char *end = start ? strchr(++start, ':') : NULL;
        if (!end)
            continue;
        const char *names = sbx_copy_part(arena, start, (size_t)(end - start));
        if (controller ? lists(arena, names, ',', controller) : !*names)
            return end + 1;
    }
    return NULL;
}

bool sbx_cgroup_is_version_1(struct sbx_arena *arena, const char *controller)
{
    return own_group(arena, controller);
}

/* Where sbx's own group shows, and the mount that it is in. The last mount is the topmost. */
static const char *own_folder(struct sbx_arena *arena, const char *controller, const char **top)
{
    enum {
        ROOT = 3,
        PLACE,
    };
    const char *own = own_group(arena, controller);
    struct sbx_strings lines = lines_of(arena, "/proc/self", "mountinfo");
    for (size_t i = lines.count; own && !strstr(own, "/..") && i-- > 0;) {
        struct sbx_strings fields = sbx_split(arena, lines.items[i], ' ');
        if (!strstr(lines.items[i], controller ? " - cgroup " : " - cgroup2 ") ||
            fields.count <= PLACE || !sbx_path_is_within(own, fields.items[ROOT]) ||
            (controller && !lists(arena, fields.items[fields.count - 1], ',', controller)))
            continue;
        const char *tail = own + strlen(fields.items[ROOT]);
        *top = fields.items[PLACE];
        return sbx_path_join(arena, *top, tail + (*tail == '/'));
    }
    return NULL;
}

static bool lists_all(struct sbx_arena *arena, const char *folder, const char *file,
                      struct sbx_strings controllers)
{
    struct sbx_strings lines = lines_of(arena, folder, file);
    for (size_t i = 0; i < controllers.count; i++)
        if (!lines.count || !lists(arena, lines.items[0], ' ', controllers.items[i]))
            return false;
    return true;
}

/* A tree is delegated with its controllers off. Below a group that has processes the kernel would
 * allow only threads; the machine's top group, which has no type, is the exception. */
static bool starts_to_pass_on(struct sbx_arena *arena, const char *folder,
                              struct sbx_strings controllers)
{
    if (lines_of(arena, folder, "cgroup.type").count &&
        lines_of(arena, folder, "cgroup.procs").count)
        return false;
    struct sbx_error ignored;
    const char *path = sbx_path_join(arena, folder, "cgroup.subtree_control");
    const char *text = sbx_format(arena, "+%s", sbx_join(arena, controllers, " +"));
    return sbx_file_kind(path) == SBX_FILE_REGULAR &&
           sbx_file_write(path, text, strlen(text), &ignored);
}

/* Only its own processes keep a delegated group from serving, and the user can move those. */
static void advise_on_own_group(struct sbx_arena *arena, const struct sbx_cgroup *group,
                                struct sbx_strings controllers, struct sbx_error *err)
{
    const char *own = group->left.count ? group->left.items[0] : NULL;
    if (own && lists_all(arena, own, "cgroup.controllers", controllers) &&
        sbx_user_may_write(arena, own))
        sbx_advise(err, NULL,
                   "A group that has processes cannot limit one below it. Move sbx's shell and the "
                   "others to a new group below %s.",
                   own);
}

/* The kernel removes no group that has a process. */
static void remove_abandoned(struct sbx_arena *arena, const char *parent)
{
    struct sbx_entries entries = {0};
    struct sbx_error ignored;
    sbx_folder_list(arena, parent, &entries, &ignored);
    for (size_t i = 0; i < entries.count; i++) {
        const char *name = entries.items[i].name;
        long owner = sbx_starts_with(name, PREFIX) ? strtol(name + strlen(PREFIX), NULL, 10) : 0;
        if (owner > 0 && kill((pid_t)owner, 0) != 0 && errno == ESRCH)
            rmdir(sbx_path_join(arena, parent, name));
    }
}

static void remove_group(void *folder)
{
    rmdir(folder);
}

const struct sbx_cgroup *sbx_cgroup_make(struct sbx_arena *arena, struct sbx_strings controllers,
                                         struct sbx_error *err)
{
    struct sbx_cgroup *group = sbx_alloc(arena, 1, sizeof *group);
    group->is_version_1 = sbx_cgroup_is_version_1(arena, controllers.items[0]);
    const char *top = NULL;
    const char *parent = own_folder(arena, group->is_version_1 ? controllers.items[0] : NULL, &top);
    while (parent && !group->is_version_1 &&
           !lists_all(arena, parent, "cgroup.subtree_control", controllers) &&
           !starts_to_pass_on(arena, parent, controllers)) {
        sbx_strings_add(arena, &group->left, parent);
        parent = sbx_equal(parent, top) ? NULL : sbx_path_parent(arena, parent);
    }
    if (!parent) {
        sbx_fail(err, "no control group in sight hands out the controller for %s",
                 sbx_join(arena, controllers, " and "));
        advise_on_own_group(arena, group, controllers, err);
        return NULL;
    }
    remove_abandoned(arena, parent);
    char *folder = sbx_format(arena, "%s/" PREFIX "%d-XXXXXX", parent, getpid());
    if (!mkdtemp(folder)) {
        sbx_fail_native(err, errno, "cannot make a control group in %s", parent);
        advise_on_own_group(arena, group, controllers, err);
        return NULL;
    }
    group->folder = sbx_defer(arena, remove_group, folder);
    const char *entrance = sbx_path_join(arena, folder, "cgroup.procs");
    group->entrance = sbx_fd_keep(arena, open(entrance, O_WRONLY | O_CLOEXEC));
    if (group->entrance >= 0)
        return group;
    sbx_fail_native(err, errno, "cannot open %s", entrance);
    return NULL;
}

/* "max", like a file that is not there, is no limit. */
static uint64_t limit_in(struct sbx_arena *arena, const char *folder, const char *file)
{
    struct sbx_strings lines = lines_of(arena, folder, file);
    return !lines.count || sbx_equal(lines.items[0], "max") ? UINT64_MAX
                                                            : strtoull(lines.items[0], NULL, 10);
}

bool sbx_cgroup_limit(struct sbx_arena *arena, const struct sbx_cgroup *group, const char *file,
                      uint64_t most, struct sbx_error *err)
{
    for (size_t i = 0; i < group->left.count; i++) {
        uint64_t theirs = limit_in(arena, group->left.items[i], file);
        most = theirs < most ? theirs : most;
    }
    if (most == UINT64_MAX)
        return true;
    const char *path = sbx_path_join(arena, group->folder, file);
    const char *text = sbx_format(arena, "%" PRIu64, most);
    return sbx_file_write(path, text, strlen(text), err) &&
           (limit_in(arena, group->folder, file) == most ||
            sbx_fail(err, "%s was not %s when read back", path, text));
}

bool sbx_cgroup_has(struct sbx_arena *arena, const struct sbx_cgroup *group, const char *file)
{
    return sbx_file_kind(sbx_path_join(arena, group->folder, file)) == SBX_FILE_REGULAR;
}

uint64_t sbx_cgroup_count(struct sbx_arena *arena, const struct sbx_cgroup *group, const char *file,
                          const char *key)
{
    struct sbx_strings lines = lines_of(arena, group->folder, file);
    for (size_t i = 0; i < lines.count; i++) {
        struct sbx_strings words = sbx_split(arena, lines.items[i], ' ');
        if (words.count == 2 && sbx_equal(words.items[0], key))
            return strtoull(words.items[1], NULL, 10);
    }
    return 0;
}
