/* A command can leave a link where the user will later name a path, such as build, and so choose
 * where sbx itself reads or writes. sbx remembers which folders commands could write. */
#ifndef SBX_POLICY_PLANTED_H
#define SBX_POLICY_PLANTED_H

#include "policy/policy.h"

/* Notes every folder that this policy lets a command write. */
bool sbx_remember_writable(const struct sbx_policy *policy, struct sbx_error *err);

/* The folder above a link whose contents are not trusted, or NULL: one that a command could write,
 * the work tree that sbx runs in, or `workspace` (resolved, or NULL). */
const char *sbx_planting_ground(struct sbx_arena *arena, const char *link, const char *workspace);

/* Fails if an absolute path passes through a link in such a folder, unless it ends at an ordinary
 * place in that same folder. `what` names the path for the message. */
bool sbx_check_planted(struct sbx_arena *arena, const char *what, const char *path,
                       const char *workspace, struct sbx_error *err);

/* Where to write a file that the user has named: its folder is checked as above, and resolved.
 * A link of that very name is to be replaced, so it is not followed. */
bool sbx_place_for_output(struct sbx_arena *arena, const char *what, const char *typed,
                          const char *workspace, const char **path, struct sbx_error *err);

#endif
