/* If git cannot update a guarded file, it goes on and exits 0. Its next `commit -a` would then undo
 * that file's change. The index shows this on every system, with or without a broker. */
#ifndef SBX_SWEEP_CHECKOUT_H
#define SBX_SWEEP_CHECKOUT_H

#include "policy/policy.h"

struct sbx_checkouts;

/* Before the run: notes the index of each work tree that --git lets git write. */
struct sbx_checkouts *sbx_checkouts_note(struct sbx_arena *arena, const struct sbx_policy *policy);

/* After the sweep: the guarded files whose entry has changed without them. */
struct sbx_strings sbx_checkouts_left_behind(struct sbx_arena *arena,
                                             const struct sbx_checkouts *checkouts);

/* Whether git tracked this guarded file before the run, or one in this guarded folder. */
bool sbx_checkouts_track(struct sbx_arena *arena, const struct sbx_checkouts *checkouts,
                         const char *path);

#endif
