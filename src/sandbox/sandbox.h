/* Runs a command under a policy. linux/ and windows/ each implement this. */
#ifndef SBX_SANDBOX_SANDBOX_H
#define SBX_SANDBOX_SANDBOX_H

#include "policy/policy.h"
#include "sweep/hold.h"

enum {
    SBX_EXIT_TIMED_OUT = 124,
    SBX_EXIT_REFUSED = 125,
    SBX_EXIT_NOT_EXECUTABLE = 126,
    SBX_EXIT_NOT_FOUND = 127,
};

#define SBX_STALL_ADVICE                                                                           \
    "A mount in or above a root may not be answering, as a lost network drive does not."

struct sbx_run_request {
    const struct sbx_policy *policy;
    struct sbx_strings command;
    uint64_t timeout_ms; /* 0: none */
    /* Called when the machine has passed its checks, before anything is changed. Returns the
     * sweep's record, to be held as long as any process of the command. */
    struct sbx_hold (*begin)(void *context);
    void *context;
    void (*warn)(const char *message);
    /* Replaces the last progress line; NULL as the message clears it. */
    void (*progress)(const char *message);
};

struct sbx_run_result {
    bool started;
    bool timed_out;
    bool has_lost_race; /* a path changed during the launch, so a new policy may work */
    int signal;         /* the one that ended the command, or 0 */
    uint32_t exit_code; /* what sbx exits with, on failure too */
};

/* The command gets this process's standard streams. If any part of the policy cannot be enforced
 * and read back, the command does not start. No descendant outlives the call. */
bool sbx_sandbox_run(struct sbx_arena *arena, const struct sbx_run_request *request,
                     struct sbx_run_result *result, struct sbx_error *err);

/* For --dry-run: NAME=value for what the backend would set beside policy->env. Fails for a policy
 * that this backend refuses outright. Changes nothing. */
bool sbx_sandbox_preview(struct sbx_arena *arena, const struct sbx_policy *policy,
                         struct sbx_strings *env, struct sbx_error *err);

/* `sbx internal ARGS...`: a stage that the backend starts as a process of its own. */
int sbx_sandbox_internal(struct sbx_arena *arena, struct sbx_strings args);

#endif
