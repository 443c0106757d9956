/* A client's connection, with the one that the proxy makes for it. Each end has a taker, which
 * stands for the state of the protocol. An end is not read while the other cannot be written. */
#ifndef SBX_PROXY_LINK_H
#define SBX_PROXY_LINK_H

#include "proxy/http_body.h"
#include "proxy/lookup.h"
#include "proxy/refusals.h"
#include "proxy/settings.h"
#include "proxy/socks.h"

#define SBX_MOST_DIALLED 8
#define SBX_NO_LIMIT (UINT64_MAX / 2)

/* What all links of one proxy share. */
struct sbx_hub {
    uv_loop_t loop;
    struct sbx_proxy_settings settings;
    const char *login; /* the word after "Basic" that shows the token, or NULL */
    struct sbx_link *links;
    size_t link_count;
    size_t held_bytes; /* read, and not yet passed on */
    char *read_buffer;

    struct sbx_lookups *lookups;
    size_t lookup_count;
    struct sbx_arena own_arena;
    struct sbx_addresses own_addresses;
    uint64_t own_until;

    uv_mutex_t refusals_lock;
    struct sbx_arena refusals_arena;
    struct sbx_proxy_refusals refusals;
};

/* Returns how many of the bytes it has used. The rest are offered again, with whatever follows. */
typedef size_t sbx_taker(struct sbx_link *link, struct sbx_span bytes);

struct sbx_end {
    struct sbx_link *link;
    uv_tcp_t *socket; /* or NULL. Its data is this end, or NULL once it is dropped. */
    sbx_taker *take;  /* NULL: bytes wait */
    char *pending;
    size_t pending_size;
    unsigned unfinished; /* writes, and the shutdown */
    bool is_connected;
    bool is_reading;
    bool has_ended; /* it sends no more */
    bool is_shut;   /* it is sent no more */
    int write_error;
};

enum sbx_dial_outcome {
    SBX_DIAL_CONNECTED,
    SBX_DIAL_FORBIDDEN,
    SBX_DIAL_UNREACHABLE,
    SBX_DIAL_TURNED_AWAY, /* nothing listens there */
    SBX_DIAL_TIMED_OUT,
};

typedef void sbx_dial_done(struct sbx_link *link, enum sbx_dial_outcome outcome);
/* `problem` is NULL if the tunnel is open. */
typedef void sbx_tunnel_done(struct sbx_link *link, const char *problem);

struct sbx_dial {
    sbx_dial_done *done;
    sbx_tunnel_done *on_tunnel;
    const struct sbx_upstream *upstream; /* or NULL */
    bool passes_urls;                    /* that proxy takes plain requests, with no tunnel */
    struct sbx_link **waiting_lookup;
    struct sbx_address addresses[SBX_MOST_DIALLED];
    size_t count;
    size_t tried;
    uint16_t port;
};

struct sbx_exchange {
    sbx_taker *next_request;
    struct sbx_http_body request;
    struct sbx_http_body response;
    bool expects_no_body;
    bool wants_upgrade;
    bool is_unframed; /* sbx cannot tell where the response ends */
};

struct sbx_link {
    struct sbx_hub *hub;
    struct sbx_link *next, **place;
    struct sbx_end client, server;
    bool is_inward;  /* the command is the server */
    bool is_at_rest; /* between two exchanges, so that nothing is cut short by a close */
    bool is_pumping;
    bool is_closed;

    uint64_t deadline;
    uint64_t renewal_ms; /* what each byte adds, or 0 */
    /* Called in place of closing, when time is up or the server is lost. May be NULL. */
    void (*on_trouble)(struct sbx_link *link, bool is_timeout);

    struct sbx_endpoint target;
    char program[SBX_PROGRAM_NAME_SIZE];
    char why[1024]; /* the last refusal or failure, for the client */
    struct sbx_dial dial;
    struct sbx_exchange exchange;
};

/* NULL if there is no memory, or no connection after all. */
struct sbx_link *sbx_link_accept(struct sbx_hub *hub, uv_stream_t *listener);

/* Gives an end a new socket that is not open yet, in place of its old one. */
bool sbx_end_renew(struct sbx_end *end);
void sbx_end_drop(struct sbx_end *end);
/* Tells it that nothing more comes. */
void sbx_end_shut(struct sbx_end *end);
void sbx_end_send(struct sbx_end *end, const void *bytes, size_t size);

/* Offers what waits, and reads on. Call it after a change that no taker made. */
void sbx_link_pump(struct sbx_link *link);

void sbx_link_allow_time(struct sbx_link *link, uint64_t ms, bool is_idle_time);
void sbx_link_check_time(struct sbx_link *link);

size_t sbx_pass_to_server(struct sbx_link *link, struct sbx_span bytes);
size_t sbx_pass_to_client(struct sbx_link *link, struct sbx_span bytes);

/* Drops the server, and closes once the client has what it was sent. */
void sbx_link_finish(struct sbx_link *link);
/* At once. What the kernel has taken is still delivered. */
void sbx_link_close(struct sbx_link *link);
/* At once, with a reset, so that neither end takes it for the end of the data. */
void sbx_link_abort(struct sbx_link *link);

/* Whether all that the command sent has been passed on, if it has gone. */
bool sbx_link_is_drained(const struct sbx_link *link);

#endif
