#include "sandbox/linux/reserve.h"

#include "base/environment.h"
#include "base/file.h"
#include "cache/disk.h"
#include "cache/furnish.h"

#include <errno.h>

static void move_variables(struct sbx_arena *arena, struct sbx_reservation *reserved,
                           const char *from, const char *to)
{
    struct sbx_strings env = {0};
    for (size_t i = 0; i < reserved->env.count; i++)
        sbx_strings_add(arena, &env, sbx_replace(arena, reserved->env.items[i], from, to));
    reserved->env = env;
}

/* An account without a home of its own, such as nobody, gets a cache that lasts one run. */
static void make_cache(struct sbx_arena *arena, struct sbx_events events,
                       struct sbx_reservation *reserved)
{
    const char *cache = reserved->policy.cache;
    struct sbx_error why;
    if (!cache || sbx_cache_furnish(&reserved->policy, &why))
        return;
    sbx_warn(events, sbx_format(arena, "caches will last this run only: %s", why.message));
    move_variables(arena, reserved, cache, "/tmp/.cache");
    reserved->policy.cache = NULL;
}

/* A mount needs a folder on the host too. It is one that pnpm would make itself. */
static void make_store(struct sbx_arena *arena, struct sbx_reservation *reserved)
{
    struct sbx_loans *loans = &reserved->policy.loans;
    struct sbx_error ignored;
    if (!loans->store.host ||
        (reserved->policy.cache && sbx_folder_make_exactly(loans->store.own) &&
         sbx_folder_make(loans->store.host, &ignored)))
        return;
    const char *other = reserved->policy.cache ? loans->store.own : "/tmp/.cache/pnpm";
    const char *named = sbx_environment_get(reserved->policy.env, "npm_config_store_dir");
    move_variables(arena, reserved, named, other);
    loans->store.host = NULL;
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
    make_store(arena, reserved);
    struct sbx_placeholders *held = sbx_alloc(arena, 1, sizeof *held);
    *held = sbx_placeholders_hold(arena, request->policy, has_broker, request->events);
    sbx_defer(arena, release, held);
    reserved->policy.protected_paths = held->protected_paths;
    reserved->full_roots = held->full_roots;
    return !held->vanished || sbx_fail_native(err, ENOENT, "cannot protect %s", held->vanished);
}
