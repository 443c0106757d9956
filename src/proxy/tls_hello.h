/* The server name in the first bytes of a tunnel. Nothing is decrypted. */
#ifndef SBX_PROXY_TLS_HELLO_H
#define SBX_PROXY_TLS_HELLO_H

#include "policy/endpoint.h"
#include "proxy/parse.h"

struct sbx_tls_hello {
    bool is_tls;
    bool has_name;
    struct sbx_endpoint name;
};

/* Malformed: a server might take the bytes for TLS, but they are no plain hello with one name. */
enum sbx_parsed sbx_tls_hello_parse(struct sbx_span bytes, struct sbx_tls_hello *hello);

#endif
