/* Carries what the broker refused to sbx, in memory of a fixed size that init shares with it. The
 * command loses that memory at its exec. */
#ifndef SBX_SANDBOX_LINUX_DENIAL_TABLE_H
#define SBX_SANDBOX_LINUX_DENIAL_TABLE_H

#include "sandbox/denials.h"

struct sbx_denial_table;

/* Before init is forked. It lasts as long as the arena. */
struct sbx_denial_table *sbx_denial_table_make(struct sbx_arena *arena, struct sbx_error *err);

/* It lies in the same memory, which saves each launch a second mapping. */
struct sbx_lookout_board *sbx_denial_table_board(struct sbx_denial_table *table);

/* From any thread of init. Each kind has room of its own, and so have the guarded writes, so that a
 * flood of one cannot hide another. */
void sbx_denial_table_add(struct sbx_denial_table *table, const struct sbx_denial *denial,
                          bool is_guarded);

/* A connection to a loopback port is no refusal if the port is the sandbox's own, or if the host
 * has nothing there either. That is worked out when the table is read. The first count returns
 * true. */
bool sbx_denial_table_count_port(struct sbx_denial_table *table, uint16_t port);
void sbx_denial_table_name_port(struct sbx_denial_table *table, uint16_t port, const char *program);
void sbx_denial_table_own_port(struct sbx_denial_table *table, uint16_t port);

/* Adds copies to *denials, the guarded writes first. Safe even if init was killed at any point. */
void sbx_denial_table_read(struct sbx_arena *arena, const struct sbx_denial_table *table,
                           struct sbx_denials *denials);

#endif
