#include "policy/placeholder.h"

#include "base/file.h"
#include "base/path.h"

#include <string.h>

const char *const sbx_protected_names[] = {".git", ".codex", ".agents", NULL};

enum sbx_placeholder_state sbx_placeholder_judge(struct sbx_placeholder_signs signs)
{
    if (signs.marker == SBX_MARKER_WHOLE)
        return signs.holds_more ? SBX_PLACEHOLDER_OCCUPIED : SBX_PLACEHOLDER_BARE;
    return signs.marker == SBX_MARKER_UNWRITTEN && signs.is_stamped && !signs.holds_more
               ? SBX_PLACEHOLDER_HALF_MADE
               : SBX_NO_PLACEHOLDER;
}

enum sbx_marker sbx_marker_judge(const char *content, size_t size)
{
    return size == sizeof SBX_PLACEHOLDER_TEXT - 1 &&
                   memcmp(content, SBX_PLACEHOLDER_TEXT, size) == 0
               ? SBX_MARKER_WHOLE
               : SBX_MARKER_FOREIGN;
}

static bool read_regular(struct sbx_arena *arena, const char *path, size_t limit,
                         struct sbx_buffer *text)
{
    struct sbx_error ignored;
    return sbx_file_kind(path) == SBX_FILE_REGULAR &&
           sbx_file_read(arena, path, limit, text, &ignored);
}

enum sbx_placeholder_state sbx_placeholder_look(const char *path)
{
    struct sbx_arena arena = {0};
    struct sbx_placeholder_signs signs = {SBX_MARKER_FOREIGN};
    struct sbx_buffer text;
    struct sbx_entries entries;
    struct sbx_error ignored;
    if (read_regular(&arena, sbx_path_join(&arena, path, SBX_PLACEHOLDER_MARKER),
                     sizeof SBX_PLACEHOLDER_TEXT, &text) &&
        sbx_file_kind(path) == SBX_FILE_FOLDER)
        signs.marker = sbx_marker_judge(text.data, text.size);
    if (signs.marker == SBX_MARKER_WHOLE)
        signs.holds_more = !sbx_folder_list(&arena, path, &entries, &ignored) || entries.count > 1;
    sbx_arena_free(&arena);
    return sbx_placeholder_judge(signs);
}

bool sbx_is_placeholder(const char *path)
{
    return sbx_placeholder_look(path) == SBX_PLACEHOLDER_BARE;
}

bool sbx_is_file_placeholder(const char *path)
{
    struct sbx_arena arena = {0};
    struct sbx_buffer text;
    bool matches = read_regular(&arena, path, sizeof SBX_FILE_PLACEHOLDER_TEXT - 1, &text) &&
                   sbx_equal(text.data, SBX_FILE_PLACEHOLDER_TEXT);
    sbx_arena_free(&arena);
    return matches;
}
