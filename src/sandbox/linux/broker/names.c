#include "sandbox/linux/broker/names.h"

#include "base/file.h"
#include "base/path.h"
#include "sandbox/linux/broker/folding.h"

#include <string.h>

struct sbx_name {
    const char *text;
    const char *skeleton;
    struct sbx_name *children, *next;
    bool sets_zone;
    enum sbx_zone zone;
    const struct sbx_mount *mount;
    bool is_pinned, is_vetted, is_program;
};

struct sbx_names {
    struct sbx_name top;
};

static struct sbx_name *add(struct sbx_arena *arena, struct sbx_names *names, const char *path,
                            bool pins)
{
    struct sbx_name *name = &names->top;
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        struct sbx_name *child = name->children;
        while (child && (strncmp(child->text, path, length) != 0 || child->text[length]))
            child = child->next;
        if (!child) {
            child = sbx_alloc(arena, 1, sizeof *child);
            child->text = sbx_copy_part(arena, path, length);
            child->skeleton = sbx_skeleton(arena, child->text);
            child->next = name->children;
            name->children = child;
        }
        name = child;
        name->is_pinned |= pins;
    }
    return name;
}

static void set_zone(struct sbx_name *name, enum sbx_zone zone)
{
    name->sets_zone = true;
    name->zone = zone;
}

static enum sbx_zone zone_of(const struct sbx_plan *plan, const struct sbx_mount *mount)
{
    if (mount->kind != SBX_MOUNT_WRITABLE && mount->kind != SBX_MOUNT_PRIVATE)
        return SBX_ZONE_CLOSED;
    return mount->is_watched                           ? SBX_ZONE_ROOT
           : sbx_plan_watches_below(plan, mount->path) ? SBX_ZONE_FREE
                                                       : SBX_ZONE_DIRECT;
}

/* Each place in a root where a path shows. A second mount may hold the only way to it. */
static struct sbx_strings places_of(struct sbx_arena *arena, const struct sbx_plan *plan,
                                    const char *path)
{
    struct sbx_strings aliases = sbx_mount_aliases(arena, plan->host_mounts, path), places = {0};
    sbx_strings_add(arena, &aliases, path);
    for (size_t i = 0; i < aliases.count; i++)
        if (sbx_rules_find(plan->policy->roots, aliases.items[i]))
            sbx_strings_add(arena, &places, aliases.items[i]);
    return places;
}

static void guard(struct sbx_arena *arena, struct sbx_names *names, const struct sbx_plan *plan,
                  const char *path, bool pins)
{
    const struct sbx_watch *watch = &plan->policy->watch;
    struct sbx_strings places = places_of(arena, plan, path);
    for (size_t i = 0; i < places.count; i++) {
        struct sbx_name *name = add(arena, names, places.items[i], pins);
        if (sbx_strings_contain(watch->vetted, path))
            name->is_vetted = true;
        else if (!pins && sbx_strings_contain(watch->programs, path))
            name->is_program = true;
        else if (!name->mount)
            set_zone(name, SBX_ZONE_CLOSED);
    }
}

struct sbx_names *sbx_names_make(struct sbx_arena *arena, const struct sbx_plan *plan)
{
    const struct sbx_policy *policy = plan->policy;
    struct sbx_names *names = sbx_alloc(arena, 1, sizeof *names);
    set_zone(add(arena, names, "/dev", false), SBX_ZONE_DIRECT);
    set_zone(add(arena, names, "/proc", false), SBX_ZONE_DIRECT);
    for (size_t i = 0; i < plan->mounts.count; i++) {
        struct sbx_name *name = add(arena, names, plan->mounts.items[i].path, true);
        name->mount = &plan->mounts.items[i];
        set_zone(name, zone_of(plan, name->mount));
    }
    for (size_t i = 0; i < policy->protected_paths.count; i++) {
        const char *path = policy->protected_paths.items[i].path;
        bool is_loose = sbx_strings_contain(policy->watch.loose, path);
        if (!is_loose || sbx_strings_contain(policy->watch.vetted, path))
            guard(arena, names, plan, path, !is_loose);
    }
    for (size_t i = 0; i < policy->watch.absent.count; i++)
        guard(arena, names, plan, policy->watch.absent.items[i], false);
    return names;
}

/* `path` goes on with the name at `start`. */
static const struct sbx_name *child_of(struct sbx_arena *scratch, const struct sbx_name *parent,
                                       const char *path, size_t start, size_t length)
{
    const struct sbx_name *alike = NULL;
    const char *text = sbx_copy_part(scratch, path + start, length);
    const char *skeleton = sbx_skeleton(scratch, text);
    for (const struct sbx_name *child = parent->children; child; child = child->next) {
        if (*child->skeleton != *skeleton || strcmp(child->skeleton, skeleton) != 0)
            continue;
        if (strcmp(child->text, text) == 0)
            return child;
        alike = child;
    }
    return alike && sbx_folder_folds(sbx_copy_part(scratch, path, start)) ? alike : NULL;
}

struct sbx_standing sbx_names_find(struct sbx_arena *scratch, const struct sbx_names *names,
                                   const char *path)
{
    const struct sbx_name *name = &names->top;
    struct sbx_standing standing = {name->zone, name->mount};
    for (size_t start = 1, length; path[start]; start += length + (path[start + length] == '/')) {
        length = strcspn(path + start, "/");
        name = child_of(scratch, name, path, start, length);
        if (!name)
            return standing;
        if (name->sets_zone)
            standing.zone = name->zone;
        if (name->mount)
            standing.mount = name->mount;
    }
    standing.is_pinned = name->is_pinned;
    standing.is_vetted = name->is_vetted;
    standing.is_program = name->is_program;
    standing.name = name;
    return standing;
}

bool sbx_names_are_in(struct sbx_arena *scratch, const struct sbx_name *name, const char *folder)
{
    for (const struct sbx_name *child = name->children; child; child = child->next) {
        const char *path = sbx_path_join(scratch, folder, child->text);
        enum sbx_file_kind kind = sbx_file_kind(path);
        if (kind != SBX_FILE_ABSENT && (kind != SBX_FILE_FOLDER || child->sets_zone ||
                                        child->is_vetted || sbx_names_are_in(scratch, child, path)))
            return true;
    }
    return false;
}
