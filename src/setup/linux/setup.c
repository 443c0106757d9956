/* The one thing to set up on Linux: a profile, where AppArmor restricts user namespaces. */
#include "setup/setup.h"

#include "base/file.h"
#include "base/path.h"
#include "base/system.h"
#include "sandbox/linux/obstacle.h"
#include "sandbox/linux/support.h"
#include "setup/linux/apparmor.h"
#include "setup/linux/profile.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONGEST_PROFILE 65536

static struct sbx_setup_item look_at_file(struct sbx_arena *arena, const char *program)
{
    const char *file = sbx_apparmor_file(arena, sbx_profile_name(arena, program));
    struct sbx_setup_item item = {
        .id = "apparmor.file",
        .title = sbx_format(arena, "the AppArmor profile %s, for %s", file, program)};
    struct sbx_buffer text;
    struct sbx_error why;
    if (!sbx_file_read(arena, file, LONGEST_PROFILE, &text, &why)) {
        item.status = why.code == ENOENT ? SBX_ITEM_MISSING : SBX_ITEM_WRONG;
        item.detail = sbx_copy(arena, why.message);
    } else if (!sbx_equal(text.data, sbx_profile_text(arena, program))) {
        item.status = SBX_ITEM_WRONG;
        item.detail = "it is not what sbx writes";
    }
    return item;
}

static struct sbx_setup_item look_at_kernel(struct sbx_arena *arena, const char *program)
{
    const char *name = sbx_profile_name(arena, program), *label;
    struct sbx_setup_item item = {.id = "apparmor.loaded",
                                  .title = sbx_format(arena, "the profile %s in the kernel", name)};
    struct sbx_error why;
    if (!sbx_apparmor_label_at_start(arena, program, &label, &why)) {
        item.status = SBX_ITEM_UNKNOWN;
        item.detail = sbx_copy(arena, why.message);
    } else if (!label || !sbx_starts_with(label, name)) {
        item.status = SBX_ITEM_MISSING;
        item.detail = sbx_format(arena, "sbx starts as \"%s\"", label ? label : "unconfined");
    }
    return item;
}

/* The names of sbx's profiles whose program is gone, and so cannot remove its own. */
static struct sbx_strings orphans(struct sbx_arena *arena)
{
    struct sbx_strings names = {0};
    struct sbx_entries entries;
    struct sbx_error ignored;
    if (!sbx_folder_list(arena, SBX_APPARMOR_FOLDER, &entries, &ignored))
        return names;
    for (size_t i = 0; i < entries.count; i++) {
        const char *name = entries.items[i].name;
        struct sbx_buffer text;
        if (!sbx_starts_with(name, SBX_APPARMOR_PROFILE) ||
            !sbx_file_read(arena, sbx_apparmor_file(arena, name), LONGEST_PROFILE, &text, &ignored))
            continue;
        const char *program = sbx_profile_program(arena, name, text.data);
        if (program && sbx_file_kind(program) == SBX_FILE_ABSENT)
            sbx_strings_add(arena, &names, name);
    }
    return names;
}

bool sbx_setup_look(struct sbx_arena *arena, const struct sbx_setup_order *order,
                    struct sbx_setup_view *view, struct sbx_error *err)
{
    const char *program;
    *view = (struct sbx_setup_view){.applies = sbx_apparmor_restricts_namespaces(arena)};
    if (!view->applies && !order->remove)
        return true;
    if (!sbx_own_path(arena, &program, err))
        return false;
    SBX_APPEND(arena, &view->machine, look_at_file(arena, program));
    SBX_APPEND(arena, &view->machine, look_at_kernel(arena, program));
    struct sbx_strings left = order->remove ? orphans(arena) : (struct sbx_strings){0};
    for (size_t i = 0; i < left.count; i++)
        sbx_strings_add(arena, &view->traces,
                        sbx_format(arena, "the AppArmor profile %s, whose program is gone",
                                   sbx_apparmor_file(arena, left.items[i])));
    view->applies |= sbx_setup_changes(arena, order, view).count > 0;
    return true;
}

static bool only_root_can_replace(struct sbx_arena *arena, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || status.st_uid != 0 ||
        (status.st_mode & (S_IWGRP | S_IWOTH) && !(status.st_mode & S_ISVTX)))
        return false;
    return sbx_path_is_root(path) || only_root_can_replace(arena, sbx_path_parent(arena, path));
}

static bool install(struct sbx_arena *arena, const struct sbx_setup_order *order,
                    const char *program, struct sbx_error *err)
{
    if (!sbx_apparmor_install(arena, sbx_profile_name(arena, program),
                              sbx_profile_text(arena, program), err))
        return false;
    if (!only_root_can_replace(arena, program))
        order->warn(sbx_format(arena,
                               "whoever can replace %s can now make user namespaces; "
                               "install sbx where only root can write to prevent that",
                               program));
    return true;
}

static bool uninstall(struct sbx_arena *arena, const char *program, struct sbx_error *err)
{
    struct sbx_strings names = orphans(arena);
    sbx_strings_add(arena, &names, sbx_profile_name(arena, program));
    for (size_t i = 0; i < names.count; i++)
        if (!sbx_apparmor_remove(arena, names.items[i], err))
            return false;
    return true;
}

bool sbx_setup_apply(struct sbx_arena *arena, const struct sbx_setup_order *order,
                     const struct sbx_setup_view *view, struct sbx_error *err)
{
    const char *program, *container = sbx_container_kind(arena);
    if (sbx_setup_changes(arena, order, view).count == 0)
        return true;
    if (sbx_is_inside_sandbox())
        return sbx_fail(err, "this is inside sbx, where AppArmor's profiles cannot be changed");
    if (container && !order->remove) {
        sbx_fail(err, "this is a %s container, and AppArmor's profiles are its host's", container);
        return sbx_advise(err, "linux.container", "Run sbx outside it, or loosen the container.");
    }
    if (geteuid() != 0) {
        sbx_fail(err, "only root can change AppArmor's profiles");
        return sbx_advise(err, NULL, "Run: %s%s", sbx_setup_command(arena),
                          order->remove ? " --remove" : "");
    }
    return sbx_own_path(arena, &program, err) &&
           (order->remove ? uninstall(arena, program, err) : install(arena, order, program, err));
}
