/* Landlock allows reading the files beside a credential one by one, and such a rule stays with the
 * old file when the host saves a new one. So the command's home folder, and each such folder in it
 * that has files, keeps the entries that it had at launch. Landlock still decides what is read. */
#ifndef SBX_SANDBOX_LINUX_HELD_FOLDERS_H
#define SBX_SANDBOX_LINUX_HELD_FOLDERS_H

#include "sandbox/linux/plan.h"

/* In init, once the host's tree is read-only and before the plan's mounts. */
bool sbx_hold_folders(const struct sbx_plan *plan, struct sbx_error *err);

/* Whether a repository at or above the workspace has a held folder, whose entries then seem to lie
 * on another file system than it does. */
bool sbx_holding_splits_repository(struct sbx_arena *arena, const struct sbx_plan *plan);

#endif
