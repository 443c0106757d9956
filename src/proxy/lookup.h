/* Names to addresses, and this machine's own addresses. Per OS. */
#ifndef SBX_PROXY_LOOKUP_H
#define SBX_PROXY_LOOKUP_H

#include "base/arena.h"
#include "policy/addresses.h"

#include <uv.h>

struct sbx_addresses {
    struct sbx_address *items;
    size_t count;
};

/* The addresses last only for the call, which may come before sbx_lookup returns. With none,
 * `problem` says why. */
typedef void sbx_lookup_done(void *context, struct sbx_addresses found, const char *problem);

/* The arena must outlast the loop. */
struct sbx_lookups *sbx_lookups_make(struct sbx_arena *arena, uv_loop_t *loop);

/* Asks for no other name than this one, unless it has no dot: then the search list counts. */
void sbx_lookup(struct sbx_lookups *lookups, const char *name, sbx_lookup_done *done,
                void *context);

/* Ends what is under way, and closes its handles. */
void sbx_lookups_close(struct sbx_lookups *lookups);

bool sbx_own_addresses(struct sbx_arena *arena, struct sbx_addresses *own);

#endif
