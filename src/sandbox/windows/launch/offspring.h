/* Creates a runner as the child of another run's runner. It gets that one's token with no logon,
 * and is closed to the account from its first moment. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_OFFSPRING_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_OFFSPRING_H

#include "sandbox/windows/launch/runner_birth.h"

enum sbx_birth_result {
    SBX_BIRTH_DONE,
    SBX_BIRTH_FAILED,
    SBX_BIRTH_NO_PARENT, /* nothing was created; the error says why that run cannot serve */
};

/* The runner is suspended, and has been read back. Freeing the arena ends it. */
enum sbx_birth_result sbx_runner_descend(struct sbx_arena *arena,
                                         const struct sbx_runner_birth *birth,
                                         const struct sbx_runner_note *other,
                                         struct sbx_runner_handles *runner, struct sbx_error *err);

#endif
