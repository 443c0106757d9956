/* The names under which the host's tools look for settings: defaults/guarded.txt, and .git. */
#ifndef SBX_POLICY_GUARDED_H
#define SBX_POLICY_GUARDED_H

#include "base/text.h"

bool sbx_is_guarded_name(const char *name);

/* The names that tell an installed hook what to run, relative to a work tree's top. */
struct sbx_strings sbx_hook_manager_names(struct sbx_arena *arena);

/* The links in a folder, at any depth, and any folder there that cannot be listed. Enters no link.
 * Agents keep whole work trees in their own folders, and those are no settings. */
struct sbx_strings sbx_links_below(struct sbx_arena *arena, const char *folder,
                                   bool skip_work_trees);

#endif
