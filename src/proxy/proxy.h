/* One run's proxy, on a thread of sbx and outside the sandbox. It speaks HTTP, CONNECT and SOCKS5,
 * never decrypts, and also carries the forwarded ports. */
#ifndef SBX_PROXY_PROXY_H
#define SBX_PROXY_PROXY_H

#include "proxy/refusals.h"
#include "proxy/settings.h"

enum sbx_door_kind {
    SBX_DOOR_PROXY,
    SBX_DOOR_OUTWARD, /* to the same port of the host's loopback */
    SBX_DOOR_INWARD,  /* to the same port of the sandbox's */
};

struct sbx_proxy;

/* Freeing the arena stops it, once what the command sent has been passed on or 2 s are over. What
 * the settings point to must last that long. */
struct sbx_proxy *sbx_proxy_make(struct sbx_arena *arena, const struct sbx_proxy_settings *settings,
                                 struct sbx_error *err);

/* Before the start. `socket` is bound to loopback, and now belongs to the proxy. */
bool sbx_proxy_add_door(struct sbx_proxy *proxy, enum sbx_door_kind kind, intptr_t socket,
                        struct sbx_error *err);

/* The thread inherits the caller's signal mask. */
bool sbx_proxy_start(struct sbx_proxy *proxy, struct sbx_error *err);

/* From any thread. */
struct sbx_proxy_refusals sbx_proxy_refusals(struct sbx_arena *arena, struct sbx_proxy *proxy);

#endif
