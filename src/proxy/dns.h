/* The part of DNS (RFC 1035) that a stub needs which never asks anyone else. */
#ifndef SBX_PROXY_DNS_H
#define SBX_PROXY_DNS_H

#include "policy/endpoint.h"
#include "proxy/parse.h"

#define SBX_DNS_PORT 53
#define SBX_LONGEST_DNS_MESSAGE 512

enum sbx_dns_code {
    SBX_DNS_FOUND = 0,
    SBX_DNS_FAILED = 2,
    SBX_DNS_NO_SUCH_NAME = 3,
};

struct sbx_dns_query {
    size_t size;   /* up to the end of its question */
    bool has_name; /* one that a host could have */
    struct sbx_endpoint name;
    bool wants_v4;
};

/* False for anything but a query with one question. That gets no answer. */
bool sbx_dns_query_parse(struct sbx_span bytes, struct sbx_dns_query *query);

/* Turns the query's bytes into their answer, and returns its size. `v4` may be NULL. */
size_t sbx_dns_answer(char message[SBX_LONGEST_DNS_MESSAGE], const struct sbx_dns_query *query,
                      enum sbx_dns_code code, const struct sbx_address *v4);

#endif
