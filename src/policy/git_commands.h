#ifndef SBX_POLICY_GIT_COMMANDS_H
#define SBX_POLICY_GIT_COMMANDS_H

#include "policy/git_reach.h"

/* Adds each word of a shell's command line that could name a file. `keys` is git-programs.txt. */
void sbx_git_command_places(struct sbx_arena *arena, struct sbx_defaults keys, const char *line,
                            struct sbx_git_places *places);

#endif
