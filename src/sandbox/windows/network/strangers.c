#include "sandbox/windows/network/strangers.h"

#include "base/path.h"
#include "base/system.h"
#include "sandbox/windows/network/listeners.h"
#include "sandbox/windows/setup/state.h"

static bool read_range(struct sbx_arena *arena, struct sbx_listeners *found, struct sbx_error *err)
{
    return sbx_listeners_read(arena, SBX_PROXY_PORT_FIRST, SBX_PROXY_PORT_LAST, found, err);
}

static bool is_among(struct sbx_listeners all, struct sbx_listener one)
{
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].port == one.port && all.items[i].process_id == one.process_id)
            return true;
    return false;
}

/* Going by the name catches a mishap. A program outside the sandbox has no need to deceive sbx. */
static bool is_sbx(const char *program, const char *own_path)
{
    return program && (sbx_equal_ignoring_case(program, "sbx.exe") ||
                       sbx_equal_ignoring_case(program, sbx_path_name(own_path)));
}

bool sbx_proxy_ports_check(struct sbx_arena *arena, struct sbx_error *err)
{
    struct sbx_listeners found = {0}, later = {0};
    const char *own = NULL;
    if (!read_range(arena, &found, err))
        return false;
    /* One with no name is a run that has just ended, or a socket that outlives its process. The
     * second look tells them apart. */
    if (found.count && !(sbx_listeners_name(arena, found, err) && read_range(arena, &later, err) &&
                         sbx_own_path(arena, &own, err)))
        return false;
    for (size_t i = 0; i < found.count; i++) {
        struct sbx_listener one = found.items[i];
        if (is_sbx(one.program, own) || !is_among(later, one))
            continue;
        sbx_fail(err, "%s (process %lu) listens on port %u, where the command could reach it",
                 one.program ? one.program : "a program", (unsigned long)one.process_id, one.port);
        return sbx_advise(err, NULL,
                          "Stop it, or give it another port: %d to %d are for sbx's proxies.",
                          SBX_PROXY_PORT_FIRST, SBX_PROXY_PORT_LAST);
    }
    return true;
}
