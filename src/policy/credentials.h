#ifndef SBX_POLICY_CREDENTIALS_H
#define SBX_POLICY_CREDENTIALS_H

#include "base/text.h"

/* Where tools keep this user's secrets: absolute, not resolved, present or not. */
struct sbx_strings sbx_credential_paths(struct sbx_arena *arena, struct sbx_strings homes);

#endif
