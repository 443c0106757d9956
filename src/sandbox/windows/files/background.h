/* The stage that finishes, at leisure, the read grants and fences that no command waits for. */
#ifndef SBX_SANDBOX_WINDOWS_FILES_BACKGROUND_H
#define SBX_SANDBOX_WINDOWS_FILES_BACKGROUND_H

#include "sandbox/windows/files/store.h"

/* Whether this plan, or ledger, has work for the stage. */
bool sbx_background_is_due(const struct sbx_grant_plan *plan);
/* Does nothing while the stage runs already. Waits a moment, and says whether it runs on. */
bool sbx_background_start(struct sbx_arena *arena, const struct sbx_store *store, bool *is_running,
                          struct sbx_error *err);

#endif
