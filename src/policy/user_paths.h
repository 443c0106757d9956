/* From the layers, with paths as the user wrote them, to what each option comes to. */
#ifndef SBX_POLICY_USER_PATHS_H
#define SBX_POLICY_USER_PATHS_H

#include "policy/resolver.h"

/* Fills in policy->given for each option of one kind, and warns of a path that looks like a
 * mistake. For SBX_PATTERNS the roots must be resolved already. */
bool sbx_resolve_given(struct sbx_resolver *resolver, enum sbx_option_kind kind);

/* Expands ~ and {workspace}, and makes a relative path count from `folder`. */
const char *sbx_user_path(struct sbx_arena *arena, const char *text, const char *folder,
                          const char *workspace);

#endif
