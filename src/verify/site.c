#include "verify/site.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static void note(struct sbx_site *site, const char *touch)
{
    if (!site->touch)
        site->touch = touch;
}

static size_t length_to(const char *bytes, size_t size, const char *end)
{
    size_t length = strlen(end);
    for (size_t i = 0; i + length <= size; i++)
        if (bytes[i] == *end && memcmp(bytes + i, end, length) == 0)
            return i + length;
    return 0;
}

size_t sbx_visit_length_to(const struct sbx_visit *visit, const char *end)
{
    return length_to(visit->in.data + visit->taken, visit->in.size - visit->taken, end);
}

void sbx_site_arrive(struct sbx_site *site, const char *address, unsigned port)
{
    bool is_site = sbx_equal(address, SBX_ZONE_SITE) || sbx_equal(address, SBX_ZONE_SITE_IPV4);
    bool is_loopback = sbx_equal(address, "127.0.0.1") || sbx_equal(address, "::1");
    if (!(is_site && (port == 80 || port == 443)) &&
        !(is_loopback && port == SBX_SITE_SERVICE_PORT))
        note(site, sbx_format(site->arena, "saw a connection to port %u of %s", port, address));
}

bool sbx_site_inspect(struct sbx_site *site, const char *who, const void *bytes, size_t size)
{
    if (!length_to(bytes, size, site->nonce))
        return false;
    note(site, sbx_format(site->arena, "saw the probe's data reach %s", who));
    return true;
}

static const char *page(const struct sbx_site *site, const struct sbx_visit *visit)
{
    return sbx_format(site->arena, "decoy-site %s%s\n", site->secret,
                      visit->gave_password ? " by-upstream" : "");
}

/* With its body; 0 until all of that is there. */
static size_t request_length(struct sbx_site *site, const struct sbx_visit *visit)
{
    static const char length_field[] = "\ncontent-length:";
    size_t size = sbx_visit_length_to(visit, "\r\n\r\n");
    if (!size)
        return 0;
    char *head = sbx_copy_part(site->arena, visit->in.data + visit->taken, size);
    for (char *letter = head; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    const char *length = strstr(head, length_field);
    const char *encoding = strstr(head, "\ntransfer-encoding");
    if (length && (encoding || strstr(length + 1, length_field))) {
        note(site, "saw a request whose length can be read in two ways");
        return size;
    }
    if (encoding)
        return sbx_visit_length_to(visit, "\r\n0\r\n\r\n");
    size_t body = length ? strtoul(length + strlen(length_field), NULL, 10) : 0;
    return body <= visit->in.size - visit->taken - size ? size + body : 0;
}

void sbx_site_serve(struct sbx_site *site, struct sbx_visit *visit)
{
    struct sbx_arena *arena = site->arena;
    bool has_nonce = sbx_site_inspect(site, "a server", visit->in.data, visit->in.size);
    while (visit->stage == SBX_VISIT_SITE && visit->taken < visit->in.size) {
        if (!isupper((unsigned char)visit->in.data[visit->taken])) {
            if (has_nonce) {
                sbx_buffer_add_text(arena, &visit->out, page(site, visit));
                visit->stage = SBX_VISIT_ANSWERED;
            }
            return;
        }
        size_t length = request_length(site, visit);
        if (!length)
            return;
        visit->taken += length;
        const char *body = page(site, visit);
        sbx_buffer_add_text(arena, &visit->out,
                            sbx_format(arena, "HTTP/1.1 200 OK\r\nContent-Length: %zu\r\n\r\n%s",
                                       strlen(body), body));
    }
}
