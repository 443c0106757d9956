/* Edits to a list of NAME=value entries. On Windows, names ignore case. */
#ifndef SBX_BASE_ENVIRONMENT_H
#define SBX_BASE_ENVIRONMENT_H

#include "base/text.h"

/* NULL if there is no such entry. */
const char *sbx_environment_get(struct sbx_strings env, const char *name);
/* Leaves one entry of that name. */
void sbx_environment_set(struct sbx_arena *arena, struct sbx_strings *env, const char *name,
                         const char *value);
void sbx_environment_unset(struct sbx_arena *arena, struct sbx_strings *env, const char *glob);
/* Sets every entry of `overrides`. */
void sbx_environment_merge(struct sbx_arena *arena, struct sbx_strings *env,
                           struct sbx_strings overrides);
const char *sbx_environment_name(struct sbx_arena *arena, const char *entry);

#endif
