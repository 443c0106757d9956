/* One call that the broker is serving, and what all its threads share. */
#ifndef SBX_SANDBOX_LINUX_BROKER_JOB_H
#define SBX_SANDBOX_LINUX_BROKER_JOB_H

#include "sandbox/linux/broker/calls.h"
#include "sandbox/linux/launch.h"
#include "sweep/scope.h"

#include <limits.h>
#include <stdatomic.h>

/* A handler returns the call's result, a negative errno, or this: the kernel makes the call. Only
 * Landlock makes that safe, since the caller can change its arguments meanwhile. */
#define SBX_LEAVE_TO_KERNEL LONG_MIN

struct sbx_broker {
    const struct sbx_launch *launch;
    int listener;
    int terminal_calls;
    int proc; /* the sandbox's /proc */
    dev_t proc_device;
    int own_descriptors; /* /proc/self/fd */

    /* These wait for the first call. */
    struct sbx_names *names;
    struct sbx_run_scope scope;
    struct sbx_overlap *overlap;
    struct sbx_looks *looks;
    const char *run_name; /* among those that overlap */

    struct sbx_volumes *volumes;
    struct sbx_ties *ties;
    struct sbx_git_news *news;
    const struct sbx_git_user *_Atomic git_user; /* the policy's, with the news */
    struct sbx_drafts *drafts;
    struct sbx_own_files *own_files;
    struct sbx_workers *workers;
    atomic_bool has_asked_for[SBX_SWEEP_NOTHING]; /* see needs.h */
    atomic_bool is_ending;
};

struct sbx_job {
    struct sbx_broker *broker;
    struct sbx_arena *arena;     /* lasts for this call */
    struct sbx_callers *callers; /* this thread's; NULL when no caller waits */
    atomic_bool *wants_nudges;   /* likewise; see waiting.h */
    struct sbx_call call;
    /* No Landlock right stands behind this call, so it is never left to the kernel. */
    bool must_finish;
    struct sbx_volume *locked;
    enum {
        SBX_HOLDS_NO_ROOT,
        SBX_SHARES_ROOTS,
        SBX_HOLDS_ALL_ROOTS
    } hold;
    bool has_turn;          /* see overlap.h */
    struct sbx_buffer told; /* see tie_entries.h */
    int descriptor;         /* to give to the caller as the result, or -1 */
    bool closes_on_exec;
    const char *new_name; /* if the call has made that file */
    int new_names_folder;
    bool truncates; /* once the caller has it, since it may have no room for one */
};

#endif
