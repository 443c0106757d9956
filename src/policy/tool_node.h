/* Where npm and pnpm write. */
#ifndef SBX_POLICY_TOOL_NODE_H
#define SBX_POLICY_TOOL_NODE_H

#include "policy/tool_places.h"

/* In the cache. defaults/tools.txt puts its programs on PATH. */
#define SBX_NPM_PREFIX SBX_INSTALLS "/npm"

const char *sbx_users_npmrc(const struct sbx_tool_setup *setup);
void sbx_place_pnpm_store(const struct sbx_tool_setup *setup);
/* For Linux. Changes nothing unless the host's packages and global settings stay in sight. */
void sbx_place_npm_prefix(const struct sbx_tool_setup *setup);

#endif
