/* A query to the stub resolver, and its answer. */
#include "fuzz/endpoint_check.h"
#include "proxy/dns.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sbx_dns_query query;
    char message[SBX_LONGEST_DNS_MESSAGE];
    if (size > sizeof message ||
        !sbx_dns_query_parse((struct sbx_span){(const char *)data, size}, &query))
        return 0;
    if (query.has_name)
        check_endpoint(&query.name);
    memcpy(message, data, size);
    size = sbx_dns_answer(message, &query, SBX_DNS_FOUND, &(struct sbx_address){0});
    /* Or two resolvers could keep each other busy. */
    if (size > sizeof message || sbx_dns_query_parse((struct sbx_span){message, size}, &query))
        abort();
    return 0;
}
