/* What lies where in a Windows profile, as far as the read grants need to know. Looks at no file.
 */
#ifndef SBX_SANDBOX_WINDOWS_FILES_PROFILE_LAYOUT_H
#define SBX_SANDBOX_WINDOWS_FILES_PROFILE_LAYOUT_H

#include "windows_grants/grant.h"

/* The folders under AppData from which programs on PATH load their libraries and packages. */
struct sbx_strings sbx_tool_folders(struct sbx_arena *arena, const char *home);

/* Whether the accounts may read this entry at the top of a profile without being asked to. People
 * save keys there and in Downloads, so a file must be a tool's known settings. */
bool sbx_top_entry_is_shared(const char *name, bool is_folder);

/* Whether a file lies in a package manager's store, or where one links its packages to. */
bool sbx_is_package_file(const char *path);

/* Puts first the grants that commands are most likely to need. */
void sbx_plan_tools_first(struct sbx_arena *arena, struct sbx_grant_plan *plan,
                          struct sbx_strings search_path);

#endif
