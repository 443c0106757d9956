#include "sandbox/windows/files/walk.h"

#include "base/path.h"
#include "base/system.h"
#include "base/windows/listing.h"

enum {
    TICK_MS = 250,
    /* FILE_ATTRIBUTE_RECALL_ON_OPEN and _ON_DATA_ACCESS, which older headers lack. */
    ONLINE_ONLY = 0x40000 | 0x400000 | FILE_ATTRIBUTE_OFFLINE,
};

/* An open object, and how far the walk has come in it. A tree can be too deep to recurse in. */
struct level {
    struct sbx_arena arena;
    struct level *parent;
    struct sbx_object object;
    struct sbx_acl dacl;
    bool is_entered;
    struct sbx_listing listing;
    size_t next;
};

struct walker {
    struct sbx_arena *arena;
    struct sbx_walk *walk;
    const char *top;
    size_t seen;
    uint64_t last_tick;
    bool has_shown;
};

static struct level *enter(struct level *parent)
{
    struct sbx_arena arena = {0};
    struct level *level = sbx_alloc(&arena, 1, sizeof *level);
    level->arena = arena;
    level->parent = parent;
    return level;
}

static struct level *leave(struct level *level)
{
    struct level *parent = level->parent;
    struct sbx_arena arena = level->arena;
    sbx_arena_free(&arena);
    return parent;
}

/* Whether the walk may go on after this error, and if so notes the path. */
static bool pass_over(struct walker *walker, const struct level *level, struct sbx_strings *list,
                      const struct sbx_error *err)
{
    if (!level->parent)
        return false;
    if (sbx_error_is_absence(err))
        return true;
    if (walker->walk->strict || sbx_error_may_pass(err))
        return false;
    sbx_strings_add(walker->arena, list, sbx_copy(walker->arena, level->object.path));
    return true;
}

static bool edit_object(struct walker *walker, struct level *level, struct sbx_error *err)
{
    struct sbx_walk *walk = walker->walk;
    const struct sbx_object *object = &level->object;
    struct sbx_walk_step step = {
        .arena = &level->arena,
        .object = object,
        .site = {.is_top = !level->parent,
                 .is_folder = object->is_folder,
                 .has_other_names = object->names > 1,
                 .id = object->id,
                 .parent = level->parent ? &level->parent->dacl : walk->top_parent},
    };
    if (!sbx_object_read(step.arena, object, &step.descriptor, err))
        return pass_over(walker, level, &walk->unread, err);
    struct sbx_sid owner = step.descriptor.owner;
    enum sbx_edit edit = walk->edit(walk->context, &step, err);
    level->dacl = step.descriptor.dacl;
    level->is_entered =
        walk->deep && object->is_folder && !object->is_link && edit != SBX_EDIT_PASS_TREE;
    if (edit != SBX_EDIT_MADE)
        return edit != SBX_EDIT_FAILED;
    bool with_owner = !sbx_sid_equal(&owner, &step.descriptor.owner);
    return sbx_object_write(step.arena, object, &step.descriptor, with_owner, err) ||
           pass_over(walker, level, &walk->unchanged, err);
}

static bool list(struct level *level, struct sbx_error *err)
{
    struct sbx_object folder;
    return sbx_object_reopen(&level->arena, &level->object, FILE_LIST_DIRECTORY, &folder, err) &&
           (sbx_listing_read(&level->arena, folder.handle, &level->listing) ||
            sbx_fail_native(err, GetLastError(), "cannot list %s", folder.path));
}

static bool visit(struct walker *walker, struct level *level, struct sbx_error *err)
{
    const struct sbx_store *store = walker->walk->store;
    if (store && !sbx_store_lock(store, SBX_LOCK_EDIT, err))
        return false;
    bool ok = edit_object(walker, level, err);
    if (store)
        sbx_store_unlock(store, SBX_LOCK_EDIT);
    if (!ok || !level->is_entered)
        return ok;
    return list(level, err) || pass_over(walker, level, &walker->walk->unread, err);
}

static bool visit_entry(struct walker *walker, struct level *level, const struct sbx_listed *entry,
                        struct sbx_error *err)
{
    /* Not sbx_path_join: on NTFS a name is whatever the listing says. */
    struct sbx_object_request request = {
        sbx_format(&level->arena, "%s\\%s", level->parent->object.path,
                   sbx_narrow(&level->arena, entry->name)),
        .parent = &level->parent->object, .access = READ_CONTROL, .name = entry->name};
    if (sbx_paths_contain(walker->walk->spared, request.path) ||
        (walker->walk->skips_cloud && (entry->attributes & ONLINE_ONLY)))
        return true;
    if (!sbx_object_open(&level->arena, &request, &level->object, err))
        return pass_over(walker, level, &walker->walk->unread, err);
    /* It was listed as a link and is none now: this is not the object that was meant. */
    if (entry->kind == SBX_FILE_LINK && !level->object.is_link)
        return true;
    return visit(walker, level, err);
}

static bool tick(struct walker *walker, struct sbx_error *err)
{
    const struct sbx_walk *walk = walker->walk;
    walker->seen++;
    if (walk->budget && *walk->budget == 0)
        return sbx_fail_native(err, ERROR_TIMEOUT, "%s is too large to finish now", walker->top);
    if (walk->budget)
        --*walk->budget;
    if (sbx_monotonic_ms() - walker->last_tick < TICK_MS)
        return true;
    walker->last_tick = sbx_monotonic_ms();
    if (walk->events.callback) {
        struct sbx_arena arena = {0};
        sbx_tell(walk->events, SBX_EVENT_PROGRESS,
                 sbx_format(&arena, "setting permissions in %s: %zu files so far", walker->top,
                            walker->seen));
        sbx_arena_free(&arena);
        walker->has_shown = true;
    }
    return !walk->yields || !sbx_store_is_locked(walk->store, SBX_LOCK_REMOVAL) ||
           sbx_fail(err, "stopped for `sbx setup --remove`");
}

bool sbx_walk_run(struct sbx_arena *arena, struct sbx_walk *walk, const struct sbx_object *top,
                  struct sbx_error *err)
{
    struct walker walker = {arena, walk, top->path, .last_tick = sbx_monotonic_ms()};
    struct level *level = enter(NULL);
    level->object = *top;
    bool ok = visit(&walker, level, err);
    while (level) {
        if (!ok || level->next == level->listing.count) {
            level = leave(level);
            continue;
        }
        const struct sbx_listed *entry = &level->listing.items[level->next++];
        level = enter(level);
        ok = visit_entry(&walker, level, entry, err) && tick(&walker, err);
    }
    if (walker.has_shown)
        sbx_tell(walk->events, SBX_EVENT_PROGRESS, NULL);
    return ok;
}
