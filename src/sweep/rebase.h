/* An unfinished rebase runs the exec lines of its list when the user continues it. */
#ifndef SBX_SWEEP_REBASE_H
#define SBX_SWEEP_REBASE_H

#include "base/text.h"

#define SBX_REBASE_LIST "rebase-merge/git-rebase-todo"

bool sbx_is_exec_line(const char *line);
struct sbx_strings sbx_rebase_execs(struct sbx_arena *arena, const char *git_folder);

#endif
