/* How git finds a repository on disk. A git folder is what `git rev-parse --git-dir` prints. */
#ifndef SBX_POLICY_GIT_LAYOUT_H
#define SBX_POLICY_GIT_LAYOUT_H

#include "base/error.h"

struct sbx_repository {
    const char *top;    /* where git runs programs: the work tree, or a bare repository itself */
    const char *own;    /* its git folder */
    const char *common; /* the one with the config and hooks; another only for a linked worktree */
};

/* What in a git folder makes git run a program or look elsewhere. Ends in NULL. */
extern const char *const sbx_git_steering_parts[];

/* Errs towards yes: git takes any kind of entry for `objects` and `refs`. */
bool sbx_is_git_folder(const char *folder);

/* Keeps a BOM, as git does but in a config.
 * What is no file, or is closed to this user, is empty to git too. False past the size limit. */
bool sbx_git_file_read(struct sbx_arena *arena, const char *path, struct sbx_buffer *text,
                       struct sbx_error *err);

/* The path in a file of one line, "<prefix><path>", counted from the file's folder and not
 * resolved. NULL if the file has none. */
const char *sbx_git_pointer_read(struct sbx_arena *arena, const char *file, const char *prefix);
/* The same as it is written. */
const char *sbx_git_pointer_text(struct sbx_arena *arena, const char *file, const char *prefix);
const char *sbx_git_pointer_in(struct sbx_arena *arena, struct sbx_buffer text, const char *prefix);

/* Resolves a path as git writes one. NULL if it passes through a link, or through a folder that it
 * leaves again, as in "a/../b": a later run could put a link there. */
const char *sbx_git_direct_path(struct sbx_arena *arena, const char *folder, const char *text);
/* The same for the path in a pointer file. */
const char *sbx_git_direct_pointer(struct sbx_arena *arena, const char *file, const char *prefix);
bool sbx_git_points_to(struct sbx_arena *arena, const char *file, const char *prefix,
                       const char *target);

/* The repository whose .git entry lies in `top`, resolved. False if git would find none there. */
bool sbx_git_repository_at(struct sbx_arena *arena, const char *top,
                           struct sbx_repository *repository);
/* The work tree that a git folder names as its own, resolved, or NULL. */
const char *sbx_git_claimed_top(struct sbx_arena *arena, const char *git_folder);

/* What one search of a tree finds. */
struct sbx_git_search {
    struct sbx_strings dot_gits;    /* .git entries, which are not entered */
    struct sbx_strings git_folders; /* those with another name, and the searched folder itself */
    struct sbx_strings closed;      /* folders that cannot be searched, and may hide either */
};
/* Adds to *found. */
bool sbx_git_search(struct sbx_arena *arena, const char *folder, struct sbx_git_search *found,
                    struct sbx_error *err);
/* Whether the search of one folder, or of none if it is NULL, went through another. */
bool sbx_git_search_covers(const char *searched, const char *folder);

#endif
