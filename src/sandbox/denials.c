#include "sandbox/denials.h"

#include "base/path.h"
#include "policy/defaults.h"

#include <string.h>

#define ONLY_FOR " = "

const char *const sbx_denial_kind_names[SBX_DENIAL_KINDS] = {
    [SBX_DENIED_WRITE] = "write",
    [SBX_DENIED_READ] = "read",
    [SBX_DENIED_NETWORK] = "network",
    [SBX_DENIED_SOCKET] = "socket",
};

void sbx_denials_add_proxys(struct sbx_arena *arena, struct sbx_denials *denials,
                            struct sbx_proxy_refusals refusals)
{
    for (size_t i = 0; i < refusals.count; i++) {
        struct sbx_proxy_refusal refusal = refusals.items[i];
        SBX_APPEND(arena, denials,
                   (struct sbx_denial){SBX_DENIED_NETWORK, refusal.target,
                                       .program = refusal.program, .count = refusal.count,
                                       .reason = refusal.reason});
    }
    denials->dropped += refusals.dropped;
}

bool sbx_denial_is_noise(struct sbx_arena *arena, const struct sbx_denial *denial,
                         const char *command)
{
    struct sbx_defaults rows = sbx_defaults_read(arena, "noise.txt");
    for (size_t i = 0; i < rows.count; i++) {
        const char *glob = rows.items[i].text, *only = strstr(glob, ONLY_FOR);
        if (!sbx_equal(rows.items[i].heading, sbx_denial_kind_names[denial->kind]) ||
            (only && !sbx_equal(only + strlen(ONLY_FOR), command)))
            continue;
        if (only)
            glob = sbx_copy_part(arena, glob, (size_t)(only - glob));
        if (sbx_glob_matches(glob, denial->target, false))
            return true;
    }
    return false;
}

bool sbx_denial_is_guarded(const struct sbx_policy *policy, const struct sbx_denial *denial)
{
    if (denial->kind != SBX_DENIED_WRITE)
        return false;
    struct sbx_ruling ruling = sbx_policy_ruling(policy, denial->target, SBX_ACTION_WRITE);
    return ruling.allowed || ruling.ground == SBX_GROUND_PROTECTED ||
           sbx_within_any(policy->watch.outside, denial->target);
}
