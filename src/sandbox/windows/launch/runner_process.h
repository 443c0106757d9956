/* sbx's side of a runner: creates it, closes it to its own account, and talks to it. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_RUNNER_PROCESS_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_RUNNER_PROCESS_H

#include "sandbox/events.h"
#include "sandbox/windows/launch/channel.h"
#include "sandbox/windows/launch/runner_notes.h"
#include "sandbox/windows/launch/token.h"
#include "sandbox/windows/setup/state.h"

enum {
    /* How long a runner may be silent when it owes an answer. */
    SBX_RUNNER_PATIENCE_MS = 20000
};

struct sbx_runner_logon {
    const struct sbx_setup_state *setup;
    enum sbx_account_role role;
    const struct sbx_logon_sids *caller;
    const char *folder; /* from sbx_logon_folder */
    struct sbx_events events;
};

struct sbx_runner {
    HANDLE process;
    struct sbx_channel channel;
    HANDLE command_job; /* the only job in which it may create a command */
    struct sbx_runner_note note;
};

/* Every error below says whether the runner hung, or died and with which exit code. */

/* Freeing the arena ends the runner. */
bool sbx_runner_start(struct sbx_arena *arena, const struct sbx_runner_logon *logon,
                      struct sbx_runner *runner, struct sbx_error *err);
bool sbx_runner_tell(const struct sbx_runner *runner, const struct sbx_message *message,
                     struct sbx_error *err);
/* Fails with the runner's own error, or for an answer of another kind than answer->kind. */
bool sbx_runner_ask(struct sbx_arena *arena, const struct sbx_runner *runner,
                    const struct sbx_message *request, struct sbx_message *answer,
                    struct sbx_error *err);
bool sbx_runner_is_alive(const struct sbx_runner *runner, struct sbx_error *err);
/* Has it reopen what the account closed within `folders`, which is its last task, and waits for it
 * to exit. */
bool sbx_runner_finish(struct sbx_arena *arena, const struct sbx_runner *runner,
                       struct sbx_strings folders, struct sbx_error *err);

/* Copies a handle into the runner's table, and out of it. The arena closes *handle. */
bool sbx_runner_give(const struct sbx_runner *runner, HANDLE handle, uint32_t *value,
                     struct sbx_error *err);
bool sbx_runner_take(struct sbx_arena *arena, const struct sbx_runner *runner, uint32_t value,
                     HANDLE *handle, struct sbx_error *err);

#endif
