/* Some file systems take several spellings for one name. */
#ifndef SBX_SANDBOX_LINUX_BROKER_FOLDING_H
#define SBX_SANDBOX_LINUX_BROKER_FOLDING_H

#include "base/text.h"

#include <stdint.h>

/* The same for all that such a file system could take for one name or path in ASCII letters: it has
 * no case, no invisible characters, and no dot or space at the end of a name. */
char *sbx_skeleton(struct sbx_arena *arena, const char *path);

/* Quick, and easy to make collide. */
uint64_t sbx_path_hash(const char *path);

/* Errs towards yes. */
bool sbx_folder_folds(const char *folder);

#endif
