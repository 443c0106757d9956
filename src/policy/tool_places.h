/* Gives each tool a place in the workspace's cache, by defaults/tools.txt. */
#ifndef SBX_POLICY_TOOL_PLACES_H
#define SBX_POLICY_TOOL_PLACES_H

#include "policy/policy.h"

/* The folder in the cache for npm's global packages and rustup's toolchains. */
#define SBX_INSTALLS "installs"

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
/* Sets it to the inherited value, followed by these. */
void sbx_tool_add_words(const struct sbx_tool_setup *setup, const char *name, const char *words);
bool sbx_tool_can_download(const struct sbx_tool_setup *setup);

const char *sbx_tool_in_cache(const struct sbx_tool_setup *setup, const char *tail);
/* Has the cache get this file before each run. */
void sbx_tool_add_file(const struct sbx_tool_setup *setup, const char *path, const char *text);
bool sbx_tool_has(const struct sbx_tool_setup *setup, const char *folder, const char *tail);
/* Resolved; NULL if a command may not read it. */
const char *sbx_tool_readable(const struct sbx_tool_setup *setup, const char *path);
/* The same for the program of that name on PATH. */
const char *sbx_tool_program(const struct sbx_tool_setup *setup, const char *name);
/* The harmless part of a file, unless the user's own rule denies all of it. Or NULL. */
const char *sbx_tool_settings(const struct sbx_tool_setup *setup, const char *name,
                              const char *path);
/* The text after the last `start`, up to one of `ends`. Or NULL. */
const char *sbx_last_value(struct sbx_arena *arena, const char *text, const char *start,
                           const char *ends);

#endif
