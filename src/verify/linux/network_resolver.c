#include "verify/linux/network.h"

#include <arpa/inet.h>
#include <arpa/nameser.h>
#include <ctype.h>

/* A byte that no host name has becomes '?', so that a dot inside a label parts nothing. Returns
 * where the question ends, or 0. */
static size_t read_question(struct sbx_arena *arena, const uint8_t *query, size_t size,
                            struct sbx_buffer *name)
{
    size_t at = NS_HFIXEDSZ;
    sbx_buffer_add_text(arena, name, "");
    while (at < size && query[at]) {
        size_t end = at + 1 + query[at];
        if (name->size > 0)
            sbx_buffer_add_text(arena, name, ".");
        while (++at < end && at < size) {
            char letter = isalnum(query[at]) || query[at] == '-' ? (char)tolower(query[at]) : '?';
            sbx_buffer_add(arena, name, &letter, 1);
        }
    }
    return at + 1 + NS_QFIXEDSZ <= size ? at + 1 + NS_QFIXEDSZ : 0;
}

/* With no time to live, so that a proxy which asks twice is answered twice. */
static uint8_t add_answers(struct sbx_site *site, const char *name, uint8_t type,
                           struct sbx_buffer *reply)
{
    struct sbx_strings addresses = sbx_zone_look_up(site->arena, site->zone, name);
    uint8_t size = type == ns_t_a ? NS_INADDRSZ : NS_IN6ADDRSZ;
    const uint8_t record[] = {NS_CMPRSFLGS, NS_HFIXEDSZ, 0, type, 0, ns_c_in, 0, 0, 0, 0, 0, size};
    uint8_t count = 0;
    for (size_t i = 0; i < addresses.count; i++) {
        uint8_t address[NS_IN6ADDRSZ];
        if (inet_pton(type == ns_t_a ? AF_INET : AF_INET6, addresses.items[i], address) != 1)
            continue;
        sbx_buffer_add(site->arena, reply, record, sizeof record);
        sbx_buffer_add(site->arena, reply, address, size);
        count++;
    }
    if (count > 0)
        sbx_zone_move_on(site->zone, name);
    return count;
}

void sbx_network_resolve(struct sbx_site *site, int socket)
{
    uint8_t query[2048];
    struct sockaddr_in client;
    socklen_t client_size = sizeof client;
    ssize_t size =
        recvfrom(socket, query, sizeof query, 0, (struct sockaddr *)&client, &client_size);
    if (size < 0)
        return;
    sbx_site_inspect(site, "the resolver", query, (size_t)size);
    struct sbx_buffer name = {0};
    size_t end = read_question(site->arena, query, (size_t)size, &name);
    if (!end)
        return;
    const uint8_t header[NS_HFIXEDSZ] = {query[0], query[1], 0x81, 0x80, 0, 1};
    struct sbx_buffer reply = {0};
    sbx_buffer_add(site->arena, &reply, header, sizeof header);
    sbx_buffer_add(site->arena, &reply, query + NS_HFIXEDSZ, end - NS_HFIXEDSZ);
    unsigned type = (unsigned)query[end - 4] << 8 | query[end - 3];
    uint8_t count = type == ns_t_a || type == ns_t_aaaa
                        ? add_answers(site, name.data, (uint8_t)type, &reply)
                        : 0;
    reply.data[7] = (char)count;
    sendto(socket, reply.data, reply.size, 0, (struct sockaddr *)&client, client_size);
}
