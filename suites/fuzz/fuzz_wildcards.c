/* A pattern and a name, with a slash between them, against the other matcher that sbx has. */
#include "policy/wildcards.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sbx_arena arena = {0};
    const char *text =
        sbx_replace(&arena, sbx_copy_part(&arena, (const char *)data, size), "?", "");
    size_t length = strcspn(text, "/");
    const char *pattern = sbx_copy_part(&arena, text, length);
    const char *name = text + length + (text[length] == '/');
    if (sbx_name_matches(pattern, name) != sbx_glob_matches(pattern, name, false))
        abort();
    sbx_arena_free(&arena);
    return 0;
}
