#include "policy/git_config.h"

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Whatever comes first, a later setting is not lost. */
    struct sbx_arena arena = {0};
    const char *before = sbx_copy_part(&arena, (const char *)data, size);
    const char *text = sbx_format(&arena, "%s\n\n[core]\nhooksPath = last", before);
    sbx_git_config_parse(&arena, before);
    if (!sbx_strings_contain(sbx_git_config_parse(&arena, text).hooks_paths, "last"))
        abort();
    sbx_arena_free(&arena);
    return 0;
}
