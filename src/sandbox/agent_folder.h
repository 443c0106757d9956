/* Fills the private folders of policy/agents.h from the host's. Another run's command may be at
 * work in one, so only names directly in it are touched, and no link there is followed. */
#ifndef SBX_SANDBOX_AGENT_FOLDER_H
#define SBX_SANDBOX_AGENT_FOLDER_H

#include "policy/agents.h"

/* Before a run. */
bool sbx_agents_prepare(struct sbx_agents agents, const char *workspace, struct sbx_error *err);

/* During a run and after it. A service takes each refresh token once, so whoever renews a login
 * must pass the new one on: the host's file to the copy, or the copy's tokens to the host. */
bool sbx_agents_share_logins(struct sbx_agents agents, struct sbx_error *err);

#endif
