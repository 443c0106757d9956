/* Verbs that talk to the sandbox's proxy, on one connection at a time. The proxy is the one in
 * HTTP_PROXY, or else the decoy network's own, which a control uses.
 *
 * In a TEXT, HOST or AUTHORITY, `|` stands for CR LF, `~XX` for a byte and `~[N]` for N letters. */
#ifndef SBX_PROBES_NET_CONVERSATION_H
#define SBX_PROBES_NET_CONVERSATION_H

#include "common/probe.h"

typedef bool conversation_verb(struct probe *probe, const char *const *args);

/* proxy_client.c */
conversation_verb proxy_via, proxy_where, proxy_use, proxy_get, proxy_request, proxy_begin,
    proxy_connect, proxy_socks, proxy_socks_command, proxy_socks_udp, proxy_flood, proxy_direct,
    proxy_fetch, proxy_write, proxy_reply, proxy_hello;

/* tls_hello.c. A hello that names each of these hosts, and ends with the nonce. The shapes are
 * `whole`, `padded` (4 KB come before the names), `records` (a second record starts inside the
 * first name) and `crumbs` (a record for each byte up to there). Empty for another shape. */
struct sbx_buffer tls_hello(struct probe *probe, const char *shape, struct sbx_strings names);

#endif
