/* Ties as entries of sweep/tie_log.h. */
#ifndef SBX_SANDBOX_LINUX_BROKER_TIE_ENTRIES_H
#define SBX_SANDBOX_LINUX_BROKER_TIE_ENTRIES_H

#include "sandbox/linux/broker/ties.h"

#define SBX_LONGEST_TIE_ENTRY (32 << 10)

/* Before the change that the tie is about. False if the other runs cannot be told. */
bool sbx_tie_tell(struct sbx_job *job, struct sbx_tie tie);
/* Adds all that the job has told once more. */
void sbx_tie_entries_repeat(const struct sbx_job *job);

/* Hands on those of other runs. Returns how far the last whole entry reaches. */
size_t sbx_tie_entries_read(struct sbx_job *job, const char *bytes, size_t size,
                            void (*take)(struct sbx_job *, struct sbx_tie));

#endif
