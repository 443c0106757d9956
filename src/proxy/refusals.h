/* What the proxy has refused, in bounded memory. */
#ifndef SBX_PROXY_REFUSALS_H
#define SBX_PROXY_REFUSALS_H

#include "policy/host_words.h"

#define SBX_MOST_PROXY_REFUSALS 100

struct sbx_proxy_refusal {
    const char *target;  /* HOST:PORT */
    const char *program; /* or NULL */
    struct sbx_host_refusal reason;
    uint64_t count;
};

struct sbx_proxy_refusals {
    struct sbx_proxy_refusal *items;
    size_t count;
    uint64_t dropped;
};

/* Copies what it keeps. */
void sbx_proxy_refusals_add(struct sbx_arena *arena, struct sbx_proxy_refusals *refusals,
                            struct sbx_proxy_refusal refusal);

#endif
