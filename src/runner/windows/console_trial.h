/* The runner's consoles are made under its default DACL, which does not admit commands. Windows
 * does not document whether a command can attach to one all the same, so the runner finds out. */
#ifndef SBX_RUNNER_WINDOWS_CONSOLE_TRIAL_H
#define SBX_RUNNER_WINDOWS_CONSOLE_TRIAL_H

#include "sandbox/windows/launch/command.h"

/* Sets `is_detached` if a process that is started in this way loads only without a console. Runs
 * none of the command's code. */
bool sbx_console_trial(struct sbx_arena *arena, struct sbx_command_start *start,
                       struct sbx_error *err);

#endif
