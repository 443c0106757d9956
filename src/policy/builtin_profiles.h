/* The files in profiles/, which are built into the binary. */
#ifndef SBX_POLICY_BUILTIN_PROFILES_H
#define SBX_POLICY_BUILTIN_PROFILES_H

#include "base/text.h"

struct sbx_strings sbx_builtin_profile_names(struct sbx_arena *arena);

/* Its text, or NULL. */
const char *sbx_builtin_profile(struct sbx_arena *arena, const char *name);

/* Whether --profile takes a word for a name, and not for a path. */
bool sbx_is_profile_name(const char *word);

#endif
