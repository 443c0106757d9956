/* The disk behind a run's private /tmp and /var/tmp, so that they do not fill the memory. It is a
 * folder in the host's /var/tmp, which no command sees. */
#ifndef SBX_SANDBOX_LINUX_TEMP_STORE_H
#define SBX_SANDBOX_LINUX_TEMP_STORE_H

#include "base/text.h"

/* Its subfolders "0" and "1" are the two. Freeing the arena removes it if it holds anything, and
 * those that other runs have left. NULL if the host has no fit place. */
const char *sbx_temp_store_make(struct sbx_arena *arena);

/* Removes the empty ones that other runs have left, which takes little time. */
void sbx_temp_stores_tidy(void);

/* Makes the folder that holds all of this user's. It stays, so that a run that is shown the host's
 * /var/tmp can cover it. NULL if it cannot be made, or is someone else's. */
const char *sbx_temp_stores_folder(struct sbx_arena *arena);

#endif
