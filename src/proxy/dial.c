#include "proxy/dial.h"

#include "proxy/gate.h"
#include "proxy/socket_address.h"
#include "proxy/upstream_talk.h"

#include <stdio.h>
#include <stdlib.h>

#define SHARES_OF_PATIENCE 6 /* an address gets one if there is another to try */

static void conclude(struct sbx_link *link, enum sbx_dial_outcome outcome)
{
    link->on_trouble = NULL;
    if (link->dial.waiting_lookup)
        *link->dial.waiting_lookup = NULL;
    link->dial.waiting_lookup = NULL;
    if (outcome != SBX_DIAL_CONNECTED)
        sbx_end_drop(&link->server);
    link->dial.done(link, outcome);
}

static void fail(struct sbx_link *link, enum sbx_dial_outcome outcome, const char *problem)
{
    char target[SBX_ENDPOINT_TEXT_SIZE];
    const struct sbx_upstream *upstream = link->dial.upstream;
    snprintf(link->why, sizeof link->why, "sbx allows %s, but cannot reach it%s%s: %s",
             sbx_endpoint_format(&link->target, target), upstream ? " through the proxy in " : "",
             upstream ? upstream->variable : "", problem);
    conclude(link, outcome);
}

static void give_up(struct sbx_link *link, bool is_timeout)
{
    fail(link, is_timeout ? SBX_DIAL_TIMED_OUT : SBX_DIAL_UNREACHABLE,
         is_timeout ? "no answer came in time" : "the connection was closed");
}

static void on_tunnel(struct sbx_link *link, const char *problem)
{
    if (problem)
        fail(link, SBX_DIAL_UNREACHABLE, problem);
    else
        conclude(link, SBX_DIAL_CONNECTED);
}

static void try_next(struct sbx_link *link, int last_error);

static void skip_address(struct sbx_link *link, bool is_timeout)
{
    (void)is_timeout;
    try_next(link, UV_ETIMEDOUT);
}

static void on_connected(uv_connect_t *request, int status)
{
    struct sbx_end *end = request->handle->data;
    free(request);
    if (!end)
        return;
    struct sbx_link *link = end->link;
    end->is_connected = status == 0;
    if (status != 0) {
        try_next(link, status);
    } else if (link->dial.upstream && !link->dial.passes_urls) {
        link->on_trouble = give_up;
        sbx_link_allow_time(link, link->hub->settings.limits.patience_ms, false);
        sbx_upstream_open_tunnel(link, on_tunnel);
    } else {
        conclude(link, SBX_DIAL_CONNECTED);
    }
    sbx_link_pump(link);
}

static int start_connecting(struct sbx_link *link, struct sbx_address address)
{
    const struct sbx_proxy_settings *settings = &link->hub->settings;
    if (!sbx_end_renew(&link->server))
        return UV_ENOMEM;
    if (link->is_inward) {
        intptr_t inner = settings->inner_socket(settings->context, sbx_address_is_v4(address));
        if (inner < 0 || uv_tcp_open(link->server.socket, (uv_os_sock_t)inner) != 0)
            return UV_ENETDOWN;
    }
    union sbx_socket_address where;
    sbx_socket_address_make(address, link->dial.port, &where);
    uv_connect_t *request = malloc(sizeof *request);
    int status = request ? uv_tcp_connect(request, link->server.socket, &where.any, on_connected)
                         : UV_ENOMEM;
    if (status != 0)
        free(request);
    return status;
}

static void try_next(struct sbx_link *link, int last_error)
{
    struct sbx_dial *dial = &link->dial;
    uint64_t patience = link->hub->settings.limits.patience_ms;
    while (dial->tried < dial->count) {
        int status = start_connecting(link, dial->addresses[dial->tried++]);
        if (status == 0) {
            link->on_trouble = skip_address;
            sbx_link_allow_time(
                link, dial->tried < dial->count ? patience / SHARES_OF_PATIENCE : patience, false);
            return;
        }
        last_error = last_error ? last_error : status;
    }
    fail(link,
         last_error == UV_ECONNREFUSED ? SBX_DIAL_TURNED_AWAY
         : last_error == UV_ETIMEDOUT  ? SBX_DIAL_TIMED_OUT
                                       : SBX_DIAL_UNREACHABLE,
         uv_strerror(last_error));
}

/* IPv4 first: where only one of the two works, it is nearly always that one. */
static void dial_among(struct sbx_link *link, struct sbx_addresses found)
{
    struct sbx_dial *dial = &link->dial;
    if (!dial->upstream && !sbx_gate_admits_addresses(link, found)) {
        conclude(link, SBX_DIAL_FORBIDDEN);
        return;
    }
    for (size_t family = 1; family <= 2; family++)
        for (size_t i = 0; i < found.count && dial->count < family * SBX_MOST_DIALLED / 2; i++)
            if (sbx_address_is_v4(found.items[i]) == (family == 1))
                dial->addresses[dial->count++] = found.items[i];
    try_next(link, 0);
}

/* It outlives a link that is closed meanwhile. */
struct waiter {
    struct sbx_link *link;
    struct sbx_hub *hub;
};

static void on_found(void *context, struct sbx_addresses found, const char *problem)
{
    struct waiter *waiter = context;
    struct sbx_link *link = waiter->link;
    waiter->hub->lookup_count--;
    free(waiter);
    if (!link)
        return;
    link->dial.waiting_lookup = NULL;
    if (found.count)
        dial_among(link, found);
    else
        fail(link, SBX_DIAL_UNREACHABLE, problem);
    sbx_link_pump(link);
}

static void look_up(struct sbx_link *link, const char *name)
{
    struct sbx_hub *hub = link->hub;
    struct waiter *waiter =
        hub->lookup_count < hub->settings.limits.most_connections ? malloc(sizeof *waiter) : NULL;
    if (!waiter) {
        fail(link, SBX_DIAL_UNREACHABLE, "too many lookups are under way");
        return;
    }
    *waiter = (struct waiter){link, hub};
    link->dial.waiting_lookup = &waiter->link;
    hub->lookup_count++;
    sbx_lookup(hub->lookups, name, on_found, waiter);
}

static void begin(struct sbx_link *link, sbx_dial_done *done)
{
    sbx_end_drop(&link->server);
    link->client.take = NULL;
    link->dial = (struct sbx_dial){done, .port = link->target.port};
    link->on_trouble = give_up;
    sbx_link_allow_time(link, link->hub->settings.limits.patience_ms, false);
}

void sbx_dial(struct sbx_link *link, bool is_plain, sbx_dial_done *done)
{
    begin(link, done);
    if (!sbx_gate_admits_host(link, &link->target, NULL)) {
        conclude(link, SBX_DIAL_FORBIDDEN);
        return;
    }
    const struct sbx_upstream *upstream = link->dial.upstream =
        sbx_upstream_for(&link->hub->settings.upstreams, &link->target, is_plain);
    struct sbx_endpoint hop = upstream ? upstream->server : link->target;
    struct sbx_address loopbacks[] = {sbx_loopback(true), sbx_loopback(false)};
    link->dial.passes_urls = upstream && is_plain && !upstream->is_socks;
    link->dial.port = hop.port;
    if (hop.is_address)
        dial_among(link, (struct sbx_addresses){&hop.address, 1});
    else if (sbx_endpoint_is_loopback(&hop))
        dial_among(link, (struct sbx_addresses){loopbacks, SBX_COUNT(loopbacks)});
    else
        look_up(link, hop.name);
}

void sbx_dial_loopback(struct sbx_link *link, sbx_dial_done *done)
{
    bool is_v4 = sbx_address_is_v4(link->target.address);
    begin(link, done);
    link->dial.addresses[link->dial.count++] = sbx_loopback(is_v4);
    link->dial.addresses[link->dial.count++] = sbx_loopback(!is_v4);
    try_next(link, 0);
}
