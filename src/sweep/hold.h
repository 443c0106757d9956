/* A file that runs hold for as long as they last. Whoever finds it held by none may remove it.
 * Per OS. */
#ifndef SBX_SWEEP_HOLD_H
#define SBX_SWEEP_HOLD_H

#include "base/error.h"

enum {
    SBX_LEASE_MS = 2000,
    SBX_LEASE_RENEWAL_MS = 500,
};

struct sbx_hold {
    const char *path; /* NULL: nothing is held */
    intptr_t handle;
};

/* Makes the file with these bytes if it is absent, and holds it until the arena is freed. */
bool sbx_hold_share(struct sbx_arena *arena, const char *path, struct sbx_buffer content,
                    struct sbx_hold *hold, struct sbx_error *err);

/* Holds it alone until the arena is freed. False if it is absent, or a run holds it. */
bool sbx_hold_seize(struct sbx_arena *arena, const char *path, struct sbx_hold *hold,
                    struct sbx_buffer *content);

/* Of a seized file. */
void sbx_hold_remove(struct sbx_hold hold);

/* The lease says until when the run may have lived. It is the file's time of last writing. */
void sbx_lease_set(struct sbx_hold hold, uint32_t from_now_ms);
/* In the units of sbx_disk_now. */
uint64_t sbx_lease_end(struct sbx_hold hold);

#endif
