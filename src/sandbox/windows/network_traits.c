#include "sandbox/network_traits.h"

#include "sandbox/windows/setup/state.h"

struct sbx_network_traits sbx_network_traits(struct sbx_arena *arena,
                                             const struct sbx_policy *policy)
{
    struct sbx_setup_state state;
    struct sbx_error ignored;
    if (policy->mode == SBX_MODE_UNELEVATED)
        return (struct sbx_network_traits){SBX_LOOPBACK_SHARED};
    struct sbx_network_traits traits = {SBX_LOOPBACK_CLOSED, SBX_RESERVED_PORT_FIRST,
                                        SBX_RESERVED_PORT_LAST};
    if (!sbx_setup_state_load(arena, &state, &ignored))
        return traits;
    if (state.allow_loopback) {
        traits.loopback = SBX_LOOPBACK_SHARED;
    } else if (sbx_setup_has_permit(&state)) {
        traits.first_for_proxies = SBX_PROXY_PORT_FIRST;
        traits.last_for_proxies = SBX_PROXY_PORT_LAST;
    } else {
        traits.closes_proxy = true;
    }
    return traits;
}

bool sbx_is_socket(const char *path)
{
    (void)path;
    return false;
}
