/* The steps of one launch that a thread can take beside sbx. While sbx resolves the policy, it
 * compiles the usual filter, reads the host's mounts and tidies the temp stores. Given the policy,
 * it makes this run's. */
#ifndef SBX_SANDBOX_LINUX_GROUNDWORK_H
#define SBX_SANDBOX_LINUX_GROUNDWORK_H

#include "sandbox/linux/confine.h"

struct sbx_groundwork;

struct sbx_groundwork_result {
    const char *temp_store;           /* see temp_store.h; or NULL */
    const char *temp_stores_in_reach; /* other runs' lie there, in a root of this one; or NULL */
    struct sbx_host_mounts host_mounts;
    struct sock_fprog filter;
};

/* The thread calls `first`, if that is not NULL, and freeing the arena ends
 * it. NULL if it cannot start. */
struct sbx_groundwork *sbx_groundwork_start(struct sbx_arena *arena, void (*first)(void),
                                            struct sbx_error *err);

/* Freeing this arena ends it too, and gives up the result. */
void sbx_groundwork_go_on(struct sbx_arena *arena, struct sbx_groundwork *work,
                          const struct sbx_policy *policy, struct sbx_filter_terms terms);

/* Waits for the thread's end, so that sbx can fork. */
bool sbx_groundwork_finish(struct sbx_groundwork *work, struct sbx_groundwork_result *result,
                           struct sbx_error *err);

#endif
