/* Gives each tool a place in the workspace's cache, by defaults/tools.txt. */
#ifndef SBX_POLICY_TOOL_PLACES_H
#define SBX_POLICY_TOOL_PLACES_H

#include "policy/policy.h"

struct sbx_tool_setup {
    struct sbx_arena *arena;
    struct sbx_policy *policy;
    const char *home, *config, *cache, *data; /* the host's */
};

/* False if the user has no home. */
bool sbx_tool_setup_begin(struct sbx_arena *arena, struct sbx_policy *policy,
                          struct sbx_tool_setup *setup);
void sbx_place_tools(const struct sbx_tool_setup *setup);

/* A variable as the command would inherit it, without its secrets. NULL if it is empty. */
const char *sbx_tool_variable(const struct sbx_tool_setup *setup, const char *name);
/* The variable's value if that is an absolute path, or else `tail` below `folder`. */
const char *sbx_tool_place(const struct sbx_tool_setup *setup, const char *name, const char *folder,
                           const char *tail);
/* Whether the user has made it writable. */
bool sbx_tool_place_is_root(const struct sbx_tool_setup *setup, const char *path);
/* Sets the variable in the other case too, if the user has it so: npm takes either. */
void sbx_tool_set(const struct sbx_tool_setup *setup, const char *name, const char *value);

#endif
