#include "sandbox/network_traits.h"

#include "sandbox/windows/setup/state.h"

struct sbx_network_traits sbx_network_traits(struct sbx_arena *arena,
                                             const struct sbx_policy *policy)
{
    struct sbx_setup_state state;
    struct sbx_error ignored;
    if (policy->mode == SBX_MODE_UNELEVATED)
        return (struct sbx_network_traits){SBX_LOOPBACK_SHARED};
    bool is_open = sbx_setup_state_load(arena, &state, &ignored) && state.allow_loopback;
    return (struct sbx_network_traits){is_open ? SBX_LOOPBACK_SHARED : SBX_LOOPBACK_CLOSED,
                                       SBX_RESERVED_PORT_FIRST, SBX_RESERVED_PORT_LAST};
}

bool sbx_is_socket(const char *path)
{
    (void)path;
    return false;
}
