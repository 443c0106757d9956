/* What holds the command's tree to --max-processes and --max-memory. Init and the broker stay
 * outside, so that the command cannot starve them. */
#ifndef SBX_SANDBOX_LINUX_QUOTA_H
#define SBX_SANDBOX_LINUX_QUOTA_H

#include "policy/tree_limits.h"
#include "sandbox/events.h"
#include "sandbox/linux/cgroup.h"

struct sbx_quota {
    const struct sbx_cgroup *of_processes, *of_memory; /* NULL, or maybe the same */
    /* For RLIMIT_NPROC, which counts in each user namespace and needs no control group. It does
     * not bind root. */
    uint64_t counted_processes;
};

/* In sbx. The arena undoes it. */
bool sbx_quota_make(struct sbx_arena *arena, struct sbx_tree_limits limits, struct sbx_quota *quota,
                    struct sbx_error *err);

/* In the process that becomes the command, once it has no capabilities. Init has `own_threads`. */
bool sbx_quota_enter(const struct sbx_quota *quota, unsigned own_threads, struct sbx_error *err);

/* After the run: warns of each limit that a control group has seen the command reach. */
void sbx_quota_report(struct sbx_arena *arena, const struct sbx_quota *quota,
                      struct sbx_events events);

#endif
