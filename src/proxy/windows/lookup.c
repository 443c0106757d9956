/* By the system's own resolver, on libuv's threads. */
#include "proxy/lookup.h"

#include "proxy/socket_address.h"

struct sbx_lookups {
    uv_loop_t *loop;
    struct query *queries;
};

struct query {
    struct sbx_arena arena; /* holds this too */
    uv_getaddrinfo_t request;
    struct sbx_lookups *lookups;
    sbx_lookup_done *done;
    void *context;
    struct query *next;
};

struct sbx_lookups *sbx_lookups_make(struct sbx_arena *arena, uv_loop_t *loop)
{
    struct sbx_lookups *lookups = sbx_alloc(arena, 1, sizeof *lookups);
    lookups->loop = loop;
    return lookups;
}

static void on_answer(uv_getaddrinfo_t *request, int status, struct addrinfo *list)
{
    struct query *query = request->data, **place = &query->lookups->queries;
    struct sbx_arena arena = query->arena;
    struct sbx_addresses found = {0};
    struct sbx_endpoint endpoint;
    while (*place != query)
        place = &(*place)->next;
    *place = query->next;
    for (const struct addrinfo *item = list; item; item = item->ai_next)
        if (sbx_socket_address_read(item->ai_addr, &endpoint))
            SBX_APPEND(&arena, &found, endpoint.address);
    uv_freeaddrinfo(list);
    query->done(query->context, found, uv_strerror(status ? status : UV_EAI_NODATA));
    sbx_arena_free(&arena);
}

/* Windows adds no suffix to a name that has a dot, unless a policy tells it to. */
void sbx_lookup(struct sbx_lookups *lookups, const char *name, sbx_lookup_done *done, void *context)
{
    struct sbx_arena arena = {0};
    struct query *query = sbx_alloc(&arena, 1, sizeof *query);
    *query = (struct query){arena, {.data = query}, lookups, done, context, lookups->queries};
    lookups->queries = query;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    int status = uv_getaddrinfo(lookups->loop, &query->request, on_answer, name, NULL, &hints);
    if (status != 0)
        on_answer(&query->request, status, NULL);
}

/* One that a thread has begun cannot be cancelled, and the loop waits for it. */
void sbx_lookups_close(struct sbx_lookups *lookups)
{
    for (struct query *query = lookups->queries; query; query = query->next)
        uv_cancel((uv_req_t *)&query->request);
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
