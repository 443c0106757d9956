#include "sandbox/linux/reserve.h"

#include "base/file.h"

#include <errno.h>

/* An account without a home of its own, such as nobody, gets a cache that lasts one run. */
static void make_cache(struct sbx_arena *arena, struct sbx_events events,
                       struct sbx_reservation *reserved)
{
    const char *cache = reserved->policy.cache;
    struct sbx_error why;
    if (!cache || sbx_folder_make(cache, &why))
        return;
    sbx_warn(events, sbx_format(arena, "caches will last this run only: %s", why.message));
    struct sbx_strings env = {0};
    for (size_t i = 0; i < reserved->env.count; i++)
        sbx_strings_add(arena, &env,
                        sbx_replace(arena, reserved->env.items[i], cache, "/tmp/.cache"));
    reserved->env = env;
    reserved->policy.cache = NULL;
}

static void release(void *held)
{
    sbx_placeholders_release(*(struct sbx_placeholders *)held);
}

bool sbx_reserve(struct sbx_arena *arena, const struct sbx_run_request *request, bool has_broker,
                 struct sbx_reservation *reserved, struct sbx_error *err)
{
    *reserved = (struct sbx_reservation){*request->policy, request->env};
    if (request->policy->shared_temp && !sbx_folder_make(request->policy->shared_temp, err))
        return false;
    make_cache(arena, request->events, reserved);
    struct sbx_placeholders *held = sbx_alloc(arena, 1, sizeof *held);
    *held = sbx_placeholders_hold(arena, request->policy, has_broker, request->events);
    sbx_defer(arena, release, held);
    reserved->policy.protected_paths = held->protected_paths;
    return !held->vanished || sbx_fail_native(err, ENOENT, "cannot protect %s", held->vanished);
}
