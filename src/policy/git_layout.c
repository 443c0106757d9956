#include "policy/git_layout.h"

#include "base/file.h"
#include "base/path.h"
#include "policy/bounds.h"
#include "policy/git_config.h"
#include "policy/resolver.h"

#include <string.h>

const char *const sbx_git_steering_parts[] = {
    "config", "config.worktree",         "hooks", "remotes", "branches", "commondir",
    "gitdir", "objects/info/alternates", NULL,
};

static bool holds(struct sbx_arena *arena, const char *folder, const char *name)
{
    enum sbx_file_kind kind = sbx_file_kind(sbx_path_join(arena, folder, name));
    return kind != SBX_FILE_ABSENT && kind != SBX_FILE_HIDDEN;
}

bool sbx_is_git_folder(const char *folder)
{
    struct sbx_arena arena = {0};
    bool is_one = holds(&arena, folder, "HEAD") &&
                  sbx_file_kind(sbx_path_join(&arena, folder, "HEAD")) != SBX_FILE_FOLDER &&
                  (holds(&arena, folder, "commondir") ||
                   (holds(&arena, folder, "objects") && holds(&arena, folder, "refs")));
    sbx_arena_free(&arena);
    return is_one;
}

bool sbx_git_file_read(struct sbx_arena *arena, const char *path, struct sbx_buffer *text,
                       struct sbx_error *err)
{
    enum sbx_file_kind kind = sbx_file_kind(path);
    if (kind == SBX_FILE_LINK && sbx_path_resolve(arena, path, &path, err))
        kind = sbx_file_kind(path);
    bool is_file = kind == SBX_FILE_REGULAR; /* a pipe would never end */
    if (is_file && sbx_file_read(arena, path, SBX_MOST_GIT_CONFIG_BYTES, text, err))
        return true;
    *text = (struct sbx_buffer){sbx_copy(arena, "")};
    return !is_file || err->code != 0;
}

const char *sbx_git_pointer_in(struct sbx_arena *arena, struct sbx_buffer text, const char *prefix)
{
    size_t start = strlen(prefix), end = text.size;
    while (end > start && (text.data[end - 1] == '\n' || text.data[end - 1] == '\r'))
        end--;
    if (end <= start || !sbx_starts_with(text.data, prefix))
        return NULL;
    return sbx_copy_part(arena, text.data + start, end - start);
}

const char *sbx_git_pointer_text(struct sbx_arena *arena, const char *file, const char *prefix)
{
    struct sbx_buffer text;
    struct sbx_error ignored; /* git refuses a pointer of that size too */
    sbx_git_file_read(arena, file, &text, &ignored);
    return sbx_git_pointer_in(arena, text, prefix);
}

const char *sbx_git_pointer_read(struct sbx_arena *arena, const char *file, const char *prefix)
{
    const char *text = sbx_git_pointer_text(arena, file, prefix);
    return text ? sbx_path_join(arena, sbx_path_parent(arena, file), text) : NULL;
}

const char *sbx_git_direct_path(struct sbx_arena *arena, const char *folder, const char *text)
{
    struct sbx_strings names = sbx_split(arena, sbx_path_join(arena, "", text), sbx_path_separator);
    for (size_t i = 1; i < names.count; i++)
        if (sbx_equal(names.items[i], "..") && !sbx_equal(names.items[i - 1], ".."))
            return NULL;
    struct sbx_error ignored;
    const char *path = sbx_path_join(arena, folder, text);
    return !sbx_links_on_the_way(arena, path).count &&
                   sbx_path_resolve(arena, path, &path, &ignored)
               ? path
               : NULL;
}

const char *sbx_git_direct_pointer(struct sbx_arena *arena, const char *file, const char *prefix)
{
    const char *text = sbx_git_pointer_text(arena, file, prefix);
    return text ? sbx_git_direct_path(arena, sbx_path_parent(arena, file), text) : NULL;
}

bool sbx_git_points_to(struct sbx_arena *arena, const char *file, const char *prefix,
                       const char *target)
{
    const char *path = sbx_git_direct_pointer(arena, file, prefix);
    return path && sbx_path_equal(path, target);
}

static const char *resolved(struct sbx_arena *arena, const char *path)
{
    struct sbx_error ignored;
    return path && sbx_path_resolve(arena, path, &path, &ignored) ? path : NULL;
}

bool sbx_git_repository_at(struct sbx_arena *arena, const char *top,
                           struct sbx_repository *repository)
{
    const char *entry = sbx_path_join(arena, top, ".git");
    const char *named = sbx_git_pointer_read(arena, entry, "gitdir: ");
    const char *own = resolved(arena, named ? named : entry);
    if (!own || !sbx_is_git_folder(own))
        return false;
    named = sbx_git_pointer_read(arena, sbx_path_join(arena, own, "commondir"), "");
    *repository = (struct sbx_repository){top, own, named ? resolved(arena, named) : own};
    return repository->common != NULL;
}

const char *sbx_git_claimed_top(struct sbx_arena *arena, const char *git_folder)
{
    const char *gitfile =
        sbx_git_pointer_read(arena, sbx_path_join(arena, git_folder, "gitdir"), "");
    if (gitfile && holds(arena, git_folder, "commondir"))
        return resolved(arena, sbx_path_parent(arena, gitfile));
    struct sbx_buffer text;
    struct sbx_error ignored;
    sbx_git_file_read(arena, sbx_path_join(arena, git_folder, "config"), &text, &ignored);
    struct sbx_git_config config = sbx_git_config_parse(arena, text.data, text.size);
    const char *named = sbx_git_config_last(config, "core.worktree");
    return named ? resolved(arena, sbx_path_join(arena, git_folder, named)) : NULL;
}

bool sbx_git_search(struct sbx_arena *arena, const char *folder, struct sbx_git_search *found,
                    struct sbx_error *err)
{
    struct sbx_tree_findings tree = {0};
    bool is_whole = sbx_tree_find(arena, folder, ".git", "HEAD", &tree, err);
    sbx_strings_extend(arena, &found->closed, tree.closed);
    for (size_t i = 0; i < tree.entries.count; i++) {
        const char *path = tree.entries.items[i], *parent = sbx_path_parent(arena, path);
        if (sbx_equal_ignoring_case(sbx_path_name(path), ".git"))
            sbx_strings_add(arena, &found->dot_gits, path);
        else if (sbx_is_git_folder(parent))
            sbx_strings_add(arena, &found->git_folders, parent);
    }
    return is_whole;
}

bool sbx_git_search_covers(const char *searched, const char *folder)
{
    if (!searched || !sbx_path_is_within(folder, searched))
        return false;
    struct sbx_arena arena = {0};
    struct sbx_strings names = sbx_split(&arena, folder + strlen(searched), sbx_path_separator);
    bool is_reached = true;
    for (size_t i = 0; i < names.count; i++)
        is_reached = is_reached && !sbx_equal_ignoring_case(names.items[i], ".git");
    sbx_arena_free(&arena);
    return is_reached;
}
