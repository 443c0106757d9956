/* sbx 0.1.0 kept its state and caches in %LOCALAPPDATA%\sbx. Its ledger says what removal must
 * undo, so it is taken over into the present one. */
#ifndef SBX_SANDBOX_WINDOWS_FILES_FORMER_STATE_H
#define SBX_SANDBOX_WINDOWS_FILES_FORMER_STATE_H

#include "sandbox/windows/files/apply.h"

/* The `sbx` folders that are still there. `widely` looks in packaged apps' copies of AppData even
 * if AppData itself has none. There are none for a `state` folder that the user has chosen. */
struct sbx_strings sbx_former_folders(struct sbx_arena *arena, const char *state, bool widely);
const char *sbx_former_state(struct sbx_arena *arena, const char *former);

/* Needs SBX_LOCK_LEDGER. Fails while a run of that version lasts. What it cannot delete or move
 * stays for the next call. */
bool sbx_former_take_over(const struct sbx_applier *applier, struct sbx_strings formers,
                          struct sbx_error *err);

#endif
