/* Each takes the words after its name, and returns the exit code. */
#ifndef SBX_CLI_COMMANDS_H
#define SBX_CLI_COMMANDS_H

#include "base/text.h"

/* Of every command but run. */
enum {
    SBX_EXIT_FINE = 0,
    SBX_EXIT_FOUND_PROBLEM = 1,
    SBX_EXIT_BAD_INPUT = 2,
};

int sbx_command_run(struct sbx_arena *arena, struct sbx_strings args);
int sbx_command_verify(struct sbx_arena *arena, struct sbx_strings args);
int sbx_command_diff(struct sbx_arena *arena, struct sbx_strings args);
int sbx_command_doctor(struct sbx_arena *arena, struct sbx_strings args);
int sbx_command_explain(struct sbx_arena *arena, struct sbx_strings args);
int sbx_command_profiles(struct sbx_arena *arena, struct sbx_strings args);
int sbx_command_cache(struct sbx_arena *arena, struct sbx_strings args);
int sbx_command_setup(struct sbx_arena *arena, struct sbx_strings args);

/* Per OS. `sbx internal`: a stage that a run starts as a process of its own. NULL if there is none.
 */
extern int (*const sbx_command_internal)(struct sbx_arena *arena, struct sbx_strings args);

#endif
