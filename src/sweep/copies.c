#include "sweep/copies.h"

#include "base/file.h"
#include "base/path.h"
#include "policy/bounds.h"
#include "sweep/disk.h"

#include <string.h>

const char *sbx_original_top(struct sbx_arena *arena, const struct sbx_run_scope *scope,
                             struct sbx_repository repository)
{
    struct sbx_error ignored;
    if (!scope->watch.open_git_folders.count ||
        !sbx_path_resolve(arena, repository.common, &repository.common, &ignored) ||
        !sbx_paths_contain(scope->watch.open_git_folders, repository.common))
        return NULL;
    for (size_t i = 0; i < scope->roots.count; i++) {
        struct sbx_repository other;
        const char *top = scope->roots.items[i].path, *entry = sbx_path_join(arena, top, ".git");
        bool is_fixed =
            sbx_path_equal(entry, repository.common) || !sbx_scope_is_writable(scope, entry);
        if (is_fixed && !sbx_path_equal(top, repository.top) &&
            sbx_git_repository_at(arena, top, &other) &&
            sbx_path_equal(other.common, repository.common))
            return top;
    }
    return NULL;
}

const char *sbx_guarded_original(struct sbx_arena *arena, const struct sbx_run_scope *scope,
                                 const char *original_top, const char *top, const char *path)
{
    if (!original_top || !sbx_path_is_within(path, top) || sbx_path_equal(path, top))
        return NULL;
    const char *original = sbx_git_direct_path(arena, original_top, path + strlen(top) + 1);
    return original && sbx_path_is_within(original, original_top) &&
                   sbx_file_kind(original) != SBX_FILE_ABSENT &&
                   !sbx_scope_is_writable(scope, original)
               ? original
               : NULL;
}

static bool read_regular(struct sbx_arena *arena, const char *path, struct sbx_buffer *text)
{
    struct sbx_error ignored;
    return sbx_file_kind(path) == SBX_FILE_REGULAR &&
           sbx_file_read(arena, path, SBX_MOST_GIT_CONFIG_BYTES, text, &ignored);
}

bool sbx_has_same_text(struct sbx_arena *arena, const char *original, struct sbx_buffer text)
{
    struct sbx_buffer known;
    return read_regular(arena, original, &known) && known.size == text.size &&
           (!text.size || memcmp(known.data, text.data, text.size) == 0);
}

bool sbx_is_copy(const char *path, const char *original)
{
    struct sbx_arena arena = {0};
    struct sbx_entries entries = {0};
    struct sbx_buffer text;
    struct sbx_error ignored;
    bool is_same = sbx_file_kind(path) == SBX_FILE_FOLDER
                       ? sbx_file_kind(original) == SBX_FILE_FOLDER &&
                             sbx_folder_list(&arena, path, &entries, &ignored)
                       : sbx_disk_is_single_file(path) && read_regular(&arena, path, &text) &&
                             (!text.size || sbx_has_same_text(&arena, original, text));
    for (size_t i = 0; is_same && i < entries.count; i++)
        is_same = sbx_is_copy(sbx_path_join(&arena, path, entries.items[i].name),
                              sbx_path_join(&arena, original, entries.items[i].name));
    sbx_arena_free(&arena);
    return is_same;
}
