/* The steps of sbx_sweep_scope. Paths are resolved but for their last name. */
#ifndef SBX_SWEEP_SWEEPER_H
#define SBX_SWEEP_SWEEPER_H

#include "policy/git_reach.h"
#include "sweep/disk.h"
#include "sweep/sweep.h"

struct sbx_sweeper {
    struct sbx_arena *arena; /* for this sweep alone */
    const struct sbx_run_scope *scope;
    uint64_t end;
    struct sbx_arena *report_arena;
    struct sbx_sweep_report *report;
};

/* sweep.c */

/* Searches every writable folder. The command can hide a repository in a folder that it closes, or
 * in a .git of its own, so those are searched in turn. They stay open as long as the arena. */
struct sbx_git_search sbx_sweep_search(struct sbx_sweeper *sweeper, struct sbx_strings *closed);

/* quarantine.c */

enum sbx_origin sbx_sweep_origin(const struct sbx_sweeper *sweeper, const char *path);
/* It is there, this run or an earlier one could have made it, and --write does not name it. */
bool sbx_sweep_distrusts(const struct sbx_sweeper *sweeper, const char *path);
/* The same, and this run could write it. */
bool sbx_sweep_may_take(const struct sbx_sweeper *sweeper, const char *path);
/* `remains` is the harmless part of a file, to put in its place, or NULL. */
void sbx_quarantine(struct sbx_sweeper *sweeper, const char *path, const char *reason,
                    const char *remains);
void sbx_sweep_fail(struct sbx_sweeper *sweeper, const char *message);

/* appeared.c */

/* Whether a file or folder visibly runs nothing. */
bool sbx_is_plain(const char *path);
/* What must go so that nothing of the command's runs from this path, which need not be resolved:
 * a link on the way, the path itself, or NULL. */
const char *sbx_sweep_culprit(const struct sbx_sweeper *sweeper, const char *path);

/* git_folders.c */

void sbx_sweep_git_folder(struct sbx_sweeper *sweeper, const char *folder);
/* Whether a file of this name may be one that SBX_SWEEP_STEPS is about. */
bool sbx_is_step_name(const char *name);
/* Takes what makes this a git folder: its HEAD, or failing that the next thing that git needs. */
void sbx_sweep_unmake(struct sbx_sweeper *sweeper, const char *folder, const char *reason);

/* work_trees.c */

void sbx_sweep_repositories(struct sbx_sweeper *sweeper, struct sbx_git_search found);
/* Only the gitfiles that lead to no git folder, where a later run could put a link. */
void sbx_sweep_dangling(struct sbx_sweeper *sweeper, struct sbx_strings dot_gits);

#endif
