#include "proxy/refusals.h"

#include "base/text.h"

static const char *copy_of(struct sbx_arena *arena, const char *text)
{
    return text && *text ? sbx_copy(arena, text) : NULL;
}

void sbx_proxy_refusals_add(struct sbx_arena *arena, struct sbx_proxy_refusals *refusals,
                            struct sbx_proxy_refusal refusal)
{
    for (size_t i = 0; i < refusals->count; i++) {
        struct sbx_proxy_refusal *known = &refusals->items[i];
        if (sbx_equal(known->target, refusal.target) &&
            sbx_equal(known->reason.because, refusal.reason.because)) {
            known->count += refusal.count;
            return;
        }
    }
    if (refusals->count == SBX_MOST_PROXY_REFUSALS) {
        refusals->dropped += refusal.count;
        return;
    }
    refusal.target = copy_of(arena, refusal.target);
    refusal.program = copy_of(arena, refusal.program);
    refusal.reason.because = copy_of(arena, refusal.reason.because);
    refusal.reason.rule = copy_of(arena, refusal.reason.rule);
    SBX_APPEND(arena, refusals, refusal);
}
