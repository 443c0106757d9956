/* One command under one policy: start, wait, signal, close. A run leaves its caller's signals,
 * limits and standard streams alone, so a process can have several. Per OS. */
#ifndef SBX_SANDBOX_RUN_H
#define SBX_SANDBOX_RUN_H

#include "policy/policy.h"
#include "sandbox/denials.h"
#include "sandbox/events.h"
#include "sandbox/exit_codes.h"
#include "sweep/hold.h"
#include "sweep/tie_log.h"

#define SBX_STALL_ADVICE                                                                           \
    "A mount in or above a root may not be answering, as a lost network drive does not."

/* What it points to must last until the run is closed. */
struct sbx_run_request {
    const struct sbx_policy *policy;
    struct sbx_strings command;
    struct sbx_strings env; /* the backend adds its own variables */
    intptr_t streams[3];    /* descriptors, or handles */
    uint64_t timeout_ms;    /* 0: none */
    struct sbx_events events;
    /* May be NULL. Called with the events' context when the machine has passed its checks, before
     * anything is changed. Returns the sweep's record, to be held as long as any process of the
     * command. With a broker, no guarded name can be made, so none needs a placeholder or a sweep.
     */
    struct sbx_hold (*begin)(void *context, bool has_broker);
    const struct sbx_tie_log *ties; /* or NULL; read after `begin` */

    bool observes_reads;      /* for the denials, where that can be done; it slows every open */
    uint64_t most_open_files; /* Linux: the command's soft limit; 0: the caller's */
    struct sbx_groundwork *groundwork; /* Linux: one that the caller has started early, or NULL */
    bool wants_plain_pipes;            /* Windows, elevated: no pseudoconsole */
};

struct sbx_run_result {
    bool started;
    bool timed_out;
    int signal;          /* the one that ended the command, or 0 */
    uint32_t exit_code;  /* what sbx exits with */
    size_t left_running; /* processes that outlived the command, and were ended with the run */
};

struct sbx_run;

/* If any part of the policy cannot be enforced and read back, the command does not start: then this
 * returns NULL with everything undone, or else sbx_run_wait fails. */
struct sbx_run *sbx_run_start(const struct sbx_run_request *request, struct sbx_error *err);

/* Serves the command's end, the timeout, signals and events. Call it once. On Windows the command
 * is suspended until then, so that the caller can get ready for Ctrl+C. */
bool sbx_run_wait(struct sbx_run *run, struct sbx_run_result *result, struct sbx_error *err);

/* What the run has refused so far, and which kinds of refusal it can observe at all. */
struct sbx_denials sbx_run_denials(struct sbx_arena *arena, const struct sbx_run *run);

/* Passes on a signal, or on Windows a console event, that the caller got. One that the command got
 * too is not doubled. Safe in a signal handler, and on another thread. */
void sbx_run_signal(struct sbx_run *run, int number);

/* Ends every process of the command that is left, and undoes what the start made. */
void sbx_run_close(struct sbx_run *run);

/* For --dry-run: NAME=value for what the backend would add to `env`. Fails for a policy that this
 * backend refuses outright. Changes nothing. */
bool sbx_run_preview(struct sbx_arena *arena, const struct sbx_policy *policy,
                     struct sbx_strings env, struct sbx_strings *added, struct sbx_error *err);

#endif
