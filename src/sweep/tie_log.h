/* The file through which the brokers of overlapping runs take turns, and tell each other of their
 * ties. Per OS. */
#ifndef SBX_SWEEP_TIE_LOG_H
#define SBX_SWEEP_TIE_LOG_H

#include "base/error.h"

/* Each run has a shared lock on this byte. The brokers' locks lie below it. */
#define SBX_TIE_LOG_PRESENCE (INT64_C(1) << 56)

struct sbx_tie_log {
    const char *path; /* NULL if there is none */
    intptr_t handle;
    uint64_t start; /* of what was added since the run joined */
};

/* Until the arena is freed. Join before the roots are searched: then the search finds whatever the
 * earlier entries were about. With `is_late`, all entries count. Makes no folder. */
struct sbx_tie_log sbx_tie_log_join(struct sbx_arena *arena, bool is_late);

#endif
