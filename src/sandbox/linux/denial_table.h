/* Carries what the broker refused to sbx, in memory of a fixed size that init shares with it. The
 * command loses that memory at its exec. */
#ifndef SBX_SANDBOX_LINUX_DENIAL_TABLE_H
#define SBX_SANDBOX_LINUX_DENIAL_TABLE_H

#include "sandbox/denials.h"

struct sbx_denial_table;

/* Before init is forked. It lasts as long as the arena. */
struct sbx_denial_table *sbx_denial_table_make(struct sbx_arena *arena, struct sbx_error *err);

/* From any thread of init. Each kind has room of its own, and so have the guarded writes, so that a
 * flood of one cannot hide another. */
void sbx_denial_table_add(struct sbx_denial_table *table, const struct sbx_denial *denial,
                          bool is_guarded);

/* Adds copies to *denials, the guarded writes first. Safe even if init was killed at any point. */
void sbx_denial_table_read(struct sbx_arena *arena, const struct sbx_denial_table *table,
                           struct sbx_denials *denials);

#endif
