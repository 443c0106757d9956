/* A command's text: as a line of a log, and as the target of a refusal in a learned profile. */
#include "doctor/learned.h"
#include "doctor/log_words.h"
#include "policy/config.h"

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sbx_arena arena = {0};
    sbx_log_line_read(&arena, sbx_defaults_read(&arena, "log-signs.txt"), (const char *)data, size);

    /* Whatever the text is, the profile is valid and grants nothing. */
    const char *text = sbx_copy_part(&arena, (const char *)data, size);
    struct sbx_refusal refusal = {{SBX_DENIED_WRITE, text, .program = text}, text};
    struct sbx_buffer profile = {0};
    sbx_buffer_add_text(&arena, &profile,
                        sbx_learned_profile(&arena, (struct sbx_refusals){&refusal, 1},
                                            &(struct sbx_denials){.is_observed = {true}}));
    struct sbx_config config;
    struct sbx_error err;
    if (!sbx_config_parse(&arena, "learned", profile.data, profile.size, &config, &err) ||
        config.layer.count)
        abort();
    sbx_arena_free(&arena);
    return 0;
}
