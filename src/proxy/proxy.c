#include "proxy/proxy.h"

#include "proxy/answers.h"
#include "proxy/reception.h"
#include "proxy/socket_address.h"

#include <stdlib.h>

#define BACKLOG 4096
#define LONGEST_TICK_MS 500
#define DRAIN_MS 2000
#define MOST_TURNED_AWAY 256 /* that are told why, at one time */

struct door {
    uv_tcp_t listener;
    struct sbx_proxy *proxy;
    enum sbx_door_kind kind;
    struct sbx_endpoint address;
    struct door *next;
};

struct sbx_proxy {
    struct sbx_hub hub;
    struct sbx_arena arena;
    struct door *doors;
    uv_timer_t clock; /* runs while there are links */
    uv_async_t stop_order;
    uv_check_t drain_check;
    uint64_t stop_time;
    uv_thread_t thread;
    bool is_started;
};

static bool fail(struct sbx_error *err, int status, const char *step)
{
    return sbx_fail(err, "cannot %s: %s (%s)", step, uv_strerror(status), uv_err_name(status));
}

static void on_tick(uv_timer_t *clock)
{
    struct sbx_proxy *proxy = clock->data;
    for (struct sbx_link *link = proxy->hub.links, *next; link; link = next) {
        next = link->next;
        sbx_link_check_time(link);
    }
    if (!proxy->hub.links)
        uv_timer_stop(clock);
}

static void on_client(uv_stream_t *listener, int status)
{
    struct door *door = listener->data;
    struct sbx_proxy *proxy = door->proxy;
    struct sbx_hub *hub = &proxy->hub;
    struct sbx_proxy_limits limits = hub->settings.limits;
    struct sbx_link *link = status == 0 ? sbx_link_accept(hub, listener) : NULL;
    if (!link)
        return;
    uint64_t tick = limits.patience_ms < LONGEST_TICK_MS ? limits.patience_ms : LONGEST_TICK_MS;
    if (!uv_is_active((uv_handle_t *)&proxy->clock))
        uv_timer_start(&proxy->clock, on_tick, tick, tick);
    link->is_inward = door->kind == SBX_DOOR_INWARD;
    link->target = door->address;
    if (hub->link_count <= limits.most_connections)
        (door->kind == SBX_DOOR_PROXY ? sbx_receive_client : sbx_receive_forwarded)(link);
    else if (door->kind == SBX_DOOR_PROXY &&
             hub->link_count <= limits.most_connections + MOST_TURNED_AWAY)
        sbx_answer(link, SBX_HTTP_UNAVAILABLE, "sbx's proxy is at its limit of connections");
    else
        sbx_link_abort(link);
    sbx_link_pump(link);
}

static void close_all(struct sbx_proxy *proxy)
{
    while (proxy->hub.links)
        (sbx_link_is_drained(proxy->hub.links) ? sbx_link_close : sbx_link_abort)(proxy->hub.links);
    for (struct door *door = proxy->doors; door; door = door->next)
        uv_close((uv_handle_t *)&door->listener, NULL);
    sbx_lookups_close(proxy->hub.lookups);
    uv_close((uv_handle_t *)&proxy->clock, NULL);
    uv_close((uv_handle_t *)&proxy->stop_order, NULL);
    uv_close((uv_handle_t *)&proxy->drain_check, NULL);
}

/* Without a proxy the kernel would still deliver what a command wrote just before its end. */
static void on_turn_of_loop(uv_check_t *check)
{
    struct sbx_proxy *proxy = check->data;
    if (uv_now(&proxy->hub.loop) < proxy->stop_time)
        for (const struct sbx_link *link = proxy->hub.links; link; link = link->next)
            if (!sbx_link_is_drained(link))
                return;
    close_all(proxy);
}

static void on_stop_order(uv_async_t *order)
{
    struct sbx_proxy *proxy = order->data;
    proxy->stop_time = uv_now(&proxy->hub.loop) + DRAIN_MS;
    uv_check_start(&proxy->drain_check, on_turn_of_loop);
}

static void serve(void *argument)
{
    struct sbx_proxy *proxy = argument;
    uv_run(&proxy->hub.loop, UV_RUN_DEFAULT);
}

static void release(void *argument)
{
    struct sbx_proxy *proxy = argument;
    struct sbx_hub *hub = &proxy->hub;
    if (proxy->is_started) {
        uv_async_send(&proxy->stop_order);
        uv_thread_join(&proxy->thread);
    } else {
        close_all(proxy);
        serve(proxy);
    }
    uv_loop_close(&hub->loop);
    uv_mutex_destroy(&hub->refusals_lock);
    free(hub->read_buffer);
    sbx_arena_free(&hub->refusals_arena);
    sbx_arena_free(&hub->own_arena);
    sbx_arena_free(&proxy->arena);
}

struct sbx_proxy *sbx_proxy_make(struct sbx_arena *arena, const struct sbx_proxy_settings *settings,
                                 struct sbx_error *err)
{
    struct sbx_proxy *proxy = sbx_alloc(arena, 1, sizeof *proxy);
    struct sbx_hub *hub = &proxy->hub;
    int status = uv_mutex_init(&hub->refusals_lock);
    if (status == 0 && (status = uv_loop_init(&hub->loop)) == 0 &&
        (status = uv_async_init(&hub->loop, &proxy->stop_order, on_stop_order)) != 0)
        uv_loop_close(&hub->loop);
    if (status != 0) {
        fail(err, status, "make the proxy");
        return NULL;
    }
    hub->settings = *settings;
    if (settings->token)
        hub->login = sbx_basic_login(&proxy->arena, SBX_PROXY_USER, settings->token);
    hub->lookups = sbx_lookups_make(&proxy->arena, &hub->loop);
    uv_timer_init(&hub->loop, &proxy->clock);
    uv_check_init(&hub->loop, &proxy->drain_check);
    proxy->clock.data = proxy->stop_order.data = proxy->drain_check.data = proxy;
    return sbx_defer(arena, release, proxy);
}

bool sbx_proxy_add_door(struct sbx_proxy *proxy, enum sbx_door_kind kind, intptr_t socket,
                        struct sbx_error *err)
{
    struct door *door = sbx_alloc(&proxy->arena, 1, sizeof *door);
    *door = (struct door){.proxy = proxy, .kind = kind, .next = proxy->doors};
    proxy->doors = door;
    uv_tcp_init(&proxy->hub.loop, &door->listener);
    door->listener.data = door;
    union sbx_socket_address bound;
    int size = sizeof bound, status = uv_tcp_open(&door->listener, (uv_os_sock_t)socket);
    if (status == 0 && (status = uv_tcp_getsockname(&door->listener, &bound.any, &size)) == 0)
        status = uv_listen((uv_stream_t *)&door->listener, BACKLOG, on_client);
    if (status != 0)
        return fail(err, status, "listen for the command's connections");
    return (sbx_socket_address_read(&bound.any, &door->address) &&
            sbx_endpoint_is_loopback(&door->address)) ||
           sbx_fail(err, "a listener of the proxy was not on loopback when read back");
}

bool sbx_proxy_start(struct sbx_proxy *proxy, struct sbx_error *err)
{
    int status = uv_thread_create(&proxy->thread, serve, proxy);
    proxy->is_started = status == 0;
    return status == 0 || fail(err, status, "start the proxy");
}

struct sbx_proxy_refusals sbx_proxy_refusals(struct sbx_arena *arena, struct sbx_proxy *proxy)
{
    struct sbx_hub *hub = &proxy->hub;
    uv_mutex_lock(&hub->refusals_lock);
    struct sbx_proxy_refusals copies = {.dropped = hub->refusals.dropped};
    for (size_t i = 0; i < hub->refusals.count; i++)
        sbx_proxy_refusals_add(arena, &copies, hub->refusals.items[i]);
    uv_mutex_unlock(&hub->refusals_lock);
    return copies;
}
