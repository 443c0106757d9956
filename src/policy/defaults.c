#include "policy/defaults.h"

#include "base/embedded.h"

#include <stdlib.h>
#include <string.h>

extern const struct sbx_embedded_file sbx_builtin_defaults[];

struct sbx_defaults sbx_defaults_read(struct sbx_arena *arena, const char *name)
{
    const struct sbx_embedded_file *file = sbx_builtin_defaults;
    while (file->name && !sbx_equal(file->name, name))
        file++;
    if (!file->name)
        abort();

    struct sbx_defaults rows = {0};
    const char *heading = "";
    for (char *line = sbx_copy(arena, file->data), *next; *line; line = next) {
        const char *end = strchr(line, '\n');
        size_t length = end ? (size_t)(end - line) : strlen(line);
        next = line + length + (end != NULL);
        length -= length && line[length - 1] == '\r';
        line[length] = '\0';
        if (*line == '[' && line[length - 1] == ']') {
            line[length - 1] = '\0';
            heading = line + 1;
        } else if (*line && *line != '#') {
            SBX_APPEND(arena, &rows, (struct sbx_default){heading, line});
        }
    }
    return rows;
}
