/* The temp store and the filter wait for no other step of a launch. A thread makes them while sbx
 * records the run and makes the plan. */
#ifndef SBX_SANDBOX_LINUX_GROUNDWORK_H
#define SBX_SANDBOX_LINUX_GROUNDWORK_H

#include "sandbox/linux/confine.h"

struct sbx_temp_room {
    const char *store;           /* see temp_store.h; or NULL */
    const char *stores_in_reach; /* other runs' lie there, in a root of this one; or NULL */
};

/* Freeing the arena ends the thread, and gives up the temp store. NULL if it cannot start. */
struct sbx_groundwork *sbx_groundwork_start(struct sbx_arena *arena,
                                            const struct sbx_policy *policy,
                                            struct sbx_filter_terms terms, struct sbx_error *err);

/* Each waits for its part, and is called once. */
struct sbx_temp_room sbx_groundwork_temp_room(struct sbx_groundwork *work);
/* The thread has ended then, so that sbx can fork. */
bool sbx_groundwork_filter(struct sbx_groundwork *work, struct sock_fprog *filter,
                           struct sbx_error *err);

#endif
