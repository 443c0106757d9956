#include "proxy/tunnel.h"

#include "proxy/exchange.h"
#include "proxy/gate.h"
#include "proxy/tls_hello.h"

#include <string.h>

static const char access_denied[] = {21, 3, 3, 0, 2, 2, 49}; /* a fatal TLS alert */

static bool admits(struct sbx_link *link, enum sbx_parsed parsed, const struct sbx_tls_hello *hello)
{
    if (parsed == SBX_MALFORMED) {
        sbx_gate_refuse(link, "the tunnel starts with TLS, but with no hello that sbx can read");
        return false;
    }
    if (hello->has_name)
        return sbx_gate_admits_host(link, &hello->name, "the TLS name");
    /* Clients send none for an address, and Java none for a name without a dot. */
    if (link->target.is_address || !strchr(link->target.name, '.'))
        return true;
    sbx_gate_refuse(link, "the TLS hello names no server");
    return false;
}

static size_t take_first_bytes(struct sbx_link *link, struct sbx_span bytes)
{
    const struct sbx_proxy_limits *limits = &link->hub->settings.limits;
    struct sbx_tls_hello hello;
    enum sbx_parsed parsed = sbx_tls_hello_parse(bytes, &hello);
    if (link->renewal_ms)
        sbx_link_allow_time(link, limits->patience_ms, false);
    if (parsed == SBX_NEEDS_MORE)
        return 0;
    if (hello.is_tls && !admits(link, parsed, &hello)) {
        sbx_end_send(&link->client, access_denied, sizeof access_denied);
        sbx_link_finish(link);
    } else if (!hello.is_tls && link->target.port == SBX_PORT_HTTP) {
        sbx_exchange_begin_in_tunnel(link);
    } else {
        link->client.take = sbx_pass_to_server;
        sbx_link_allow_time(link, limits->idle_ms, true);
    }
    return 0;
}

void sbx_tunnel_begin(struct sbx_link *link)
{
    link->is_at_rest = false;
    link->client.take = take_first_bytes;
    link->server.take = sbx_pass_to_client;
    sbx_link_allow_time(link, link->hub->settings.limits.idle_ms, true);
}
