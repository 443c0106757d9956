#include "sandbox/agent_folder.h"

#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "cache/owner.h"

#include <string.h>

#define LARGEST_COPY (256 << 20)
#define LARGEST_LOGIN (1 << 20)

/* The values that a renewal changes. Nothing else goes back: a login file can also name a server
 * whose settings the host's agent would load. */
static const char *const renewed_keys[] = {
    "access", "access*token", "refresh", "refresh*token", "id*token", "last*refresh", "expir*",
};

static bool holds(struct sbx_arena *arena, const char *path, const char *bytes, size_t size)
{
    struct sbx_buffer found;
    struct sbx_error ignored;
    return sbx_file_read_exactly(arena, path, size, &found, &ignored) && found.size == size &&
           (!size || memcmp(found.data, bytes, size) == 0);
}

/* An equal file stays, and so keeps the protection that a live run has given it. */
static bool put(struct sbx_arena *arena, const char *path, const char *bytes, size_t size,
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
               put(arena, item->path, content.data, content.size, err);
    if (item->stand_in)
        return put(arena, item->path, item->stand_in, strlen(item->stand_in), err);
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

/* The last look is for a launch beside this one, which may have been quicker. */
static bool link_folder(struct sbx_arena *arena, const char *link, const char *target,
                        struct sbx_error *err)
{
    return leads_to(arena, link, target) ||
           (sbx_tree_remove(link, err) && sbx_folder_link(link, target, err)) ||
           leads_to(arena, link, target);
}

static bool is_renewed(const char *key, const json_t *old, const json_t *offered)
{
    bool is_alike = json_is_string(old) ? json_string_length(offered) > 0
                                        : json_is_number(old) && json_is_number(offered);
    for (size_t i = 0; is_alike && i < SBX_COUNT(renewed_keys); i++)
        if (sbx_glob_matches(renewed_keys[i], key, true))
            return !json_equal(old, offered);
    return false;
}

static bool is_same_account(json_t *own, const json_t *copy)
{
    const char *key;
    json_t *value;
    json_object_foreach(own, key, value)
    {
        if (sbx_glob_matches("account*id", key, true) &&
            !json_equal(value, json_object_get(copy, key)))
            return false;
    }
    return true;
}

/* Returns whether `own` has changed. */
static bool take_tokens(json_t *own, const json_t *copy)
{
    bool has_changed = false;
    const char *key;
    json_t *value;
    if (!is_same_account(own, copy))
        return false;
    json_object_foreach(own, key, value)
    {
        json_t *offered = json_object_get(copy, key);
        if (is_renewed(key, value, offered))
            has_changed |= json_object_set(own, key, offered) == 0;
        else
            has_changed |= take_tokens(value, offered);
    }
    return has_changed;
}

/* Beside the folder, where no command writes: the digest of the host's file as last shared. */
static const char *stamp_of(struct sbx_arena *arena, const struct sbx_agent_item *login)
{
    return sbx_format(arena, "%s-%s.shared-1", sbx_path_parent(arena, login->path), login->name);
}

static bool stamp(struct sbx_arena *arena, const struct sbx_agent_item *login, const char *text,
                  size_t size, struct sbx_error *err)
{
    const char *digest = sbx_sha256_hex(arena, text, size);
    return put(arena, stamp_of(arena, login), digest, strlen(digest), err);
}

/* A file that is no JSON may be half written, so the next turn looks again. */
static bool give_back(struct sbx_arena *arena, const struct sbx_agent_item *login,
                      struct sbx_buffer own_text, struct sbx_error *err)
{
    struct sbx_buffer copied;
    struct sbx_error ignored;
    json_t *own, *copy;
    if (!sbx_file_read_exactly(arena, login->path, LARGEST_LOGIN, &copied, &ignored) ||
        !sbx_json_parse(arena, "", copied.data, copied.size, &copy, &ignored) ||
        !sbx_json_parse(arena, "", own_text.data, own_text.size, &own, &ignored) ||
        !take_tokens(own, copy))
        return true;
    const char *text = sbx_json_dump(arena, own);
    return sbx_file_replace_secret(login->source, text, strlen(text), err) &&
           stamp(arena, login, text, strlen(text), err);
}

static bool share_login(struct sbx_arena *arena, const struct sbx_agent_item *login,
                        struct sbx_error *err)
{
    const char *stamp_file = stamp_of(arena, login);
    struct sbx_buffer own;
    /* A logout on the host reaches the copy. A login that was made inside has no stamp. */
    if (!login->source || sbx_file_kind(login->source) == SBX_FILE_ABSENT)
        return sbx_file_kind(stamp_file) == SBX_FILE_ABSENT ||
               (sbx_tree_remove(login->path, err) && sbx_tree_remove(stamp_file, err));
    if (!sbx_file_read_exactly(arena, login->source, LARGEST_LOGIN, &own, err))
        return false;
    const char *digest = sbx_sha256_hex(arena, own.data, own.size);
    if (holds(arena, stamp_file, digest, strlen(digest)) &&
        sbx_file_kind(login->path) == SBX_FILE_REGULAR)
        return give_back(arena, login, own, err);
    return put(arena, login->path, own.data, own.size, err) &&
           stamp(arena, login, own.data, own.size, err);
}

static bool prepare(struct sbx_arena *arena, const struct sbx_agent *agent, struct sbx_error *err)
{
    bool is_ready =
        sbx_folder_make(agent->folder, err) && sbx_folder_make(agent->empty_folder, err);
    for (size_t i = 0; is_ready && i < agent->items.count; i++) {
        const struct sbx_agent_item *item = &agent->items.items[i];
        if (item->kind == SBX_AGENT_FOLDER)
            is_ready = link_folder(arena, item->path,
                                   item->source ? item->source : agent->empty_folder, err);
        else if (item->kind == SBX_AGENT_NEED)
            is_ready = provide(arena, item, err);
        else if (item->kind == SBX_AGENT_LOGIN)
            is_ready = share_login(arena, item, err);
        else
            is_ready = copy_file(arena, item, err);
    }
    return is_ready;
}

bool sbx_agents_prepare(struct sbx_agents agents, const char *workspace, struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    bool is_ready = true;
    for (size_t i = 0; is_ready && i < agents.count; i++)
        is_ready = prepare(&arena, &agents.items[i], err);
    struct sbx_error ignored; /* then `sbx cache` calls it unknown, and keeps it */
    if (agents.count)
        sbx_owner_note(sbx_path_parent(&arena, agents.items[0].folder), workspace, &ignored);
    sbx_arena_free(&arena);
    return is_ready;
}

bool sbx_agents_share_logins(struct sbx_agents agents, struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    bool is_shared = true;
    for (size_t i = 0; i < agents.count; i++)
        for (size_t k = 0; k < agents.items[i].items.count; k++) {
            const struct sbx_agent_item *item = &agents.items[i].items.items[k];
            if (item->kind == SBX_AGENT_LOGIN && item->source)
                is_shared &= share_login(&arena, item, err);
        }
    sbx_arena_free(&arena);
    return is_shared;
}
