#include "policy/git_index.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static bool wants_all(void *context, const char *path)
{
    (void)context;
    return path != NULL;
}

/* The command writes the index, and sbx reads it outside the sandbox. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sbx_arena arena = {0};
    struct sbx_index_entries entries;
    for (size_t hash_size = 20; hash_size <= 32; hash_size += 12) {
        sbx_git_index_parse(&arena, (struct sbx_buffer){(char *)data, size},
                            (struct sbx_index_query){hash_size, wants_all}, &entries);
        for (size_t i = 0; i < entries.count; i++)
            if (strlen(entries.items[i].path) >= size)
                abort();
    }
    sbx_arena_free(&arena);
    return 0;
}
