/* What must exist before the plan is made: the cache, the shared temp folder and the placeholders.
 */
#ifndef SBX_SANDBOX_LINUX_RESERVE_H
#define SBX_SANDBOX_LINUX_RESERVE_H

#include "sandbox/linux/placeholders.h"
#include "sandbox/run.h"

struct sbx_reservation {
    /* The request's, tightened where something could not be made. */
    struct sbx_policy policy;
    struct sbx_strings env;
    struct sbx_strings full_roots;
};

/* The arena gives up the placeholders. */
bool sbx_reserve(struct sbx_arena *arena, const struct sbx_run_request *request, bool has_broker,
                 struct sbx_reservation *reserved, struct sbx_error *err);

#endif
