/* Makes what must exist before a launch can be planned: the cache, the placeholders and the private
 * temp folder. */
#ifndef SBX_SANDBOX_WINDOWS_FILES_RESERVE_H
#define SBX_SANDBOX_WINDOWS_FILES_RESERVE_H

#include "sandbox/windows/files/apply.h"
#include "sandbox/windows/files/grants.h"

struct sbx_unreserved_name {
    const char *path;
    const char *reason;
};

struct sbx_reservation {
    struct sbx_strings placeholders; /* the protected paths that get one */
    const char *temp;                /* the run's private folder, or NULL */

    /* What sbx_reservation_make adds. */
    struct sbx_sid temp_sid;
    struct {
        struct sbx_unreserved_name *items;
        size_t count;
    } refused; /* placeholders that this user cannot create */
};

/* Changes nothing. Needs SBX_LOCK_LEDGER for an answer that lasts. */
struct sbx_reservation sbx_reservation_wanted(struct sbx_arena *arena,
                                              const struct sbx_policy *policy, const char *temp);

/* Call once the run's note names it all. Until `holds` is freed, nobody can delete or rename a
 * placeholder or the temp folder. */
bool sbx_reservation_make(struct sbx_arena *holds, const struct sbx_applier *applier,
                          const struct sbx_grants_request *request,
                          struct sbx_reservation *reservation, struct sbx_error *err);

/* Why this root must stay read-only, or NULL. */
const char *sbx_reservation_obstacle(const struct sbx_reservation *reservation, const char *root);

#endif
