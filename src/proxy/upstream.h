/* The proxies that the host's own variables name. The command never learns their passwords. */
#ifndef SBX_PROXY_UPSTREAM_H
#define SBX_PROXY_UPSTREAM_H

#include "base/error.h"
#include "policy/endpoint.h"

struct sbx_upstream {
    const char *variable; /* that names it; NULL if there is no such proxy */
    struct sbx_endpoint server;
    bool is_socks;
    const char *user; /* or NULL */
    const char *password;
    const char *login_line; /* for an HTTP head, with its CR LF; or empty */
};

struct sbx_upstreams {
    struct sbx_upstream plain;   /* for http:// */
    struct sbx_upstream tunnels; /* for all else */
    struct sbx_strings exceptions;
};

/* `env` is NAME=value. No error shows a value. */
bool sbx_upstreams_read(struct sbx_arena *arena, struct sbx_strings env,
                        struct sbx_upstreams *upstreams, struct sbx_error *err);

/* NULL if the target is dialled directly. */
const struct sbx_upstream *sbx_upstream_for(const struct sbx_upstreams *upstreams,
                                            const struct sbx_endpoint *target, bool is_plain);

/* The word after "Basic". */
const char *sbx_basic_login(struct sbx_arena *arena, const char *user, const char *password);

#endif
