#include "proxy/link.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define LARGE_READ (256 << 10)
#define SMALL_READ (16 << 10)
#define MUCH_HELD (16 << 20) /* from here on, reads are small */
#define LINGER_MS 2000

struct queued {
    uv_write_t request;
    struct sbx_hub *hub;
    size_t size;
    char bytes[];
};

static struct sbx_end *other_of(struct sbx_end *end)
{
    return end == &end->link->client ? &end->link->server : &end->link->client;
}

static void free_socket(uv_handle_t *socket)
{
    free(socket);
}

/* A link lies behind its client's socket, and so lasts until the loop has let go of that. */
struct link_block {
    uv_tcp_t socket;
    struct sbx_link link;
};

static void drop(struct sbx_end *end, bool with_reset)
{
    if (end->socket) {
        end->socket->data = NULL;
        if (!with_reset || !end->is_connected || uv_tcp_close_reset(end->socket, free_socket) != 0)
            uv_close((uv_handle_t *)end->socket, free_socket);
    }
    end->link->hub->held_bytes -= end->pending_size;
    free(end->pending);
    *end = (struct sbx_end){end->link};
}

static void close_link(struct sbx_link *link, bool with_reset)
{
    if (link->is_closed)
        return;
    link->is_closed = true;
    if (link->dial.waiting_lookup)
        *link->dial.waiting_lookup = NULL;
    if (link->next)
        link->next->place = link->place;
    *link->place = link->next;
    link->hub->link_count--;
    drop(&link->server, with_reset);
    drop(&link->client, with_reset);
}

void sbx_link_close(struct sbx_link *link)
{
    close_link(link, false);
}

void sbx_link_abort(struct sbx_link *link)
{
    close_link(link, true);
}

void sbx_end_drop(struct sbx_end *end)
{
    drop(end, false);
}

bool sbx_end_renew(struct sbx_end *end)
{
    drop(end, false);
    if (end->link->is_closed || (end->socket = malloc(sizeof *end->socket)) == NULL)
        return false;
    uv_tcp_init(&end->link->hub->loop, end->socket);
    uv_tcp_nodelay(end->socket, 1);
    end->socket->data = end;
    return true;
}

struct sbx_link *sbx_link_accept(struct sbx_hub *hub, uv_stream_t *listener)
{
    struct link_block *block = calloc(1, sizeof *block);
    if (!block)
        return NULL;
    struct sbx_link *link = &block->link;
    link->hub = hub;
    link->client = (struct sbx_end){link, &block->socket};
    link->server.link = link;
    link->place = &hub->links;
    if ((link->next = hub->links) != NULL)
        link->next->place = &link->next;
    hub->links = link;
    hub->link_count++;
    uv_tcp_init(&hub->loop, &block->socket);
    block->socket.data = &link->client;
    if (uv_accept(listener, (uv_stream_t *)&block->socket) != 0) {
        sbx_link_abort(link);
        return NULL;
    }
    link->client.is_connected = true;
    uv_tcp_nodelay(&block->socket, 1);
    sbx_link_allow_time(link, hub->settings.limits.patience_ms, false);
    return link;
}

void sbx_link_allow_time(struct sbx_link *link, uint64_t ms, bool is_idle_time)
{
    link->deadline = uv_now(&link->hub->loop) + ms;
    link->renewal_ms = is_idle_time ? ms : 0;
}

static void note_activity(struct sbx_link *link)
{
    if (link->renewal_ms)
        link->deadline = uv_now(&link->hub->loop) + link->renewal_ms;
}

static void meet_trouble(struct sbx_link *link, bool is_timeout)
{
    if (!link->on_trouble) {
        close_link(link, link->server.is_connected && !link->is_at_rest);
        return;
    }
    link->on_trouble(link, is_timeout);
    sbx_link_pump(link);
}

void sbx_link_check_time(struct sbx_link *link)
{
    if (uv_now(&link->hub->loop) >= link->deadline)
        meet_trouble(link, true);
}

/* A server that takes no more may still have an answer waiting, such as why it does not. */
static void meet_write_error(struct sbx_end *end, int status)
{
    end->is_shut = true;
    if (!end->write_error)
        end->write_error = status;
    if (end == &end->link->client || end->has_ended)
        sbx_link_abort(end->link);
}

static void conclude_request(const uv_stream_t *socket, int status)
{
    struct sbx_end *end = socket->data;
    if (!end)
        return;
    end->unfinished--;
    note_activity(end->link);
    if (status != 0)
        meet_write_error(end, status);
    sbx_link_pump(end->link);
}

static void on_written(uv_write_t *request, int status)
{
    struct queued *queued = (struct queued *)request;
    queued->hub->held_bytes -= queued->size;
    conclude_request(request->handle, status);
    free(queued);
}

void sbx_end_send(struct sbx_end *end, const void *bytes, size_t size)
{
    if (end->write_error && size)
        meet_write_error(end, end->write_error);
    if (!end->is_connected || end->is_shut || !size)
        return;
    uv_stream_t *socket = (uv_stream_t *)end->socket;
    uv_buf_t buffer = uv_buf_init((char *)bytes, (unsigned)size);
    int sent = uv_try_write(socket, &buffer, 1);
    if (sent < 0 && sent != UV_EAGAIN) {
        meet_write_error(end, sent);
        return;
    }
    size_t left = size - (size_t)(sent < 0 ? 0 : sent);
    if (!left)
        return;
    struct queued *queued = malloc(sizeof *queued + left);
    if (queued) {
        queued->hub = end->link->hub;
        queued->size = left;
        buffer =
            uv_buf_init(memcpy(queued->bytes, buffer.base + size - left, left), (unsigned)left);
    }
    if (!queued || uv_write(&queued->request, socket, &buffer, 1, on_written) != 0) {
        free(queued);
        sbx_link_abort(end->link);
        return;
    }
    queued->hub->held_bytes += left;
    end->unfinished++;
}

static void on_shut(uv_shutdown_t *request, int status)
{
    /* It fails if the peer has reset the connection, and reading finds that out. */
    (void)status;
    conclude_request(request->handle, 0);
    free(request);
}

void sbx_end_shut(struct sbx_end *end)
{
    if (!end->is_connected || end->is_shut)
        return;
    end->is_shut = true;
    uv_shutdown_t *request = malloc(sizeof *request);
    if (request && uv_shutdown(request, (uv_stream_t *)end->socket, on_shut) == 0) {
        end->unfinished++;
    } else {
        free(request);
        sbx_link_abort(end->link);
    }
}

size_t sbx_pass_to_server(struct sbx_link *link, struct sbx_span bytes)
{
    sbx_end_send(&link->server, bytes.data, bytes.size);
    return bytes.size;
}

size_t sbx_pass_to_client(struct sbx_link *link, struct sbx_span bytes)
{
    sbx_end_send(&link->client, bytes.data, bytes.size);
    return bytes.size;
}

/* Closing on unread bytes would reset the connection, and the answer might be lost. */
void sbx_link_finish(struct sbx_link *link)
{
    bool has_much_to_send = link->client.unfinished > 0;
    drop(&link->server, false);
    link->client.take = sbx_pass_to_server;
    link->on_trouble = NULL;
    sbx_link_allow_time(link, has_much_to_send ? link->hub->settings.limits.patience_ms : LINGER_MS,
                        false);
    sbx_end_shut(&link->client);
}

static void keep(struct sbx_end *end, struct sbx_span bytes)
{
    if (!bytes.size)
        return;
    char *larger = realloc(end->pending, end->pending_size + bytes.size);
    if (!larger) {
        sbx_link_abort(end->link);
        return;
    }
    memcpy(larger + end->pending_size, bytes.data, bytes.size);
    end->pending = larger;
    end->pending_size += bytes.size;
    end->link->hub->held_bytes += bytes.size;
}

/* Returns what is left, which is nothing if a taker has dropped the end. */
static struct sbx_span offer(struct sbx_end *end, struct sbx_span bytes)
{
    const uv_tcp_t *socket = end->socket;
    while (bytes.size && end->take) {
        sbx_taker *take = end->take;
        size_t used = take(end->link, bytes);
        if (end->socket != socket)
            return (struct sbx_span){"", 0};
        if (!used && end->take == take)
            break;
        bytes = (struct sbx_span){bytes.data + used, bytes.size - used};
    }
    return bytes;
}

/* Whether any were used. */
static bool offer_pending(struct sbx_end *end)
{
    char *bytes = end->pending;
    size_t size = end->pending_size;
    if (!size || !end->take)
        return false;
    end->pending = NULL;
    end->pending_size = 0;
    end->link->hub->held_bytes -= size;
    struct sbx_span rest = offer(end, (struct sbx_span){bytes, size});
    keep(end, rest);
    free(bytes);
    return rest.size != size;
}

/* Whether nothing more will come of it: its bytes are used, or are half a message. */
static bool is_spent(const struct sbx_end *end)
{
    return end->has_ended && (end->take || !end->pending_size);
}

static void pass_on_ends(struct sbx_link *link)
{
    struct sbx_end *client = &link->client, *server = &link->server;
    if (is_spent(server) && !link->on_trouble) {
        if (client->take)
            sbx_end_shut(client);
        else
            sbx_link_finish(link); /* it waits for a turn that will not come */
    }
    if (is_spent(client) && !link->on_trouble)
        sbx_end_shut(server->is_connected ? server : client);
    if (client->has_ended && client->is_shut && !client->unfinished && !server->unfinished &&
        (!server->is_connected || server->has_ended))
        close_link(link, false);
}

static void lend_buffer(uv_handle_t *socket, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    struct sbx_hub *hub = ((struct sbx_end *)socket->data)->link->hub;
    if (!hub->read_buffer)
        hub->read_buffer = malloc(LARGE_READ);
    *buffer = uv_buf_init(hub->read_buffer, hub->held_bytes < MUCH_HELD ? LARGE_READ : SMALL_READ);
}

/* libuv reports a plain end if the reset came together with data, or if a write has met it. EPIPE
 * means that the peer had said all before. */
static bool was_cut_short(const struct sbx_end *end)
{
    uv_os_fd_t fd;
    int error = 0;
    socklen_t size = sizeof error;
    if (end->write_error)
        return end->write_error != UV_EPIPE;
    if (uv_fileno((const uv_handle_t *)end->socket, &fd) == 0)
        getsockopt((uv_os_sock_t)fd, SOL_SOCKET, SO_ERROR, (char *)&error, &size);
    return error && error != EPIPE;
}

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer)
{
    struct sbx_end *end = socket->data;
    struct sbx_link *link = end->link;
    if (size < 0 && (size != UV_EOF || was_cut_short(end))) {
        if (end == &link->server)
            meet_trouble(link, false);
        else
            sbx_link_abort(link);
        return;
    }
    if (size == UV_EOF) {
        end->has_ended = true;
    } else {
        struct sbx_span bytes = {buffer->base, (size_t)size};
        note_activity(link);
        link->is_pumping = true;
        keep(end, end->pending_size ? bytes : offer(end, bytes));
        link->is_pumping = false;
    }
    sbx_link_pump(link);
}

/* One that waits is read once, to see whether it hangs up. */
static void adjust_reading(struct sbx_end *end)
{
    bool should = end->is_connected && !end->has_ended && !other_of(end)->unfinished &&
                  (end->take || !end->pending_size);
    if (should == end->is_reading)
        return;
    end->is_reading = should;
    if (!should)
        uv_read_stop((uv_stream_t *)end->socket);
    else if (uv_read_start((uv_stream_t *)end->socket, lend_buffer, on_read) != 0)
        sbx_link_abort(end->link);
}

void sbx_link_pump(struct sbx_link *link)
{
    if (link->is_pumping)
        return;
    link->is_pumping = true;
    for (bool has_moved = true; has_moved && !link->is_closed;) {
        sbx_taker *client = link->client.take, *server = link->server.take;
        has_moved = offer_pending(&link->client);
        has_moved |= offer_pending(&link->server);
        has_moved |= client != link->client.take || server != link->server.take;
        if (!has_moved && link->on_trouble && is_spent(&link->server)) {
            link->on_trouble(link, false);
            has_moved = true;
        }
    }
    link->is_pumping = false;
    pass_on_ends(link);
    adjust_reading(&link->client);
    adjust_reading(&link->server);
}

bool sbx_link_is_drained(const struct sbx_link *link)
{
    const struct sbx_end *inner = link->is_inward ? &link->server : &link->client;
    const struct sbx_end *outer = link->is_inward ? &link->client : &link->server;
    return (is_spent(inner) || !inner->is_connected) && !outer->unfinished;
}
