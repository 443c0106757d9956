/* Creates a runner as the child of another run's runner. It gets that one's token with no logon,
 * and is closed to the account from its first moment. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_RUNNER_CHILD_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_RUNNER_CHILD_H

#include "sandbox/windows/launch/runner_startup.h"

enum sbx_runner_creation {
    SBX_RUNNER_CREATED,
    SBX_RUNNER_FAILED,
    SBX_RUNNER_NO_PARENT, /* nothing was created; the error says why that run cannot serve */
};

/* The runner is suspended, and has been read back. Freeing the arena ends it. */
enum sbx_runner_creation sbx_runner_create_as_child(struct sbx_arena *arena,
                                                    const struct sbx_runner_startup *startup,
                                                    const struct sbx_runner_note *other,
                                                    struct sbx_runner_handles *runner,
                                                    struct sbx_error *err);

#endif
