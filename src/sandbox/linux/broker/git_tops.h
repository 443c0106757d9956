/* Settings that the command did not write can name places that count from a repository's top, as a
 * relative core.hooksPath does. Each new top gives them a new meaning. */
#ifndef SBX_SANDBOX_LINUX_BROKER_GIT_TOPS_H
#define SBX_SANDBOX_LINUX_BROKER_GIT_TOPS_H

#include "sandbox/linux/broker/ties.h"

struct sbx_git_top {
    const char *path;
    const char *git_folder;
    const char *owner;     /* of the ties */
    const char *base;      /* of the way from there to the top */
    bool is_found;         /* it is there already, and so is what it runs */
    bool has_unseen_owner; /* as in struct sbx_tie */
};

/* Ties those places. Returns an objection if one has something in it already. */
const char *sbx_git_tie_top(struct sbx_job *job, struct sbx_git_top given);

/* So that no link on the way to a tie's place can be replaced. */
void sbx_git_tie_links(struct sbx_job *job, struct sbx_tie tie, const char *place);

/* The folder with its config and hooks: another only for <common>/worktrees/<name>. */
const char *sbx_git_common_folder(struct sbx_arena *arena, const char *git_folder);

#endif
