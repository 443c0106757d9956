/* Protocols that could carry data past a proxy. The names that they ask for never resolve. */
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
    {0},
};
