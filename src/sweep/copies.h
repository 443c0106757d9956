/* A new worktree shares its repository's hooks, and checks out the files that they read, such as
 * .pre-commit-config.yaml. One that is the same as the guarded original runs nothing new. */
#ifndef SBX_SWEEP_COPIES_H
#define SBX_SWEEP_COPIES_H

#include "sweep/scope.h"

/* The top of a work tree of the same repository that was there at launch, or NULL. */
const char *sbx_original_top(struct sbx_arena *arena, const struct sbx_run_scope *scope,
                             struct sbx_repository repository);

/* What lies there in place of `path`, if the command cannot write it. Otherwise NULL. */
const char *sbx_guarded_original(struct sbx_arena *arena, const struct sbx_run_scope *scope,
                                 const char *original_top, const char *top, const char *path);

/* `original` must be a regular file. */
bool sbx_has_same_text(struct sbx_arena *arena, const char *original, struct sbx_buffer text);

/* Whether a file, or each file in a folder, is the same as the original and has no second name. */
bool sbx_is_copy(const char *path, const char *original);

#endif
