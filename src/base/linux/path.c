#include "base/path.h"

#include <string.h>

const char sbx_path_separator = '/';
const char sbx_path_list_separator = ':';

size_t sbx_path_root_length(const char *path)
{
    return path[0] == '/';
}

bool sbx_path_bytes_equal(const char *a, const char *b, size_t length)
{
    return memcmp(a, b, length) == 0;
}
