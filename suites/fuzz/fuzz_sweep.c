/* The input is read as a run's record, and as the config of a new repository. */
#include "policy/git_config.h"
#include "sweep/harmless.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void require(bool holds)
{
    if (!holds)
        abort();
}

/* It is written again as it was read, and a part of it is never taken for the whole. */
static void check_record(struct sbx_arena *arena, struct sbx_buffer bytes)
{
    struct sbx_run_scope scope, again;
    if (sbx_scope_decode(arena, bytes, &scope) != SBX_DECODED)
        return;
    struct sbx_buffer first = sbx_scope_encode(arena, &scope), part = {0};
    require(sbx_scope_decode(arena, first, &again) == SBX_DECODED);
    struct sbx_buffer second = sbx_scope_encode(arena, &again);
    require(first.size == second.size && memcmp(first.data, second.data, first.size) == 0);
    /* Needs follow the end, and one that is cut off only widens the sweep. */
    scope.need = SBX_SWEEP_ALL;
    first = sbx_scope_encode(arena, &scope);
    sbx_buffer_add(arena, &part, first.data, first.size - 1 - scope.start % first.size);
    require(sbx_scope_decode(arena, part, &again) == SBX_DECODED_PART);
    sbx_scope_overlap(arena, &again, &scope);
}

/* What is put back needs no second sweep, and a config that is left loses nothing by one. */
static void check_config(struct sbx_arena *arena, struct sbx_buffer text)
{
    const struct sbx_run_scope scope = {.caches = "/sbx-absent/cache"};
    const char *folder = "/sbx-absent/project/.git";
    struct sbx_config_verdict first = sbx_judge_git_config(arena, &scope, folder, text);
    struct sbx_buffer remains = {0};
    sbx_buffer_add_text(arena, &remains, first.remains);
    struct sbx_config_verdict second = sbx_judge_git_config(arena, &scope, folder, remains);
    require(!second.objection && sbx_equal(first.remains, second.remains));
    require(first.objection || sbx_git_config_parse(arena, text.data, text.size).count ==
                                   sbx_git_config_parse(arena, remains.data, remains.size).count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sbx_arena arena = {0};
    struct sbx_buffer bytes = {0};
    sbx_buffer_add(&arena, &bytes, data, size);
    check_record(&arena, bytes);
    check_config(&arena, bytes);
    sbx_arena_free(&arena);
    return 0;
}
