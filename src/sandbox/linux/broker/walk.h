/* Follows a path as the kernel would for the caller, whose root, current folder and /proc/self are
 * not the broker's. */
#ifndef SBX_SANDBOX_LINUX_BROKER_WALK_H
#define SBX_SANDBOX_LINUX_BROKER_WALK_H

#include "sandbox/linux/broker/job.h"

/* Where a walk ends. The job's arena holds the descriptor. */
struct sbx_end {
    int folder;
    /* NULL if a link in /proc led to a folder, or to a file with no name: `folder` is that. */
    const char *name;
    bool has_slash; /* the path ends in one */
    bool is_through_proc;
};

struct sbx_walk {
    struct sbx_job *job;
    uint64_t resolve; /* openat2's flags */
    int root;         /* -1 until it is needed */
    int links;
    int *held; /* the descriptor of its last step */
    struct sbx_end end;
};

/* These return 0, or a negative errno. */

/* Goes as far as the last name. */
int sbx_walk_start(struct sbx_walk *walk, struct sbx_job *job, int at, const char *path,
                   uint64_t resolve);
/* Goes on through the link that the walk has ended at. */
int sbx_walk_follow(struct sbx_walk *walk);
/* The same for as long as it ends at one. */
int sbx_walk_follow_all(struct sbx_walk *walk);
/* The last name must lead to a folder. Ends at that, with no name. */
int sbx_walk_enter(struct sbx_walk *walk);
/* Ends at one of the caller's open files, or AT_FDCWD. */
int sbx_walk_to_descriptor(struct sbx_walk *walk, struct sbx_job *job, int fd);

/* Of one of the broker's descriptors, as the kernel words it; NULL and errno if it has none. */
const char *sbx_descriptor_path(struct sbx_job *job, int fd);

#endif
