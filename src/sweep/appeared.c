/* Judges what has appeared at a guarded path. */
#include "sweep/sweeper.h"

#include "base/file.h"
#include "base/path.h"
#include "policy/lfs_hook.h"
#include "policy/placeholder.h"
#include "policy/resolver.h"
#include "sweep/harmless.h"

#define MOST_PLAIN_BYTES (1 << 20)
#define MOST_PLAIN_DEPTH 8

static bool has_plain_keys(struct sbx_defaults harmless, const char *list, json_t *settings)
{
    const char *key;
    json_t *value;
    json_object_foreach(settings, key, value)
    {
        if (!(*key == '[' ? has_plain_keys(harmless, list, value)
                          : sbx_is_listed_harmless(harmless, list, key)))
            return false;
    }
    return json_is_object(settings);
}

static bool is_plain_file(struct sbx_arena *arena, const char *path)
{
    const char *name = sbx_path_name(path);
    struct sbx_buffer text;
    struct sbx_error ignored;
    json_t *settings;
    if (sbx_ends_with(name, ".sample") || sbx_ends_with(name, SBX_QUARANTINE_SUFFIX) ||
        sbx_equal(name, ".gitignore"))
        return true;
    if (!sbx_disk_is_single_file(path) ||
        !sbx_file_read_text(arena, path, MOST_PLAIN_BYTES, &text, &ignored))
        return false;
    if (!text.size || sbx_is_file_placeholder(path) || sbx_is_lfs_hook_file(arena, path))
        return true;
    const char *list =
        sbx_format(arena, "%s/%s", sbx_path_name(sbx_path_parent(arena, path)), name);
    struct sbx_defaults harmless = sbx_harmless_read(arena);
    return sbx_is_listed_harmless(harmless, list, NULL) &&
           sbx_json_parse(arena, path, text.data, text.size, &settings, &ignored) &&
           has_plain_keys(harmless, list, settings);
}

static bool is_plain(const char *path, int depth)
{
    struct sbx_arena arena = {0};
    struct sbx_entries entries = {0};
    struct sbx_error ignored;
    enum sbx_file_kind kind = sbx_file_kind(path);
    bool plain = kind == SBX_FILE_REGULAR ? is_plain_file(&arena, path)
                                          : kind == SBX_FILE_FOLDER && depth < MOST_PLAIN_DEPTH &&
                                                sbx_folder_list(&arena, path, &entries, &ignored);
    for (size_t i = 0; plain && i < entries.count; i++)
        plain = is_plain(sbx_path_join(&arena, path, entries.items[i].name), depth + 1);
    sbx_arena_free(&arena);
    return plain;
}

bool sbx_is_plain(const char *path)
{
    return is_plain(path, 0);
}

const char *sbx_sweep_culprit(const struct sbx_sweeper *sweeper, const char *path)
{
    struct sbx_error ignored;
    const char *target;
    bool resolves = sbx_path_resolve(sweeper->arena, path, &target, &ignored);
    struct sbx_strings links = {0};
    if (!resolves || !sbx_equal(target, path))
        links = sbx_links_on_the_way(sweeper->arena, path);
    for (size_t i = 0; i < links.count; i++)
        if (sbx_sweep_may_take(sweeper, links.items[i]))
            return links.items[i];
    return resolves && sbx_sweep_may_take(sweeper, target) && !sbx_is_plain(target) ? target : NULL;
}
