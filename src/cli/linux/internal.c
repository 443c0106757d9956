#include "cli/commands.h"

/* A run forks its stages. */
int (*const sbx_command_internal)(struct sbx_arena *arena, struct sbx_strings args) = NULL;
