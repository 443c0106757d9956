#include "policy/git_commands.h"
#include "policy/git_config.h"

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Whatever comes first, a later setting is not lost. */
    struct sbx_arena arena = {0};
    struct sbx_buffer text = {0};
    sbx_buffer_add(&arena, &text, data, size);
    sbx_buffer_add_text(&arena, &text, "\n\n\n[core]\nhooksPath = last");
    sbx_git_config_parse(&arena, text.data, size);
    struct sbx_git_config config = sbx_git_config_parse(&arena, text.data, text.size);
    if (!config.count || !sbx_equal(config.items[config.count - 1].key, "core.hookspath") ||
        !sbx_equal(config.items[config.count - 1].value, "last"))
        abort();

    struct sbx_git_places places = {0};
    sbx_git_command_places(&arena, sbx_defaults_read(&arena, "git-programs.txt"), text.data,
                           &places);
    sbx_arena_free(&arena);
    return 0;
}
