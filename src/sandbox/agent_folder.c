#include "sandbox/agent_folder.h"

#include "base/file.h"
#include "base/path.h"
#include "cache/owner.h"

#include <string.h>

#define LARGEST_COPY (256 << 20)

static bool holds(struct sbx_arena *arena, const char *path, const char *bytes, size_t size)
{
    struct sbx_buffer found;
    struct sbx_error ignored;
    return sbx_file_read_exactly(arena, path, size, &found, &ignored) && found.size == size &&
           (!size || memcmp(found.data, bytes, size) == 0);
}

bool sbx_agent_file_put(struct sbx_arena *arena, const char *path, const char *bytes, size_t size,
                        struct sbx_error *err)
{
    return holds(arena, path, bytes, size) ||
           ((sbx_file_kind(path) == SBX_FILE_REGULAR || sbx_tree_remove(path, err)) &&
            sbx_file_replace_secret(path, bytes, size, err));
}

static bool copy_file(struct sbx_arena *arena, const struct sbx_agent_item *item,
                      struct sbx_error *err)
{
    struct sbx_buffer content;
    if (item->source)
        return sbx_file_read(arena, item->source, LARGEST_COPY, &content, err) &&
               sbx_agent_file_put(arena, item->path, content.data, content.size, err);
    if (item->stand_in)
        return sbx_agent_file_put(arena, item->path, item->stand_in, strlen(item->stand_in), err);
    return sbx_tree_remove(item->path, err);
}

static bool provide(struct sbx_arena *arena, const struct sbx_agent_item *need,
                    struct sbx_error *err)
{
    return sbx_file_kind(need->path) != SBX_FILE_ABSENT ||
           (sbx_folder_make(sbx_path_parent(arena, need->path), err) &&
            sbx_file_replace(need->path, need->stand_in, strlen(need->stand_in), err));
}

static bool leads_to(struct sbx_arena *arena, const char *link, const char *target)
{
    const char *found;
    struct sbx_error ignored;
    return sbx_link_read(arena, link, &found, &ignored) && sbx_path_equal(found, target);
}

static bool link_folder(struct sbx_arena *arena, const char *link, const char *target,
                        struct sbx_error *err)
{
    return leads_to(arena, link, target) ||
           (sbx_tree_remove(link, err) && sbx_folder_link(link, target, err));
}

static bool prepare(struct sbx_arena *arena, const struct sbx_agent *agent, struct sbx_error *err)
{
    bool is_ready = sbx_caches_lock(arena, agent->store, err) &&
                    sbx_folder_make(agent->folder, err) &&
                    sbx_folder_make(agent->empty_folder, err);
    for (size_t i = 0; is_ready && i < agent->items.count; i++) {
        const struct sbx_agent_item *item = &agent->items.items[i];
        if (item->kind == SBX_AGENT_FOLDER)
            is_ready = link_folder(arena, item->path,
                                   item->source ? item->source : agent->empty_folder, err);
        else if (item->kind == SBX_AGENT_NEED)
            is_ready = provide(arena, item, err);
        else if (item->kind != SBX_AGENT_LOGIN)
            is_ready = copy_file(arena, item, err);
    }
    return is_ready;
}

bool sbx_agents_prepare(struct sbx_agents agents, const char *workspace, struct sbx_error *err)
{
    bool is_ready = true;
    for (size_t i = 0; is_ready && i < agents.count; i++) {
        struct sbx_arena arena = {0};
        is_ready = prepare(&arena, &agents.items[i], err);
        sbx_arena_free(&arena);
    }
    struct sbx_error ignored; /* then `sbx cache` calls it unknown, and keeps it */
    if (agents.count)
        sbx_owner_note(agents.items[0].store, workspace, &ignored);
    return is_ready;
}
