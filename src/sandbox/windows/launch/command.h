/* Finds the command, and creates it under its token. */
#ifndef SBX_SANDBOX_WINDOWS_LAUNCH_COMMAND_H
#define SBX_SANDBOX_WINDOWS_LAUNCH_COMMAND_H

#include "sandbox/windows/launch/token.h"
#include "windows_launch/runner_message.h"

/* Fills in the application and the line, by the folder and env of *command. `inherited` is the
 * environment before Store aliases left its PATH. *program is the file that was found. */
bool sbx_command_find(struct sbx_arena *arena, struct sbx_strings argv,
                      struct sbx_strings inherited, struct sbx_command_spec *command,
                      const char **program, struct sbx_error *err);

struct sbx_command_start {
    const struct sbx_command_spec *command;
    const struct sbx_restricted_token *token;
    HANDLE job;
    bool breaks_away; /* from this process's own jobs, as far as they allow it */
    bool is_detached; /* it gets no console */
    HANDLE streams[3];
    void *pseudoconsole; /* set: it supplies input and output, and errors if those are NULL */
};

/* The process is suspended, in the job, and has had its token read back. The arena closes its
 * handles. After a failure, ending the job ends whatever was created. */
bool sbx_command_create(struct sbx_arena *arena, const struct sbx_command_start *start,
                        PROCESS_INFORMATION *created, struct sbx_error *err);

#endif
