/* `*` stands for any part of one name, and `**` for any number of folders. */
#ifndef SBX_POLICY_WILDCARDS_H
#define SBX_POLICY_WILDCARDS_H

#include "base/error.h"

bool sbx_name_matches(const char *pattern, const char *name);

/* Adds the paths under `folder` that match a relative pattern, but none that lies in another.
 * `**` enters no link. A folder that cannot be searched may hold a match, so it is one. */
bool sbx_wildcards_expand(struct sbx_arena *arena, const char *folder, const char *pattern,
                          struct sbx_strings *found, struct sbx_error *err);

#endif
