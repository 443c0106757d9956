#ifndef SBX_POLICY_GIT_CONFIG_H
#define SBX_POLICY_GIT_CONFIG_H

#include "base/text.h"

/* The settings that point at files which decide what git runs. Every value counts, not just the
 * last, and includes count whatever their condition. */
struct sbx_git_pointers {
    struct sbx_strings hooks_paths;
    struct sbx_strings includes;
};

struct sbx_git_pointers sbx_git_config_parse(struct sbx_arena *arena, const char *text);

#endif
