/* Paths that have come to matter during the run, because a new repository's git would look there.
 * A tie holds while its owner, the entry that sends git there, exists. */
#ifndef SBX_SANDBOX_LINUX_BROKER_TIES_H
#define SBX_SANDBOX_LINUX_BROKER_TIES_H

#include "sandbox/linux/broker/job.h"
#include "sandbox/linux/broker/verdict.h"

#define SBX_UNTOLD "sbx cannot store a note of it for other runs"

/* Under each, no link is made at or above the path, and no folder is moved there. */
enum sbx_tie_kind {
    SBX_TIE_FOLDER,
    SBX_TIE_PROGRAM, /* nor is anything but a folder made there */
    SBX_TIE_GUARDED, /* nor anything at all, there or below */
    SBX_TIE_STEP,    /* only told to other runs, whose command may have that file open: sweep it */
    SBX_TIE_HOOKS,   /* as guarded, but for the folder itself and the hooks of Git LFS in it */
};

struct sbx_tie {
    enum sbx_tie_kind kind;
    const char *owner;
    const char *path;
    /* The highest folder on the way from the owner to the path, so that the two move together only
     * if it does. NULL if the way is absolute. */
    const char *base;
    const char *original;  /* copies of what is there may be made all the same; or NULL */
    bool has_unseen_owner; /* it lies in no root of this run, and counts as there */
};

struct sbx_ties *sbx_ties_make(struct sbx_arena *arena);

/* The base of a way from `folder`. */
const char *sbx_tie_base(struct sbx_arena *arena, const char *folder, const char *way);

/* False if the runs that overlap cannot be told of it. */
bool sbx_ties_add(struct sbx_job *job, struct sbx_tie tie);
/* For a tie that they know, or find by themselves. */
void sbx_ties_keep(struct sbx_job *job, struct sbx_tie tie);
/* The owner leads where this tie says, and no longer where its older ones of that kind do. */
void sbx_ties_replace(struct sbx_job *job, struct sbx_tie tie);

/* The text decides. Other programs are told at once, and not by a draft that is lost. */
bool sbx_may_be_lfs_hook(struct sbx_job *job, const char *name, mode_t type);

struct sbx_broker_verdict sbx_ties_judge(struct sbx_job *job, const char *path, mode_t type,
                                         bool is_moved_folder);
struct sbx_broker_verdict sbx_ties_judge_move(struct sbx_job *job, const char *from,
                                              const char *to);
/* Before a folder is moved: tells those runs what its ties will be. */
bool sbx_ties_tell_move(struct sbx_job *job, const char *from, const char *to);
/* A folder has been moved, or two have changed places. */
void sbx_ties_move(struct sbx_job *job, const char *from, const char *to, bool is_exchange);

#endif
