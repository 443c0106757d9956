#include "policy/planted.h"

#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/system.h"
#include "policy/own_folders.h"
#include "policy/resolver.h"

#include <string.h>

/* One empty file for each folder, named by a digest of its path. */
#define NOTES "runs/writable-1"

static const char *note_of(struct sbx_arena *arena, const char *state, const char *folder)
{
    const char *digest = sbx_sha256_hex(arena, folder, strlen(folder));
    return sbx_path_join(arena, state, sbx_format(arena, NOTES "/%.24s", digest));
}

bool sbx_remember_writable(const struct sbx_policy *policy, struct sbx_error *err)
{
    struct sbx_arena arena = {0};
    struct sbx_strings folders = {0};
    for (size_t i = 0; i < policy->roots.count; i++)
        sbx_strings_add(&arena, &folders, policy->roots.items[i].path);
    if (policy->shared_temp)
        sbx_strings_add(&arena, &folders, policy->shared_temp);
    if (policy->cache)
        sbx_strings_add(&arena, &folders, policy->cache);
    bool is_noted = true;
    for (size_t i = 0; is_noted && i < folders.count; i++) {
        const char *note = note_of(&arena, policy->state, folders.items[i]);
        is_noted = sbx_file_kind(note) == SBX_FILE_REGULAR ||
                   (sbx_folder_make(sbx_path_parent(&arena, note), err) &&
                    sbx_file_write(note, "", 0, err));
    }
    sbx_arena_free(&arena);
    return is_noted;
}

/* No command can have written such a folder, though it may be a repository of dotfiles. */
static bool is_too_broad(struct sbx_arena *arena, const char *folder)
{
    struct sbx_error ignored;
    const char *home = sbx_user_folder(arena, SBX_FOLDER_HOME);
    return sbx_path_is_root(folder) || (home && sbx_path_resolve(arena, home, &home, &ignored) &&
                                        sbx_path_is_within(home, folder));
}

static bool is_current_work_tree(struct sbx_arena *arena, const char *folder)
{
    struct sbx_error ignored;
    const char *current;
    return sbx_file_kind(sbx_path_join(arena, folder, ".git")) != SBX_FILE_ABSENT &&
           sbx_path_resolve(arena, ".", &current, &ignored) && sbx_path_is_within(current, folder);
}

const char *sbx_planting_ground(struct sbx_arena *arena, const char *link, const char *workspace)
{
    struct sbx_error ignored;
    const char *state, *outermost = NULL;
    bool has_state = sbx_state_folder(arena, &state, &ignored);
    for (const char *folder = sbx_path_parent(arena, link); !is_too_broad(arena, folder);
         folder = sbx_path_parent(arena, folder))
        if ((workspace && sbx_path_equal(folder, workspace)) ||
            (has_state && sbx_file_kind(note_of(arena, state, folder)) == SBX_FILE_REGULAR) ||
            is_current_work_tree(arena, folder))
            outermost = folder;
    return outermost;
}

/* Nearly all that is guarded has a name with a dot in front. */
static bool is_ordinary_place_in(struct sbx_arena *arena, const char *path, const char *folder)
{
    return sbx_path_is_within(path, folder) &&
           !strstr(path + strlen(folder), sbx_format(arena, "%c.", sbx_path_separator));
}

bool sbx_check_planted(struct sbx_arena *arena, const char *what, const char *path,
                       const char *workspace, struct sbx_error *err)
{
    const char *target;
    if (!sbx_path_resolve(arena, path, &target, err))
        return false;
    struct sbx_strings links = {0};
    if (!sbx_equal(target, path))
        links = sbx_links_on_the_way(arena, path);
    for (size_t i = 0; i < links.count; i++) {
        const char *ground = sbx_planting_ground(arena, links.items[i], workspace);
        if (!ground || is_ordinary_place_in(arena, target, ground))
            continue;
        sbx_fail(err,
                 "%s (%s) leads elsewhere through %s, a link that a sandboxed command could have "
                 "made",
                 path, what, links.items[i]);
        return sbx_advise(err, NULL, "If you mean %s, name it directly.", target);
    }
    return true;
}

bool sbx_place_for_output(struct sbx_arena *arena, const char *what, const char *typed,
                          const char *workspace, const char **path, struct sbx_error *err)
{
    const char *current, *folder = sbx_path_parent(arena, typed);
    if (!sbx_current_folder(arena, &current, err) ||
        !sbx_check_planted(arena, what, sbx_path_join(arena, current, folder), workspace, err) ||
        !sbx_path_resolve(arena, folder, &folder, err))
        return false;
    *path = sbx_path_join(arena, folder, sbx_path_name(typed));
    return true;
}
