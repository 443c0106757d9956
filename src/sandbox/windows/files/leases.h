/* Read rules name the sandbox group, and so bind all of a user's elevated runs at once. Both
 * functions need SBX_LOCK_LEDGER. */
#ifndef SBX_SANDBOX_WINDOWS_FILES_LEASES_H
#define SBX_SANDBOX_WINDOWS_FILES_LEASES_H

#include "sandbox/windows/files/run_notes.h"

/* Fails if a live run relies on the opposite of what this lease asks for. */
bool sbx_lease_check(const struct sbx_lease *lease, const struct sbx_noted_runs *runs,
                     struct sbx_error *err);

/* Lifts the read rules that neither this lease nor a live run's has, on disk and in the ledger. */
bool sbx_lease_settle(struct sbx_arena *arena, const struct sbx_applier *applier,
                      const struct sbx_lease *lease, const struct sbx_noted_runs *runs,
                      struct sbx_grant_plan *ledger, struct sbx_error *err);

#endif
