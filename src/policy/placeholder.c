#include "policy/placeholder.h"

#include "base/file.h"
#include "base/path.h"

#include <string.h>

const char *const sbx_protected_names[] = {".git", ".codex", ".agents", NULL};

static bool has_text(const char *path, const char *expected)
{
    struct sbx_arena arena = {0};
    struct sbx_buffer text;
    struct sbx_error ignored;
    bool matches = sbx_file_kind(path) == SBX_FILE_REGULAR &&
                   sbx_file_read(&arena, path, strlen(expected), &text, &ignored) &&
                   sbx_equal(text.data, expected);
    sbx_arena_free(&arena);
    return matches;
}

bool sbx_is_placeholder(const char *path)
{
    struct sbx_arena arena = {0};
    struct sbx_entries entries;
    struct sbx_error ignored;
    bool matches =
        has_text(sbx_path_join(&arena, path, SBX_PLACEHOLDER_MARKER), SBX_PLACEHOLDER_TEXT) &&
        sbx_file_kind(path) == SBX_FILE_FOLDER &&
        sbx_folder_list(&arena, path, &entries, &ignored) && entries.count == 1;
    sbx_arena_free(&arena);
    return matches;
}

bool sbx_is_file_placeholder(const char *path)
{
    return has_text(path, SBX_FILE_PLACEHOLDER_TEXT);
}
