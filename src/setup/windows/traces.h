/* What this user's runs have left on disk. The user can write the ledger, so only the user, and
 * never the helper, acts on the paths in it. */
#ifndef SBX_SETUP_WINDOWS_TRACES_H
#define SBX_SETUP_WINDOWS_TRACES_H

#include "base/error.h"

/* Adds a line for each. */
bool sbx_traces_list(struct sbx_arena *arena, struct sbx_strings *traces, struct sbx_error *err);
/* Ends all runs first. Fails if anything is left, since a second try may need the accounts. */
bool sbx_traces_remove(struct sbx_arena *arena, void (*progress)(const char *message),
                       struct sbx_error *err);

#endif
