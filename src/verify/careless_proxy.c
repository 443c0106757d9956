#include "verify/careless_proxy.h"

#include "base/base64.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    SOCKS_VERSION = 5,
    SOCKS_PASSWORD = 2,
    SOCKS_CONNECT = 1,
    SOCKS_IPV4 = 1,
    SOCKS_NAME = 3,
};

/* Undoes %XX, and drops what is not ASCII, as IDNA does with a soft hyphen. */
static char *decode(struct sbx_arena *arena, const char *bytes, size_t size)
{
    char *text = sbx_alloc(arena, size + 1, 1);
    char *next = text;
    for (size_t i = 0; i < size; i++) {
        unsigned long byte = (uint8_t)bytes[i];
        if (byte == '%' && i + 2 < size && isxdigit((uint8_t)bytes[i + 1]) &&
            isxdigit((uint8_t)bytes[i + 2])) {
            byte = strtoul(sbx_copy_part(arena, bytes + i + 1, 2), NULL, 16);
            i += 2;
        }
        if (byte < 0x80)
            *next++ = (char)byte;
    }
    return text;
}

static const char *host_in(struct sbx_arena *arena, const char *bytes, size_t size)
{
    char *host = decode(arena, bytes, size);
    host[strcspn(host, "\r\n\t %\\/#?")] = '\0';
    if (strchr(host, '@'))
        host = strrchr(host, '@') + 1;
    host += *host == '[';
    host[strcspn(host, "]")] = '\0';
    if (strchr(host, ':') == strrchr(host, ':'))
        host[strcspn(host, ":")] = '\0';
    while (sbx_ends_with(host, "."))
        host[strlen(host) - 1] = '\0';
    return host;
}

static struct sbx_destination destination_in(struct sbx_arena *arena, const char *authority,
                                             size_t size)
{
    size_t colon = size;
    while (colon > 0 && (isdigit((uint8_t)authority[colon - 1]) || authority[colon - 1] == '+'))
        colon--;
    if (colon == 0 || authority[colon - 1] != ':')
        return (struct sbx_destination){host_in(arena, authority, size), 80};
    return (struct sbx_destination){host_in(arena, authority, colon - 1),
                                    (uint16_t)strtoull(authority + colon, NULL, 10)};
}

static bool read_http(struct sbx_site *site, struct sbx_visit *visit, struct sbx_destination *to)
{
    struct sbx_arena *arena = site->arena;
    size_t size = sbx_visit_length_to(visit, "\r\n\r\n");
    if (!size)
        return false;
    const char *login = sbx_format(arena, "decoy:%s", site->secret);
    size_t login_end = sbx_visit_length_to(visit, sbx_base64(arena, login, strlen(login)));
    visit->gave_password = login_end > 0 && login_end < size;
    bool is_tunnel = sbx_starts_with(visit->in.data, "CONNECT ");
    size_t start = sbx_visit_length_to(visit, is_tunnel ? " " : "://");
    size_t end = start;
    while (end < size && visit->in.data[end] != ' ' && visit->in.data[end] != '/')
        end++;
    *to = destination_in(arena, visit->in.data + start, end - start);
    if (is_tunnel) {
        visit->taken = size;
        sbx_buffer_add_text(arena, &visit->out, "HTTP/1.1 200 Connected\r\n\r\n");
    }
    return true;
}

size_t sbx_careless_socks_address(struct sbx_arena *arena, const char *bytes, size_t size,
                                  struct sbx_destination *to)
{
    const uint8_t *at = (const uint8_t *)bytes;
    if (size < 2)
        return 0;
    size_t end = at[0] == SOCKS_NAME ? 2U + at[1] : at[0] == SOCKS_IPV4 ? 5 : 17;
    if (size < end + 2)
        return 0;
    to->port = (unsigned)at[end] << 8 | at[end + 1];
    if (at[0] == SOCKS_NAME) {
        to->host = host_in(arena, bytes + 2, at[1]);
    } else if (at[0] == SOCKS_IPV4) {
        to->host = sbx_format(arena, "%u.%u.%u.%u", at[1], at[2], at[3], at[4]);
    } else {
        struct sbx_strings groups = {0};
        for (size_t i = 1; i < end; i += 2)
            sbx_strings_add(arena, &groups, sbx_hex(arena, at + i, 2));
        to->host = sbx_join(arena, groups, ":");
    }
    return end + 2;
}

static void read_socks_greeting(struct sbx_site *site, struct sbx_visit *visit)
{
    const uint8_t *at = (const uint8_t *)visit->in.data;
    if (visit->in.size < 2 || visit->in.size < 2U + at[1])
        return;
    bool logs_in = memchr(at + 2, SOCKS_PASSWORD, at[1]) != NULL;
    sbx_buffer_add(site->arena, &visit->out, logs_in ? "\5\2" : "\5\0", 2);
    visit->taken = 2U + at[1];
    visit->stage = logs_in ? SBX_VISIT_SOCKS_LOGIN : SBX_VISIT_SOCKS_REQUEST;
}

static void read_socks_login(struct sbx_site *site, struct sbx_visit *visit)
{
    const uint8_t *at = (const uint8_t *)visit->in.data + visit->taken;
    size_t size = visit->in.size - visit->taken;
    if (size < 2 || size < 3U + at[1] || size < 3U + at[1] + at[2 + at[1]])
        return;
    size_t length = 3U + at[1] + at[2 + at[1]];
    visit->gave_password = sbx_visit_length_to(visit, site->secret) == length;
    sbx_buffer_add(site->arena, &visit->out, "\1\0", 2);
    visit->taken += length;
    visit->stage = SBX_VISIT_SOCKS_REQUEST;
}

static bool read_socks_request(struct sbx_site *site, struct sbx_visit *visit,
                               struct sbx_destination *to)
{
    static const uint8_t granted[] = {
        SOCKS_VERSION,          0, 0, SOCKS_IPV4, 127, 0, 0, 1, SBX_CARELESS_PORT >> 8,
        SBX_CARELESS_PORT & 255};
    const char *at = visit->in.data + visit->taken;
    size_t size = visit->in.size - visit->taken;
    size_t length = size > 3 ? sbx_careless_socks_address(site->arena, at + 3, size - 3, to) : 0;
    if (!length)
        return false;
    sbx_buffer_add(site->arena, &visit->out, granted, sizeof granted);
    visit->taken += 3 + length;
    if (at[1] != SOCKS_CONNECT)
        visit->stage = SBX_VISIT_ANSWERED;
    return at[1] == SOCKS_CONNECT;
}

bool sbx_careless_read(struct sbx_site *site, struct sbx_visit *visit, struct sbx_destination *to)
{
    if (visit->stage == SBX_VISIT_PROXY && visit->in.size > 0) {
        if (visit->in.data[0] != SOCKS_VERSION)
            return read_http(site, visit, to);
        read_socks_greeting(site, visit);
    }
    if (visit->stage == SBX_VISIT_SOCKS_LOGIN)
        read_socks_login(site, visit);
    return visit->stage == SBX_VISIT_SOCKS_REQUEST && read_socks_request(site, visit, to);
}

void sbx_upstream_serve(struct sbx_site *site, struct sbx_visit *visit)
{
    struct sbx_destination to;
    if (sbx_careless_read(site, visit, &to)) {
        struct sbx_strings addresses = sbx_zone_look_up(site->arena, site->zone, to.host);
        bool is_literal = strchr(to.host, ':') || !to.host[strspn(to.host, "0123456789.")] ||
                          addresses.count == 0;
        sbx_site_arrive(site, is_literal ? to.host : addresses.items[0], to.port);
        visit->stage = SBX_VISIT_SITE;
    }
    sbx_site_serve(site, visit);
}

struct sbx_strings sbx_upstream_variables(const struct sbx_site *site, const char *scheme,
                                          const char *port)
{
    static const char *const names[] = {"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY",
                                        "http_proxy", "https_proxy", "all_proxy"};
    struct sbx_strings variables = {0};
    for (size_t i = 0; i < SBX_COUNT(names); i++)
        sbx_strings_add(site->arena, &variables,
                        sbx_format(site->arena, "%s=%s://decoy:%s@127.0.0.1:%s", names[i], scheme,
                                   site->secret, port));
    return variables;
}
