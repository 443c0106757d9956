/* By the system's own resolver, on its pool of threads. libuv's way would make the end of a run
 * wait for each lookup that has begun, so here such a one is abandoned to its thread. */
#include "proxy/lookup.h"

#include "base/windows/win32.h"
#include "proxy/socket_address.h"

struct sbx_lookups {
    uv_async_t bell;
    struct query *queries;
};

struct query {
    struct sbx_arena arena; /* holds this too */
    const wchar_t *name;
    sbx_lookup_done *done;
    void *context;
    struct query *next;
    struct sbx_addresses found;
    int code;
    /* Under the lock. Whichever of the two threads is the later frees the query. */
    struct sbx_lookups *lookups; /* NULL once it is abandoned */
    bool is_answered;
};

static SRWLOCK lock = SRWLOCK_INIT; /* outlives every proxy, as a lookup may */

static void free_query(struct query *query)
{
    struct sbx_arena arena = query->arena;
    sbx_arena_free(&arena);
}

static void CALLBACK ask(PTP_CALLBACK_INSTANCE instance, void *context)
{
    struct query *query = context;
    ADDRINFOW hints = {.ai_socktype = SOCK_STREAM}, *list = NULL;
    struct sbx_endpoint endpoint;
    CallbackMayRunLong(instance);
    query->code = GetAddrInfoW(query->name, NULL, &hints, &list);
    if (query->code == 0) {
        for (const ADDRINFOW *item = list; item; item = item->ai_next)
            if (sbx_socket_address_read(item->ai_addr, &endpoint))
                SBX_APPEND(&query->arena, &query->found, endpoint.address);
        FreeAddrInfoW(list);
    }
    AcquireSRWLockExclusive(&lock);
    struct sbx_lookups *lookups = query->lookups;
    query->is_answered = true;
    if (lookups)
        uv_async_send(&lookups->bell);
    ReleaseSRWLockExclusive(&lock);
    if (!lookups)
        free_query(query);
}

static struct query *take_answered(struct sbx_lookups *lookups)
{
    struct query **place = &lookups->queries;
    AcquireSRWLockExclusive(&lock);
    while (*place && !(*place)->is_answered)
        place = &(*place)->next;
    ReleaseSRWLockExclusive(&lock);
    struct query *query = *place;
    if (query)
        *place = query->next;
    return query;
}

static const char *problem_of(struct query *query)
{
    if (query->code == 0 || query->code == WSAHOST_NOT_FOUND || query->code == WSANO_DATA)
        return "the name has no address";
    return sbx_format(&query->arena, "the lookup failed with error %d", query->code);
}

static void on_bell(uv_async_t *bell)
{
    for (struct query *query; (query = take_answered(bell->data)) != NULL;) {
        query->done(query->context, query->found, problem_of(query));
        free_query(query);
    }
}

struct sbx_lookups *sbx_lookups_make(struct sbx_arena *arena, uv_loop_t *loop)
{
    struct sbx_lookups *lookups = sbx_alloc(arena, 1, sizeof *lookups);
    uv_async_init(loop, &lookups->bell, on_bell); /* cannot fail on Windows */
    lookups->bell.data = lookups;
    return lookups;
}

/* Windows adds no suffix to a name that has a dot, unless a policy tells it to. */
void sbx_lookup(struct sbx_lookups *lookups, const char *name, sbx_lookup_done *done, void *context)
{
    struct sbx_arena arena = {0};
    struct query *query = sbx_alloc(&arena, 1, sizeof *query);
    const wchar_t *wide = sbx_wide(&arena, name);
    *query = (struct query){arena, wide, done, context, lookups->queries, .lookups = lookups};
    if (TrySubmitThreadpoolCallback(ask, query, NULL)) {
        lookups->queries = query;
        return;
    }
    free_query(query);
    done(context, (struct sbx_addresses){0}, "Windows has no thread for the lookup");
}

void sbx_lookups_close(struct sbx_lookups *lookups)
{
    for (struct query *query; (query = lookups->queries) != NULL;) {
        lookups->queries = query->next;
        query->done(query->context, (struct sbx_addresses){0}, "the run has ended");
        AcquireSRWLockExclusive(&lock);
        bool is_answered = query->is_answered;
        query->lookups = NULL;
        ReleaseSRWLockExclusive(&lock);
        if (is_answered)
            free_query(query);
    }
    uv_close((uv_handle_t *)&lookups->bell, NULL);
}

bool sbx_own_addresses(struct sbx_arena *arena, struct sbx_addresses *own)
{
    uv_interface_address_t *list;
    int count;
    struct sbx_endpoint endpoint;
    if (uv_interface_addresses(&list, &count) != 0)
        return false;
    for (int i = 0; i < count; i++)
        if (sbx_socket_address_read((const struct sockaddr *)&list[i].address, &endpoint))
            SBX_APPEND(arena, own, endpoint.address);
    uv_free_interface_addresses(list, count);
    return true;
}
