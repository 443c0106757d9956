/* The variables that the Windows backend sets for a command. Pure. */
#ifndef SBX_WINDOWS_LAUNCH_LAUNCH_ENVIRONMENT_H
#define SBX_WINDOWS_LAUNCH_LAUNCH_ENVIRONMENT_H

#include "base/text.h"

struct sbx_environment_inputs {
    struct sbx_strings inherited;
    const char *temp;
    const char *denybin;             /* set: add the advisory network block */
    struct sbx_strings repositories; /* folders that git must accept, whoever owns them */
    const char *execution_policy;    /* the user's for Windows PowerShell, or NULL */
};

/* NAME=value for each variable to set over the inherited ones. */
struct sbx_strings sbx_launch_variables(struct sbx_arena *arena,
                                        const struct sbx_environment_inputs *inputs);

/* Whether a path lies among Store packages or their aliases, which no restricted token can run. */
bool sbx_is_store_path(struct sbx_arena *arena, const char *path);

#endif
