#ifndef SBX_FUZZ_ENDPOINT_CHECK_H
#define SBX_FUZZ_ENDPOINT_CHECK_H

#include "base/text.h"
#include "policy/endpoint.h"

#include <stdlib.h>
#include <string.h>

/* What a parser has let through is safe in a request line, and reads back as itself. */
static inline void check_endpoint(const struct sbx_endpoint *endpoint)
{
    char text[SBX_ENDPOINT_TEXT_SIZE];
    struct sbx_endpoint again;
    sbx_endpoint_format(endpoint, text);
    if (text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-_.:[]")] ||
        sbx_endpoint_parse(text, strlen(text), &again) || !sbx_equal(again.name, endpoint->name) ||
        again.port != endpoint->port || again.is_address != endpoint->is_address)
        abort();
}

#endif
