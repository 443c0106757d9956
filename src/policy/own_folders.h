/* Where sbx keeps what it stores for a user. Nothing here creates a folder. */
#ifndef SBX_POLICY_OWN_FOLDERS_H
#define SBX_POLICY_OWN_FOLDERS_H

#include "base/error.h"

/* On Windows. Not in AppData, where each packaged app, and all that it starts, gets a private copy
 * of what it creates. */
#define SBX_FOLDER_IN_PROFILE ".sbx"
#define SBX_CACHES_NAME "workspaces"
/* What all runs must agree on lies here, wherever the environment moves the rest. */
#define SBX_STATE_IN_PROFILE SBX_FOLDER_IN_PROFILE "/state"

/* Under the home folder, whatever the variables say, so that every run finds it to hide it. In it
 * lie <the name of the workspace's cache>/<the name of the agent's folder>. */
#define SBX_AGENTS_IN_HOME ".local/share/sbx-agents"

#define SBX_CACHE_NAME_LENGTH 24
/* On Linux: where the private temp folders of runs lie on the host. */
#define SBX_TEMP_STORES "/var/tmp"
#define SBX_TEMP_STORE_START SBX_TEMP_STORES "/sbx-run-temp-"

/* Both give NULL for a user who has no home. */

/* The state folder, unless SBX_STATE_FOLDER names another. */
const char *sbx_default_state_folder(struct sbx_arena *arena);
/* The folder that holds each workspace's cache. */
const char *sbx_caches_folder(struct sbx_arena *arena);

/* The name of a workspace's cache in that folder. */
const char *sbx_cache_name(struct sbx_arena *arena, const char *workspace);

/* The state folder in use, with links resolved. */
bool sbx_state_folder(struct sbx_arena *arena, const char **folder, struct sbx_error *err);

#endif
