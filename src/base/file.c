#include "base/file.h"

#include "base/path.h"

#include <string.h>

bool sbx_take_as_text(const char *name, struct sbx_buffer *text, struct sbx_error *err)
{
    if (sbx_starts_with(text->data, "\xFF\xFE") || sbx_starts_with(text->data, "\xFE\xFF")) {
        sbx_fail(err, "%s is saved as UTF-16", name);
        return sbx_advise(err, NULL, "Save it as UTF-8.");
    }
    if (sbx_starts_with(text->data, "\xEF\xBB\xBF")) {
        text->size -= 3;
        memmove(text->data, text->data + 3, text->size + 1);
    }
    return true;
}

bool sbx_file_read_text(struct sbx_arena *arena, const char *path, size_t limit,
                        struct sbx_buffer *text, struct sbx_error *err)
{
    return sbx_file_read(arena, path, limit, text, err) && sbx_take_as_text(path, text, err);
}

const char *sbx_nearest_existing(struct sbx_arena *arena, const char *path)
{
    while (sbx_file_kind(path) == SBX_FILE_ABSENT && !sbx_path_is_root(path))
        path = sbx_path_parent(arena, path);
    return path;
}
