#include "base/path.h"

#include <string.h>

bool sbx_path_is_absolute(const char *path)
{
    return sbx_path_root_length(path) > 0;
}

bool sbx_path_is_root(const char *path)
{
    return *path && sbx_path_root_length(path) >= strlen(path);
}

bool sbx_path_equal(const char *a, const char *b)
{
    size_t length = strlen(a);
    return length == strlen(b) && sbx_path_bytes_equal(a, b, length);
}

bool sbx_path_is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    if (length == 0 || strlen(path) < length)
        return false;
    bool at_boundary = path[length] == '\0' || path[length] == sbx_path_separator ||
                       folder[length - 1] == sbx_path_separator;
    return at_boundary && sbx_path_bytes_equal(path, folder, length);
}

char *sbx_path_join(struct sbx_arena *arena, const char *folder, const char *tail)
{
    if (sbx_path_is_absolute(tail))
        folder = "";
    size_t whole = strlen(folder), kept = whole;
    if (sbx_path_is_absolute(folder) && (*tail == '/' || *tail == sbx_path_separator)) {
        kept = sbx_path_root_length(folder);
        tail++;
    }
    size_t added = strlen(tail);
    char *path = sbx_alloc(arena, whole + added + 2, 1);
    memcpy(path, folder, whole + 1);
    if (kept && added && path[kept - 1] != sbx_path_separator)
        path[kept++] = sbx_path_separator;
    memcpy(path + kept, tail, added + 1);
    for (char *slash = path + kept; (slash = strchr(slash, '/')) != NULL; slash++)
        *slash = sbx_path_separator;
    return path;
}

const char *sbx_path_name(const char *path)
{
    const char *name = path + strlen(path), *first = path + sbx_path_root_length(path);
    while (name > first && name[-1] != sbx_path_separator && name[-1] != '/')
        name--;
    return name;
}

char *sbx_path_parent(struct sbx_arena *arena, const char *path)
{
    size_t length = (size_t)(sbx_path_name(path) - path);
    if (length == 0)
        return sbx_copy(arena, ".");
    return sbx_copy_part(arena, path, length > sbx_path_root_length(path) ? length - 1 : length);
}

bool sbx_within_any(struct sbx_strings folders, const char *path)
{
    for (size_t i = 0; i < folders.count; i++)
        if (sbx_path_is_within(path, folders.items[i]))
            return true;
    return false;
}

bool sbx_paths_contain(struct sbx_strings paths, const char *path)
{
    for (size_t i = 0; i < paths.count; i++)
        if (sbx_path_equal(path, paths.items[i]))
            return true;
    return false;
}
