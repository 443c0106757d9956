/* Fills the private folders of policy/agents.h from the host's. Another run's command may be at
 * work in one, so only names directly in it are touched, and no link there is followed. */
#ifndef SBX_SANDBOX_AGENT_FOLDER_H
#define SBX_SANDBOX_AGENT_FOLDER_H

#include "policy/agents.h"

/* Before a run: all but the logins, which logins.h sees to. */
bool sbx_agents_prepare(struct sbx_agents agents, const char *workspace, struct sbx_error *err);

/* An equal file stays, and so keeps the protection that a live run has given it. */
bool sbx_agent_file_put(struct sbx_arena *arena, const char *path, const char *bytes, size_t size,
                        struct sbx_error *err);

#endif
