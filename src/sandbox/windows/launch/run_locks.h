/* How one user's runs find each other: byte locks on an empty file in the state folder. Windows
 * drops the locks of a process that dies, so nothing goes stale. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_RUN_LOCKS_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_RUN_LOCKS_H

#include "base/windows/win32.h"

/* Counts this process as a run until the arena is freed. Fails during a removal. */
bool sbx_run_enrol(struct sbx_arena *arena, const char *state, HANDLE *locks,
                   struct sbx_error *err);
bool sbx_run_is_told_to_end(HANDLE locks);

/* Where the logon lock and the runners' notes lie: the state folder's usual place. No variable
 * moves it, since runs with different state folders still share the accounts. */
bool sbx_logon_folder(struct sbx_arena *arena, const char **folder, struct sbx_error *err);

/* Held until the arena is freed, so that runs side by side create their runners, and try a
 * password, one at a time. */
bool sbx_logon_lock(struct sbx_arena *arena, const char *state, struct sbx_error *err);

/* Tells every run to end, waits for them, and deletes the file. */
bool sbx_runs_tell_to_end(const char *state, struct sbx_error *err);

#endif
