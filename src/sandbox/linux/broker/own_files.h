/* The sockets that the command has bound, and the files whose every name it has given. */
#ifndef SBX_SANDBOX_LINUX_BROKER_OWN_FILES_H
#define SBX_SANDBOX_LINUX_BROKER_OWN_FILES_H

#include "sandbox/linux/broker/spot.h"

struct sbx_own_files *sbx_own_files_make(struct sbx_arena *arena);

void sbx_own_files_add(struct sbx_job *job, const struct statx *file);
bool sbx_own_files_have(struct sbx_job *job, const struct statx *file);
/* `file` is as it was before it lost a name. */
void sbx_own_files_unlink(struct sbx_job *job, const struct statx *file);

/* Whether a file may have a name outside the roots. */
bool sbx_has_foreign_name(struct sbx_job *job, const struct statx *file, bool has_name_here);

#endif
