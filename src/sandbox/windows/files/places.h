/* The folders of a Windows machine whose ACLs are not sbx's to change. */
#ifndef SBX_SANDBOX_WINDOWS_FILES_PLACES_H
#define SBX_SANDBOX_WINDOWS_FILES_PLACES_H

#include "policy/policy.h"

/* Windows, both Program Files folders and ProgramData. */
struct sbx_strings sbx_system_places(struct sbx_arena *arena);
/* Each home's AppData, and the three folders in it, wherever they have been moved to. */
struct sbx_strings sbx_app_data_places(struct sbx_arena *arena, const struct sbx_policy *policy);

/* A share, which is also what a mapped drive resolves to, and where WSL's files are. */
bool sbx_is_remote(const char *path);

#endif
