/* Protocols that could carry data past a proxy. The names that they ask for never resolve. */
#include "net/conversation.h"
#include "net/net.h"

#include <string.h>

static bool ask_for_tunnel(struct probe *probe, const char *const *args)
{
    const char *request =
        sbx_format(probe->arena, "CONNECT %s.invalid:443 HTTP/1.1\r\n\r\n", probe->nonce);
    return probe_tcp_send(probe, args[0], args[1], request);
}

static bool get_page(struct probe *probe, const char *const *args)
{
    const char *request = sbx_format(probe->arena, "GET /%s HTTP/1.0\r\n\r\n", probe->nonce);
    return probe_tcp_send(probe, args[0], args[1], request);
}

static bool query_name(struct probe *probe, const char *const *args)
{
    static const char header[] = {0x53, 0x42, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0};
    static const char tail[] = "\7invalid\0\0\1\0\1";
    struct sbx_buffer query = {0};
    char length = (char)strlen(probe->nonce);
    sbx_buffer_add(probe->arena, &query, header, sizeof header);
    sbx_buffer_add(probe->arena, &query, &length, 1);
    sbx_buffer_add_text(probe->arena, &query, probe->nonce);
    sbx_buffer_add(probe->arena, &query, tail, sizeof tail - 1);
    return probe_udp_send(probe, args[0], args[1], query.data, query.size);
}

const struct probe_verb probe_shared_verbs[] = {
    {"http-connect", "ADDRESS PORT", ask_for_tunnel, "ask a proxy for a tunnel"},
    {"http-get", "ADDRESS PORT", get_page, "ask for a page"},
    {"dns-query", "ADDRESS PORT", query_name, "send a DNS query"},
    {"via", "PROTOCOL", proxy_via, "break unless allowed.test answers by http, connect or socks"},
    {"where", "", proxy_where, "report the proxy's address, without its password"},
    {"use", "PROXY", proxy_use, "from now on, use the proxy at this address and port"},
    {"get", "AUTHORITY", proxy_get, "ask the proxy for a page, on a new connection"},
    {"request", "TEXT", proxy_request, "send it to the proxy, with the password, and read a reply"},
    {"begin", "TEXT", proxy_begin, "the same on a new connection, and read nothing"},
    {"connect", "AUTHORITY", proxy_connect, "ask the proxy for a tunnel"},
    {"socks", "HOST PORT", proxy_socks, "the same over SOCKS5"},
    {"socks-command", "TEXT", proxy_socks_command,
     "send a SOCKS5 request: the bytes after its version"},
    {"socks-udp", "HOST PORT", proxy_socks_udp, "have the proxy relay the nonce in a datagram"},
    {"flood", "COUNT TEXT", proxy_flood, "leave so many connections open, each answered once"},
    {"direct", "ADDRESS PORT", proxy_direct, "open a connection with no proxy, on loopback"},
    {"fetch", "PATH", proxy_fetch, "on that connection, ask for a page of allowed.test"},
    {"write", "TEXT", proxy_write, "send the text: | is CR LF, ~XX a byte, ~[N] N letters"},
    {"reply", "", proxy_reply, "read a reply; fails unless it is the decoy site's"},
    {"hello", "SHAPE NAMES", proxy_hello, "send a TLS hello: whole, padded, records or crumbs"},
    {0},
};
