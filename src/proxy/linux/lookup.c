/* By c-ares, since a static glibc cannot safely load the host's NSS modules. */
#include "proxy/lookup.h"

#include "base/text.h"
#include "proxy/linux/hosts_file.h"
#include "proxy/socket_address.h"

/* Its newer call ignores the dot that ends a name, in the version that Debian 12 has. */
#define CARES_NO_DEPRECATED
#include <ares.h>
#include <ifaddrs.h>
#include <stdlib.h>
#include <string.h>

#define TIMEOUT_MS 2000 /* doubled for each further try */
#define TRIES 3
#define LOOK_MS 250

struct watch {
    uv_poll_t poll;
    struct sbx_lookups *lookups;
    int socket;
    struct watch *next;
};

struct sbx_lookups {
    ares_channel channel; /* only while there is work, since resolv.conf may change during a run */
    size_t open_queries;
    uv_timer_t timer;
    struct watch *watches;
};

struct query {
    struct sbx_arena arena; /* holds this too */
    struct sbx_lookups *lookups;
    struct sbx_addresses found;
    int awaited;
    int status;
    sbx_lookup_done *done;
    void *context;
};

static const int families[] = {AF_INET, AF_INET6};

static void on_ready(uv_poll_t *poll, int status, int events)
{
    struct watch *watch = poll->data;
    int socket = watch->socket;
    ares_process_fd(watch->lookups->channel,
                    status < 0 || events & UV_READABLE ? socket : ARES_SOCKET_BAD,
                    status < 0 || events & UV_WRITABLE ? socket : ARES_SOCKET_BAD);
}

static void on_time(uv_timer_t *timer)
{
    struct sbx_lookups *lookups = timer->data;
    ares_process_fd(lookups->channel, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
    if (lookups->open_queries)
        return;
    ares_destroy(lookups->channel);
    lookups->channel = NULL;
    uv_timer_stop(timer);
}

static void free_watch(uv_handle_t *poll)
{
    free(poll->data);
}

/* A socket that cannot be watched leaves its query to time out. */
static void on_socket_state(void *context, ares_socket_t socket, int reads, int writes)
{
    struct sbx_lookups *lookups = context;
    struct watch **place = &lookups->watches;
    while (*place && (*place)->socket != socket)
        place = &(*place)->next;
    struct watch *watch = *place;
    if (!reads && !writes) {
        if (watch) {
            *place = watch->next;
            uv_close((uv_handle_t *)&watch->poll, free_watch);
        }
        return;
    }
    if (!watch) {
        watch = calloc(1, sizeof *watch);
        if (!watch || uv_poll_init_socket(lookups->timer.loop, &watch->poll, socket) != 0) {
            free(watch);
            return;
        }
        watch->poll.data = *place = watch;
        watch->lookups = lookups;
        watch->socket = socket;
    }
    uv_poll_start(&watch->poll, (reads ? UV_READABLE : 0) | (writes ? UV_WRITABLE : 0), on_ready);
}

struct sbx_lookups *sbx_lookups_make(struct sbx_arena *arena, uv_loop_t *loop)
{
    struct sbx_lookups *lookups = sbx_alloc(arena, 1, sizeof *lookups);
    uv_timer_init(loop, &lookups->timer);
    return lookups->timer.data = lookups;
}

static int open_channel(struct sbx_lookups *lookups)
{
    struct ares_options options = {.flags = ARES_FLAG_NOALIASES,
                                   .timeout = TIMEOUT_MS,
                                   .tries = TRIES,
                                   .lookups = (char[]){"b"},
                                   .sock_state_cb = on_socket_state,
                                   .sock_state_cb_data = lookups};
    return ares_init_options(&lookups->channel, &options,
                             ARES_OPT_FLAGS | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES |
                                 ARES_OPT_LOOKUPS | ARES_OPT_SOCK_STATE_CB);
}

static void add_addresses(struct query *query, const struct hostent *host)
{
    for (char **bytes = host->h_addr_list; *bytes; bytes++) {
        struct sbx_address address = sbx_address_from_v4(*bytes);
        if (host->h_addrtype == AF_INET6)
            memcpy(address.bytes, *bytes, sizeof address.bytes);
        SBX_APPEND(&query->arena, &query->found, address);
    }
}

static void add_filed_addresses(struct query *query, const char *name)
{
    struct sbx_arena arena = {0};
    struct sbx_endpoint filed;
    for (struct sbx_hosts_file file = sbx_hosts_file_read(&arena); sbx_hosts_file_next(&file);)
        if (sbx_span_is(file.name, name) && sbx_hosts_file_address(&file, &filed))
            SBX_APPEND(&query->arena, &query->found, filed.address);
    sbx_arena_free(&arena);
}

static void conclude(struct query *query)
{
    struct sbx_arena arena = query->arena;
    query->lookups->open_queries--;
    query->done(query->context, query->found,
                ares_strerror(query->status ? query->status : ARES_ENODATA));
    sbx_arena_free(&arena);
}

static void on_answer(void *context, int status, int timeouts, struct hostent *host)
{
    (void)timeouts;
    struct query *query = context;
    if (status == ARES_SUCCESS)
        add_addresses(query, host);
    else
        query->status = status;
    if (--query->awaited == 0)
        conclude(query);
}

void sbx_lookup(struct sbx_lookups *lookups, const char *name, sbx_lookup_done *done, void *context)
{
    struct sbx_arena arena = {0};
    struct query *query = sbx_alloc(&arena, 1, sizeof *query);
    *query = (struct query){arena, lookups, .awaited = SBX_COUNT(families), .done = done,
                            .context = context};
    lookups->open_queries++;
    add_filed_addresses(query, name);
    if (!query->found.count && !lookups->channel &&
        (query->status = open_channel(lookups)) == ARES_SUCCESS)
        uv_timer_start(&lookups->timer, on_time, LOOK_MS, LOOK_MS);
    if (query->status || query->found.count) {
        conclude(query);
        return;
    }
    char asked[SBX_ENDPOINT_TEXT_SIZE];
    snprintf(asked, sizeof asked, strchr(name, '.') ? "%s." : "%s", name);
    for (size_t i = 0; i < SBX_COUNT(families); i++)
        ares_gethostbyname(lookups->channel, asked, families[i], on_answer, query);
}

void sbx_lookups_close(struct sbx_lookups *lookups)
{
    if (lookups->channel)
        ares_destroy(lookups->channel);
    uv_close((uv_handle_t *)&lookups->timer, NULL);
}

/* libuv's list lacks an interface with no carrier, such as an idle bridge, which still answers. */
bool sbx_own_addresses(struct sbx_arena *arena, struct sbx_addresses *own)
{
    struct ifaddrs *list;
    struct sbx_endpoint endpoint;
    if (getifaddrs(&list) != 0)
        return false;
    for (const struct ifaddrs *item = list; item; item = item->ifa_next)
        if (item->ifa_addr && sbx_socket_address_read(item->ifa_addr, &endpoint))
            SBX_APPEND(arena, own, endpoint.address);
    freeifaddrs(list);
    return true;
}
