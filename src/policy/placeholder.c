#include "policy/placeholder.h"

#include "base/file.h"
#include "base/path.h"

const char *const sbx_protected_names[] = {".git", ".codex", ".agents", NULL};

bool sbx_is_placeholder(const char *path)
{
    struct sbx_arena arena = {0};
    struct sbx_buffer text;
    struct sbx_entries entries;
    struct sbx_error ignored;
    const char *marker = sbx_path_join(&arena, path, SBX_PLACEHOLDER_MARKER);
    bool matches = sbx_file_kind(marker) == SBX_FILE_REGULAR &&
                   sbx_file_kind(path) == SBX_FILE_FOLDER &&
                   sbx_file_read(&arena, marker, sizeof SBX_PLACEHOLDER_TEXT, &text, &ignored) &&
                   sbx_equal(text.data, SBX_PLACEHOLDER_TEXT) &&
                   sbx_folder_list(&arena, path, &entries, &ignored) && entries.count == 1;
    sbx_arena_free(&arena);
    return matches;
}
